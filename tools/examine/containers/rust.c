/* Rust's Vec, String, boxed slices, trait objects, HashMap, BTreeMap and enums. Its fields are in
 * no fixed order.
 */
#include "examine/walk/containers.h"

#include <fnmatch.h>

#include "symbols/types.h"

enum { WORD = sizeof(void *), GROUP_BYTES = 16, TREE_NODE_ITEMS = 11, MOST_HEIGHT = 16 };

bool containers_is_rust_library(const char *name)
{
    return name &&
           !fnmatch(
               "@(NonNull|Unique|Rc|Arc|Weak|RcBox|RcInner|ArcInner|*Cell|Mutex|RwLock|HashMap|"
               "HashSet|BTreeSet|VecDeque|ManuallyDrop|Wrapping|NonZero|Atomic*|Some|Ok|Err)?(<*)",
               name, FNM_EXTMATCH);
}

static bool is_rust(Dwarf_Die *type)
{
    return entry_language(type) == LANGUAGE_RUST;
}

/* ---- Vec and String: at[] are the places of the pointer, the room and the length */

static bool has_buffer(Dwarf_Die *type, struct step *step)
{
    bool found = is_rust(type) && containers_has(type, "ptr", &step->at[0]) &&
                 containers_has(type, "cap", &step->at[1]);
    step->vacancy = (struct vacancy){step->at[1], WORD, 0};
    return found;
}

static bool is_string(Dwarf_Die *type, struct step *step)
{
    return !strcmp(dwarf_diename(type), "String") && has_buffer(type, step) &&
           containers_has(type, "len", &step->at[2]);
}

static bool is_vector(Dwarf_Die *type, struct step *step)
{
    return has_buffer(type, step) && containers_has(type, "len", &step->at[2]) &&
           entry_template_argument(type, 0, &step->target);
}

static void visit_vector(struct walk *walk, struct holder *parent, struct step *step,
                         uintptr_t address)
{
    struct cache *cache = &walk->cache;
    if (!step->element && !step->target.addr && step->container->holds_text)
        step->element = containers_text(walk, true);
    containers_take_buffer(walk, parent, step, cache_word(cache, address + step->at[0]),
                           cache_word(cache, address + step->at[2]),
                           cache_word(cache, address + step->at[1]));
}

const struct container rust_vector = {"Vec<", is_vector, visit_vector, "Vec",
                                      .remedy = "call shrink_to_fit()"};
const struct container rust_string = {
    "String", is_string, visit_vector, "String", "call shrink_to_fit()", .holds_text = true};

/* Of a VecDeque, say. Which of its elements are there is not known. */
static bool is_raw_vector(Dwarf_Die *type, struct step *step)
{
    return has_buffer(type, step) && entry_template_argument(type, 0, &step->target);
}

static void visit_raw_vector(struct walk *walk, struct holder *parent, struct step *step,
                             uintptr_t address)
{
    struct walked_block block =
        walk_reach(walk, step, cache_word(&walk->cache, address + step->at[0]));
    struct layout *layout = block.state ? layout_of_target(&walk->layouts, step) : NULL;
    uint64_t room = cache_word(&walk->cache, address + step->at[1]);
    if (!layout || !walk_has_size(walk, &block, room * layout->size))
        return;
    struct holder *holder = walk_holder(walk, parent, step, layout);
    walk_take(walk, holder, &block, block.start, 0);
    holder->figures.objects += (double)room;
}

const struct container rust_raw_vector = {"RawVec<", is_raw_vector, visit_raw_vector,
                                          .name = "RawVec"};

/* Box<[T]> and Box<str> are a pointer and a length. */
static bool is_slice_box(Dwarf_Die *type, struct step *step)
{
    static const struct container text_box = {
        .visit = visit_vector, .name = "Box<str>", .holds_text = true};
    Dwarf_Die pointer;
    if (!layout_find(*type, "data_ptr", &step->at[0], &pointer) ||
        !containers_has(type, "length", &step->at[1]))
        return false;
    step->at[2] = step->at[1];
    if (fnmatch("alloc::boxed::Box<str[,>]*", dwarf_diename(type), 0))
        return entry_type(&pointer, &step->target);
    step->container = &text_box;
    return true;
}

const struct container rust_slice_box = {"alloc::boxed::Box<", is_slice_box, visit_vector,
                                         .name = "Box"};

/* ---- Trait objects */

/* A trait object is a pointer and a vtable, at at[0] and at[1]. at[2] says that it is counted. */

