/* vector, string and deque, of libstdc++ and of libc++; arrays within objects; Fortran's arrays. */
#include "examine/walk/containers.h"

#include "symbols/types.h"

enum {
    WORD = sizeof(void *),
    LLVM_STRING_BYTES = 24,
    GNU_DEQUE_BYTES = 512,
    LLVM_DEQUE_BYTES = 4096
};

/* ---- vector: three pointers in both */

static bool is_vector(Dwarf_Die *type, struct step *step)
{
    Dwarf_Die first;
    bool found = layout_find(*type, "_M_start", step->at, &first) ||
                 layout_find(*type, "__begin_", step->at, &first);
    step->vacancy = (struct vacancy){step->at[0], WORD, 0};
    return found && !dwarf_peel_type(&first, &first) && dwarf_tag(&first) == DW_TAG_pointer_type &&
           strncmp(dwarf_diename(type), "vector<bool,", strlen("vector<bool,")) != 0 &&
           entry_type(&first, &step->target);
}

static void visit_vector(struct walk *walk, struct holder *parent, struct step *step,
                         uintptr_t address)
{
    uintptr_t words[3];
    memcpy(words, cache_view(&walk->cache, address + step->at[0], sizeof words), sizeof words);
    const struct layout *layout = words[0] ? layout_of_target(&walk->layouts, step) : NULL;
    if (layout && words[0] <= words[1] && words[1] <= words[2] &&
        (words[1] - words[0]) % layout->size == 0)
        containers_take_buffer(walk, parent, step, words[0], (words[1] - words[0]) / layout->size,
                               (words[2] - words[0]) / layout->size);
}

const struct container standard_vector = {"vector<", is_vector, visit_vector, "std::vector",
                                          .remedy = "call shrink_to_fit()"};

/* ---- string: libstdc++'s is letters, length and room; libc++'s is room | 1, length and letters */

static bool is_string(Dwarf_Die *type, struct step *step)
{
    step->at[0] = types_size(type) == LLVM_STRING_BYTES;
    step->vacancy = step->at[0] ? (struct vacancy){0, 1, 0} : (struct vacancy){WORD, WORD, 0};
    return types_size(type) != WORD; /* of the old ABI */
}

static void visit_string(struct walk *walk, struct holder *parent, struct step *step,
                         uintptr_t address)
{
    uintptr_t words[3];
    memcpy(words, cache_view(&walk->cache, address, sizeof words), sizeof words);
    step->element = step->element ? step->element : containers_text(walk, false);
    if (step->at[0] && words[0] & 1)
        containers_take_buffer(walk, parent, step, words[2], words[1], words[0] - 2);
    else if (!step->at[0] && words[0] != address + 2 * WORD)
        containers_take_buffer(walk, parent, step, words[0], words[1], words[2]);
}

const struct container standard_string = {"basic_string<char,",   is_string,
                                          visit_string,           "std::string",
                                          "call shrink_to_fit()", .holds_text = true};

/* ---- deque: a table of equal blocks, of which the first and the last are used in part */

static bool is_deque(Dwarf_Die *type, struct step *step)
{
    uint64_t ignored = 0;
    step->at[1] =
        containers_has(type, "__map_", step->at) && containers_has(type, "__start_", &ignored);
    return (step->at[1] || containers_has(type, "_M_map", step->at)) &&
           entry_template_argument(type, 0, &step->target);
}

static void visit_deque(struct walk *walk, struct holder *parent, struct step *step,
                        uintptr_t address)
{
    uintptr_t words[10];
    memcpy(words, cache_view(&walk->cache, address + step->at[0], sizeof words), sizeof words);
    struct layout *layout = words[0] ? layout_of_target(&walk->layouts, step) : NULL;
    struct walked_block table =
        layout ? blocks_untaken_at(&walk->blocks, words[0]) : (struct walked_block){0};
    if (!table.state)
        return;
    uint64_t size = layout->size, each = size < GNU_DEQUE_BYTES ? GNU_DEQUE_BYTES / size : 1;
    uintptr_t first = words[5], end = words[9] + WORD;
    uint64_t from = (words[2] - words[3]) / size,
             to = (words[9] - first) / WORD * each + (words[6] - words[7]) / size;
    if (step->at[1]) {
        each = size < LLVM_DEQUE_BYTES / 16 ? LLVM_DEQUE_BYTES / size : 16;
        first = words[1], end = words[2], from = words[4], to = words[4] + words[5];
    }
    if (first < table.start || end < first || end > table.start + table.bytes)
        return;
    containers_take_table(walk, parent, step, table.start, 0);
    for (uint64_t low = 0; first < end && !walk_is_spent(walk, step); first += WORD, low += each) {
        struct walked_block block = walk_reach(walk, step, cache_word(&walk->cache, first));
        uint64_t start = from > low ? from : low, stop = to < low + each ? to : low + each;
        if (block.state && walk_has_size(walk, &block, each * size))
            walk_take(walk, walk_holder(walk, parent, step, layout), &block,
                      block.start + (start < stop ? (start - low) * size : 0),
                      start < stop ? stop - start : 0);
    }
}

const struct container standard_deque = {"deque<", is_deque, visit_deque, .name = "std::deque"};

/* ---- An array of at[0] elements, within its object */

static void visit_array(struct walk *walk, struct holder *parent, struct step *step,
                        uintptr_t address)
{
    struct holder *holder = walk_holder(walk, parent, step, step->element);
    if (step->at[0] * step->element->size > CACHE_VIEW_BYTES &&
        address > CACHE_SCRATCH + CACHE_SCRATCH_BYTES)
        walk_read_later(walk, holder, address, step->at[0]);
    else
        walk_follow(walk, holder, address, step->at[0]);
}

const struct container nested_array = {.visit = visit_array};

/* ---- gfortran's descriptor starts with the address of the elements */

static void visit_descriptor(struct walk *walk, struct holder *parent, struct step *step,
                             uintptr_t address)
{
    enum { ELEMENT_BYTES_AT = 16 };
    struct walked_block block = walk_reach(walk, step, cache_word(&walk->cache, address));
    struct layout *layout = block.state ? layout_of_target(&walk->layouts, step) : NULL;
    /* Optimized code leaves out what it never reads. */
    uint64_t stated = cache_word(&walk->cache, address + ELEMENT_BYTES_AT);
    if (layout && block.bytes % layout->size <= walk_slack(walk, &block) &&
        (stated == layout->size || sites_element(walk, &block) == layout))
        walk_take(walk, walk_holder(walk, parent, step, layout), &block, block.start,
                  walk_count(walk, &block, layout->size));
}

const struct container fortran_array = {.visit = visit_descriptor, .name = "array"};
