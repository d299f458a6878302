/*
 * What the library leaves for the command to read while the host waits to be examined. Addresses
 * are the host's. scan/examine.h is one side, and tools/examine/examination.h the other.
 */
#ifndef REDSPY_MEASURE_REQUEST_H
#define REDSPY_MEASURE_REQUEST_H

#include "measure/sites.h"
#include "measure/thread_registers.h"

/* Differs between most builds that could not read each other. */
#define REQUEST_LAYOUT                                                                             \
    (TABLES_LAYOUT ^ sizeof(struct request) << 16 ^ sizeof(struct site) << 28 ^                    \
     sizeof(struct target) << 40)

/* The command inherits these of the host's /proc, and writes records to its standard output. */
enum { REQUEST_MEMORY = 3, REQUEST_PAGEMAP, REQUEST_FILES_END };

enum { REQUEST_MOST_OUTPUT_BYTES = 8 << 20 };

/* The value of a SIGCHLD by which a process tells `redspy run` that it has only to exit. */
enum { REQUEST_SUMMARY = 0x72656473 };

struct request {
    uint64_t layout;
    uintptr_t tables;
    int32_t pid, thread_id;
    struct thread_registers registers; /* of the thread that waits */
    uint64_t effort_blocks;            /* how many there is time for; UINT64_MAX for all */
    uint64_t patience_ms;              /* after which the command is killed */
    /* Arrays; the last is of struct module_place. */
    uintptr_t targets, sites, regions, runs, modules;
    uint64_t target_count, site_count, region_count, run_count, module_count;
};

#endif