static bool is_trait_object(Dwarf_Die *type, struct step *step)
{
    Dwarf_Die pointer;
    if (types_size(type) != 2 * WORD || !is_rust(type) ||
        !layout_find(*type, "pointer", &step->at[0], &pointer) ||
        !containers_has(type, "vtable", &step->at[1]) || types_kind(pointer) != DECLARED_POINTER ||
        !entry_type(&pointer, &step->target) || !dwarf_diename(&step->target))
        return false;
    const char *target = dwarf_diename(&step->target);
    step->at[2] = !fnmatch("@(RcBox|RcInner|ArcInner)<?(\\()dyn *", target, FNM_EXTMATCH);
    return step->at[2] || !fnmatch("?(\\()dyn *", target, FNM_EXTMATCH);
}

static void visit_trait_object(struct walk *walk, struct holder *parent, struct step *step,
                               uintptr_t address)
{
    struct walked_block block =
        walk_reach(walk, step, cache_word(&walk->cache, address + step->at[0]));
    struct layout *layout =
        block.state ? vtables_implementor(walk, cache_word(&walk->cache, address + step->at[1]))
                    : NULL;
    if (!layout)
        return;
    uint64_t offset = !step->at[2]                   ? 0
                      : layout->alignment > 2 * WORD ? layout->alignment
                                                     : 2 * WORD;
    if (!walk_has_size(walk, &block, offset + layout->size + (offset ? -layout->size % WORD : 0)))
        return;
    struct holder *holder = walk_holder(walk, parent, step, layout);
    holder->is_single = true;
    walk_take(walk, holder, &block, block.start + offset, 1);
}

const struct container rust_trait_box = {"alloc::boxed::Box<", is_trait_object, visit_trait_object,
                                         .name = "Box"};
const struct container rust_trait_pointer = {"*const alloc::", is_trait_object, visit_trait_object,
                                             "Rc or Arc", .has_nodes = true};

/* ---- hashbrown's table: its slots lie in reverse before a control byte for each */

static bool is_hash_table(Dwarf_Die *type, struct step *step)
{
    return is_rust(type) && containers_has(type, "ctrl", &step->at[0]) &&
           containers_has(type, "bucket_mask", &step->at[1]) &&
           entry_template_argument(type, 0, &step->target);
}

static void visit_hash_table(struct walk *walk, struct holder *parent, struct step *step,
                             uintptr_t address)
{
    uintptr_t control = cache_word(&walk->cache, address + step->at[0]);
    uint64_t slots = cache_word(&walk->cache, address + step->at[1]) + 1;
    struct walked_block block = blocks_at(&walk->blocks, control);
    struct layout *layout = block.state ? layout_of_target(&walk->layouts, step) : NULL;
    if (!layout || !walk_reach(walk, step, block.start).state ||
        slots > (control - block.start) / layout->size ||
        !walk_has_size(walk, &block, control - block.start + slots + GROUP_BYTES))
        return;
    struct holder *holder = walk_holder(walk, parent, step, layout);
    walk_take(walk, holder, &block, block.start, 0);
    for (uint64_t i = 0, read = 0; i < slots; i++) {
        if (cache_number(&walk->cache, control + i, 1) & 0x80)
            continue;
        if (read++ < walk->most_leaves)
            walk_read_later(walk, holder, control - (i + 1) * layout->size, 1);
        else
            holder->figures.objects++, walk->is_cut = true;
    }
}

const struct container rust_hash_table = {"RawTable<", is_hash_table, visit_hash_table, "HashMap",
                                          .has_nodes = true};

/* ---- BTreeMap: at[] are the places of the root and its height. An inner node is a leaf, then
 * edges */

static bool is_tree(Dwarf_Die *type, struct step *step)
{
    Dwarf_Die root, part, variant, member, pointer;
    if (!is_rust(type) || !layout_find(*type, "root", &step->at[0], &root))
        return false;
    step->at[1] = step->at[0];
    ENTRY_EACH_CHILD (part, &root)
        ENTRY_EACH_CHILD (variant, &part)
            if (dwarf_tag(&variant) == DW_TAG_variant && !dwarf_child(&variant, &member) &&
                entry_type(&member, &member) &&
                layout_find(member, "pointer", &step->at[0], &pointer))
                return containers_has(&member, "height", &step->at[1]) &&
                       entry_type(&pointer, &step->target);
    return false;
}

static void follow_items(struct walk *walk, struct holder *holder, struct step *step,
                         uintptr_t node, uint64_t count)
{
    static const char *const arrays[] = {"keys", "vals"};
    void **slot = table_slot(&walk->pool, &walk->tree_steps, &holder->layout, sizeof(void *));
    struct step *parts = *slot;
    for (unsigned i = 0; i < COUNT_OF(arrays) && !*slot; i++) {
        parts = i ? parts : pool_allocate(&walk->pool, COUNT_OF(arrays), sizeof *parts);
        parts[i] = (struct step){&nested_array, arrays[i], .lookup = step->lookup};
        if (!containers_has(&holder->layout->entry, arrays[i], &parts[i].offset) ||
            !entry_template_argument(&holder->layout->entry, i, &parts[i].target))
            parts[i].target.addr = NULL;
    }
    *slot = parts;
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        if (layout_of_target(&walk->layouts, &parts[i]))
            walk_read_later(walk, walk_holder(walk, holder, &parts[i], parts[i].element),
                            node + parts[i].offset, count);
}

