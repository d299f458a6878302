/*
 * Which executable or library lies at an address, without the loader's lock. From glibc 2.35 on,
 * _dl_find_object says; before that, the loader's list is read.
 */
#ifndef REDSPY_BASE_LOADED_H
#define REDSPY_BASE_LOADED_H

#include <link.h>
#include <stdbool.h>

#include "base/compiler.h"

struct loaded {
    uintptr_t start, end; /* of an executable with gaps, perhaps those of one segment only */
    const struct link_map *link_map;
    uintptr_t eh_frame_header;
};

/* Call it before any constructor has run, or not at all: it takes what is loaded to stay so. */
void loaded_note_permanent(void);

/* Lock-free, and safe while another thread unloads any library. Sets *found only on success. */
bool loaded_find(uintptr_t address, struct loaded *found);

static inline bool loaded_holds(const struct loaded *loaded, uintptr_t address)
{
    return address >= loaded->start && address < loaded->end;
}

#endif
