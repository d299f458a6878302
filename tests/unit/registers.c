/* The register decoder, on images laid out as processors of each generation save them. */
#include <string.h>

#include "unit/tap.h"
#include "values/registers.h"

/* XCR0 and CPUID leaf 0xD, as the vendors document them. */
static const struct processor {
    const char *name;
    uint64_t enabled;
    struct xsave_component components[XSAVE_COMPONENTS];
    uint64_t mask, bytes;
} processors[] = {
    {"FXSAVE only", 0, {{0}}, 0, 576},
    {"XSAVE without AVX", 0x3, {{0}}, 0x3, 576},
    {"AVX2 with protection keys", 0x207, {[2] = {256, 576}, [9] = {8, 2432}}, 0x7, 832},
    {"Intel AVX-512 with tiles",
     0x602e7,
     {[2] = {256, 576},
      [5] = {64, 1088},
      [6] = {512, 1152},
      [7] = {1024, 1664},
      [9] = {8, 2688},
      [17] = {64, 2752},
      [18] = {8192, 2816}},
     0xe7,
     2688},
    {"AMD AVX-512",
     0x2e7,
     {[2] = {256, 576}, [5] = {64, 832}, [6] = {512, 896}, [7] = {1024, 1408}, [9] = {8, 2432}},
     0xe7,
     2432},
};

struct machine {
    uint8_t values[REGISTER_CLASSES][REGISTERS_PER_CLASS][32];
    uint64_t general[16];
    uint8_t image[4096];
};

/* Few different values, which differ in one byte anywhere. The rest of the image is noise. */
static void invent(struct machine *machine, const struct register_layout *layout, uint64_t *seed)
{
    memset(machine->values, 0, sizeof machine->values);
    for (size_t i = 0; i < sizeof machine->image; i++)
        machine->image[i] = (uint8_t)next_random(seed);
    uint8_t *image = machine->image;
    unsigned in_use = layout->mask ? image[512] : 7, top = image[3] >> 3 & 7;
    bool has_upper = layout->ymm_upper_offset && in_use & 4;
    size_t widths[] = {8, 10, has_upper ? 32 : 16};
    for (size_t class = 0; class < REGISTER_CLASSES; class ++) {
        size_t places[] = {0, widths[class] - 1, next_random(seed) % widths[class]};
        for (size_t i = 0; i < 16; i++)
            machine->values[class][i][places[next_random(seed) % 3]] =
                (uint8_t)(next_random(seed) % 3);
    }
    for (size_t i = 0; i < 16; i++) {
        uint8_t *x87 = machine->values[REGISTERS_X87][i],
                *simd = machine->values[REGISTERS_SIMD][i];
        memcpy(&machine->general[i], machine->values[REGISTERS_GENERAL][i], 8);
        if (i < 8 && in_use & 1 && image[4] >> (top + i) % 8 & 1)
            memcpy(image + 32 + 16 * i, x87, 10);
        else
            memset(x87, 0, 10);
        if (in_use & 2)
            memcpy(image + 160 + 16 * i, simd, 16);
        else
            memset(simd, 0, 16);
        if (has_upper)
            memcpy(image + 576 + 16 * i, simd + 16, 16);
    }
}

/* Whether the partition joins exactly the registers that are equal in both machines. */
static bool agrees(const struct register_partition *partition, const struct machine *one,
                   const struct machine *other)
{
    for (enum register_class class = 0; class < REGISTER_CLASSES; class ++) {
        unsigned repeats = 0;
        for (unsigned i = 0; i < registers_in_class(class); i++) {
            unsigned first = 0;
            while (memcmp(one->values[class][first], one->values[class][i], 32) != 0 ||
                   memcmp(other->values[class][first], other->values[class][i], 32) != 0)
                first++;
            if (partition->leader[class][i] != first)
                return false;
            repeats += first != i;
        }
        if (registers_count_repeats(partition, class) != repeats)
            return false;
    }
    return true;
}

int main(void)
{
    uint64_t seed = 1;
    for (size_t p = 0; p < sizeof processors / sizeof *processors; p++) {
        const struct processor *processor = &processors[p];
        struct register_layout layout =
            registers_plan_layout(processor->enabled, processor->components);
        ok(layout.mask == processor->mask && layout.bytes == processor->bytes &&
               layout.ymm_upper_offset == processor->components[2].offset,
           "%s: layout", processor->name);

        bool decoded = true, refined = true;
        for (int round = 0; round < 500; round++) {
            static struct machine one, other;
            struct register_partition first, second;
            invent(&one, &layout, &seed);
            invent(&other, &layout, &seed);
            registers_compare(one.general, one.image, &layout, &first);
            registers_compare(other.general, other.image, &layout, &second);
            decoded &= agrees(&first, &one, &one);
            registers_refine(&first, &second);
            refined &= agrees(&first, &one, &other);
        }
        ok(decoded, "%s: equal registers", processor->name);
        ok(refined, "%s: those equal in both of two calls", processor->name);
    }
    return done_testing();
}