static void take_subtree(struct walk *walk, struct holder *holder, struct step *step,
                         uintptr_t node, uint64_t height)
{
    struct walked_block block = walk_reach(walk, step, node);
    uint64_t leaf_bytes = holder->layout->size,
             count = cache_number(&walk->cache, node + step->at[2], 2);
    if (!block.state || count > TREE_NODE_ITEMS ||
        !walk_has_size(walk, &block, leaf_bytes + (height ? (TREE_NODE_ITEMS + 1) * WORD : 0)))
        return;
    walk_take(walk, holder, &block, node, 0);
    holder->figures.objects++;
    follow_items(walk, holder, step, node, count);
    for (uint64_t i = 0; height && i <= count; i++)
        take_subtree(walk, holder, step, cache_word(&walk->cache, node + leaf_bytes + i * WORD),
                     height - 1);
}

static void visit_tree(struct walk *walk, struct holder *parent, struct step *step,
                       uintptr_t address)
{
    uintptr_t root = cache_word(&walk->cache, address + step->at[0]);
    uint64_t height = cache_word(&walk->cache, address + step->at[1]);
    struct layout *leaf =
        root && height < MOST_HEIGHT ? layout_of_target(&walk->layouts, step) : NULL;
    if (!leaf || (!step->at[2] && !containers_has(&leaf->entry, "len", &step->at[2])))
        return;
    leaf->is_library = true;
    take_subtree(walk, walk_holder(walk, parent, step, leaf), step, root, height);
}

const struct container rust_tree = {"BTreeMap<", is_tree, visit_tree, "BTreeMap",
                                    .has_nodes = true};

/* ---- Enums. A variant's step has the place and size of the tag in at[0] and at[1] */

struct tag_values {
    bool is_default; /* it holds for all but these, where the others hold for just one */
    LIST(uint64_t) values;
};

static void visit_variant(struct walk *walk, struct holder *parent, struct step *step,
                          uintptr_t address)
{
    const struct tag_values *tags = (const struct tag_values *)step->at[2];
    uint64_t tag = cache_number(&walk->cache, address + step->at[0], step->at[1]);
    bool is_listed = false;
    LIST_EACH (value, tags->values)
        is_listed |= *value == tag;
    if (is_listed == tags->is_default)
        return;
    struct holder *holder = walk_holder(walk, parent, step, step->element);
    holder->is_single = true;
    walk_follow(walk, holder, address, 1);
}

void containers_add_variants(struct layouts *layouts, struct layout *layout, Dwarf_Die *variants)
{
    static const struct container variant_of_enum = {.visit = visit_variant};
    Dwarf_Attribute attribute;
    Dwarf_Die tag, variant, member;
    Dwarf_Word place = 0, size = 0, value;
    if (dwarf_formref_die(dwarf_attr(variants, DW_AT_discr, &attribute), &tag) &&
        entry_number(&tag, DW_AT_data_member_location, &place) && entry_type(&tag, &tag))
        size = types_size(&tag);
    struct tag_values *others = POOL_NEW(layouts->pool, struct tag_values);
    others->is_default = true;
    ENTRY_EACH_CHILD (variant, variants) {
        if (size > WORD || dwarf_tag(&variant) != DW_TAG_variant ||
            dwarf_child(&variant, &member) || !entry_type(&member, &member))
            continue;
        struct tag_values *tags = others;
        if (entry_number(&variant, DW_AT_discr_value, &value)) {
            value &= size < WORD ? ((uint64_t)1 << 8 * size) - 1 : UINT64_MAX;
            tags = POOL_NEW(layouts->pool, struct tag_values);
            *LIST_ADD(layouts->pool, tags->values) = *LIST_ADD(layouts->pool, others->values) =
                value;
            if (!strncmp(layout->name, "Option<", strlen("Option<")) && dwarf_diename(&member) &&
                !strcmp(dwarf_diename(&member), "None"))
                layout->vacancy = (struct vacancy){place, size, value};
        }
        struct layout *arm = layout_of(layouts, layout->lookup, member);
        if (arm && arm->steps.count)
            *LIST_ADD(layouts->pool, layout->steps) =
                (struct step){&variant_of_enum, "", .at = {place, size, (uintptr_t)tags},
                              .lookup = layout->lookup, .element = arm};
    }
}
