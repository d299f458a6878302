/*
 * The executable and its libraries. Nothing here takes a loader lock. A module is never freed, and
 * a library that is loaded where another was is a new module.
 */
#ifndef REDSPY_CONTEXT_MODULES_H
#define REDSPY_CONTEXT_MODULES_H

#include <elf.h>

#include "base/compiler.h"
#include "measure/tables.h"
#include "profile/record.h"

enum { MODULE_MAX_BUILD_ID = 64 };

struct module {
    uint32_t id; /* counts up from 1 */
    bool executable;
    bool ours;            /* libredspy */
    bool permanent;       /* can never be unloaded */
    bool lends_tables;    /* we have read its unwind tables, and count their pages as ours */
    uintptr_t start, end; /* of all its segments */
    uintptr_t bias;       /* address in memory less address in the file */
    uintptr_t eh_frame_header;
    const char *path;           /* absolute, unless it has no file, as with the vDSO */
    const Elf64_Phdr *segments; /* our copy of its program headers */
    size_t segment_count;

    /* What tells it from a later library at the same address. */
    const void *link_map;
    const char *loader_name;
    uintptr_t name_address, build_id_address;
    size_t build_id_bytes;
    uint8_t build_id[MODULE_MAX_BUILD_ID];

    int64_t file_bytes, modified_ns; /* -1 if unknown */
    struct record record;            /* for the profile, without its end */
    uint32_t written_edition;
    struct module *next;
};

/* Whether `address`, which must stay mapped meanwhile, still lies in this module. Lock-free. */
bool module_holds(const struct module *module, uintptr_t address);

/* Whether any module lies at the address. Lock-free. */
bool module_exists_at(uintptr_t address);

/* The rest need a session. */

void modules_start(bool before_constructors);

const struct module *module_executable(void); /* NULL if memory ran out */
const struct module *module_at(uintptr_t address);

/*
 * Visits what is loaded now in the host's namespace, libredspy too. Another thread may unload a
 * module during the visit: read its memory through base/memory.h.
 */
void modules_each(void (*visit)(const struct module *module, void *argument), void *argument);

/* The module may be NULL. */
struct module_place module_place_of(const struct module *module, uintptr_t address);

/* Adds the member "module" to a record, writing the module's own record first. NULL is null. */
void module_describe(struct record *record, const struct module *module);

#endif
