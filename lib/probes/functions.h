/* The functions of a loaded module, from its unwind tables, which stripping leaves in place. */
#ifndef REDSPY_PROBES_FUNCTIONS_H
#define REDSPY_PROBES_FUNCTIONS_H

#include <elf.h>
#include <stdbool.h>

#include "base/compiler.h"

struct function {
    uintptr_t start, end;
    uintptr_t limit;           /* alignment padding may lie between `end` and this */
    const Elf64_Phdr *segment; /* the executable one that holds it */
    bool has_side_entries;     /* it has landing pads, or is the cold part of another function */
};

struct functions {
    uintptr_t bias;
    const Elf64_Phdr *segments;
    size_t segment_count;
    uintptr_t header; /* .eh_frame_hdr */
    size_t count;
};

/* False, with a count of 0, if the module has no table that can be searched. */
bool functions_open(struct functions *functions, uintptr_t bias, const Elf64_Phdr *segments,
                    size_t segment_count);

/* In order of address. False for an entry that is damaged or describes no readable code. */
bool functions_get(const struct functions *functions, size_t index, struct function *function);

struct stretch {
    uintptr_t start, end;
};

/* Far quicker. It may go on past the function, up to the next. Zeros if there is no code. */
struct stretch functions_stretch(const struct functions *functions, size_t index);

bool functions_find(const struct functions *functions, uintptr_t address,
                    struct function *function);

/* The readable segment that holds the range and has all of `flags`, or NULL. */
const Elf64_Phdr *functions_segment(const struct functions *functions, uintptr_t start,
                                    size_t bytes, unsigned flags);

#endif
