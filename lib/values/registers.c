#include "values/registers.h"

#include <stdbool.h>
#include <string.h>

enum component { X87, SSE, AVX, OPMASK = 5, ZMM_UPPER, ZMM_HIGH, APX = 19 };

/* The FXSAVE area, which starts an XSAVE image too. */
enum {
    STATUS_WORD = 2,
    TAG_BYTE = 4, /* a bit for each physical register that is not empty */
    X87_STACK = 32,
    XMM_REGISTERS = 160,
    SLOT_BYTES = 16,
    X87_BYTES = 10,
};

struct value {
    uint64_t words[4];
};

struct register_layout registers_plan_layout(uint64_t enabled,
                                             const struct xsave_component *components)
{
    /* Tiles and protection keys are left out: no code of ours or of libc touches them. */
    uint64_t wanted =
        1 << X87 | 1 << SSE | 1 << AVX | 1 << OPMASK | 1 << ZMM_UPPER | 1 << ZMM_HIGH | 1 << APX;
    struct register_layout layout = {enabled & wanted, FXSAVE_BYTES + XSAVE_HEADER_BYTES, 0};
    for (unsigned component = AVX; component < XSAVE_COMPONENTS; component++) {
        uint64_t end = (uint64_t)components[component].offset + components[component].bytes;
        if (layout.mask >> component & 1 && end > layout.bytes)
            layout.bytes = (end + 63) / 64 * 64;
    }
    if (layout.mask >> AVX & 1)
        layout.ymm_upper_offset = components[AVX].offset;
    return layout;
}

static void find_leaders(const struct value *values, unsigned count, uint8_t *leaders)
{
    /* Comparing one word of each first keeps the usual case, all different, short. */
    uint64_t digests[REGISTERS_PER_CLASS];
    for (unsigned i = 0; i < count; i++) {
        const uint64_t *words = values[i].words;
        digests[i] = words[0] + words[1] * 3 + words[2] * 5 + words[3] * 9;
        unsigned leader = 0;
        while (digests[leader] != digests[i] ||
               (leader < i && memcmp(&values[leader], &values[i], sizeof *values) != 0))
            leader++;
        leaders[i] = (uint8_t)leader;
    }
}

/* XSAVE may leave a component that is in its initial state unwritten. */
static bool is_saved(const uint8_t *image, const struct register_layout *layout,
                     enum component component)
{
    return !layout->mask || image[FXSAVE_BYTES] >> component & 1;
}

void registers_compare(const uint64_t *general, const uint8_t *image,
                       const struct register_layout *layout, struct register_partition *partition)
{
    struct value values[REGISTERS_PER_CLASS];
    *partition = (struct register_partition){0};

    for (size_t i = 0; i < REGISTERS_PER_CLASS; i++)
        values[i] = (struct value){{general[i]}};
    find_leaders(values, REGISTERS_PER_CLASS, partition->leader[REGISTERS_GENERAL]);

    /* Slots are in stack order, st0 first, while tags go by physical register. */
    unsigned tags = is_saved(image, layout, X87) ? image[TAG_BYTE] : 0;
    unsigned top = tags ? image[STATUS_WORD + 1] >> 3 & 7 : 0;
    for (size_t i = 0; i < X87_REGISTERS; i++) {
        values[i] = (struct value){0};
        if (tags >> (top + i) % X87_REGISTERS & 1)
            memcpy(&values[i], image + X87_STACK + i * SLOT_BYTES, X87_BYTES);
    }
    find_leaders(values, X87_REGISTERS, partition->leader[REGISTERS_X87]);

    bool has_lower = is_saved(image, layout, SSE);
    bool has_upper = layout->ymm_upper_offset && is_saved(image, layout, AVX);
    for (size_t i = 0; i < REGISTERS_PER_CLASS; i++) {
        values[i] = (struct value){0};
        if (has_lower)
            memcpy(&values[i].words[0], image + XMM_REGISTERS + i * SLOT_BYTES, SLOT_BYTES);
        if (has_upper)
            memcpy(&values[i].words[2], image + layout->ymm_upper_offset + i * SLOT_BYTES,
                   SLOT_BYTES);
    }
    find_leaders(values, REGISTERS_PER_CLASS, partition->leader[REGISTERS_SIMD]);
}

unsigned registers_count_repeats(const struct register_partition *partition,
                                 enum register_class class)
{
    unsigned repeats = 0;
    for (unsigned i = 0; i < registers_in_class(class); i++)
        repeats += partition->leader[class][i] != i;
    return repeats;
}

void registers_refine(struct register_partition *partition, const struct register_partition *other)
{
    if (memcmp(partition, other, sizeof *other) == 0)
        return;
    for (enum register_class class = 0; class < REGISTER_CLASSES; class ++) {
        uint8_t *ours = partition->leader[class];
        const uint8_t *theirs = other->leader[class];
        /* Downwards, so that the entries which are searched are still the old ones. */
        for (unsigned i = registers_in_class(class); i-- > 0;) {
            uint8_t leader = ours[i];
            while (ours[leader] != ours[i] || theirs[leader] != theirs[i])
                leader++;
            ours[i] = leader;
        }
    }
}
