/*
 * One moment of a process, as its examiners see it. The library starts the command for that while
 * the thread that took a snapshot waits (lib/scan/examine.h). Other threads go on, so whatever is
 * read may be torn or gone.
 *
 * To add an examiner: a row in examination.c, and a row of `reasons` in lib/scan/examine.c that
 * says for which modules the command is worth starting. It writes the records of profile/typed.h,
 * which belong to that snapshot: "type" for a row of types[], and "site_type" to give a site, and
 * so its finding, a name, an element, members and repeated values.
 */
#ifndef REDSPY_EXAMINE_EXAMINATION_H
#define REDSPY_EXAMINE_EXAMINATION_H

#include <jansson.h>
#include <stdio.h>

#include "base/table.h"
#include "measure/runs.h"
#include "measure/thread_registers.h"
#include "profile/model.h"

enum { EXAMINED_NO_SITE = UINT16_MAX };

/* A large heap block or a sampled small one, a mapping, or a large static variable. */
struct examined_block {
    uintptr_t start;
    uint64_t bytes;
    uint32_t origin; /* its index among the origins, where 0 stands for none */
    uint8_t kind;    /* enum block_kind */
};

/* What the snapshot knows of such a block. Outside Python, small ones that are alike share one. */
struct block_origin_facts {
    struct block record;
    uint64_t resident_bytes;
    uint16_t site; /* among the snapshot's "site" records, or EXAMINED_NO_SITE */
};

struct examined_module {
    struct binary *binary; /* for symbols/image.h */
    uint64_t id;
    uintptr_t bias;
};

/* An instruction of a calling context. The module may be NULL. */
struct examined_frame {
    const struct examined_module *module;
    uint64_t offset;
};

/* Starts zeroed. The other small blocks are the source's to tell: measure/heap_pages.h. */
struct examination {
    struct source *source;
    struct model model; /* for its binaries, and its pool, in which the lists grow */
    LIST(struct examined_block) blocks; /* by address */
    LIST(struct block_origin_facts) origins;
    LIST(struct examined_module) modules;
    LIST(struct thread_registers) threads;
    region_list regions;
    run_list runs; /* none, unless the snapshot has just listed them */
    size_t site_count;
    /*
     * A heap block's is what glibc gave, and not what was asked for. Its context stands for that.
     */
    bool sizes_are_rounded;
    struct table modules_by_id, frames_by_point; /* the library's */
    uint64_t effort_blocks; /* how many there is time for; UINT64_MAX for all */
    uint64_t
        cache_bytes;     /* the most of its memory to keep a copy of; 0 leaves that to the effort */
    double deadline_ms;  /* by the monotonic clock, or 0 */
    bool is_complete;    /* an examiner has left nothing for the later ones */
    bool allows_threads; /* several may read from the source at once */
    FILE *out;
    uint64_t type_count; /* of the "type" records so far */
};

/* Runs every examiner. */
void examination_run(struct examination *examination);

/* Gives a context's innermost frame, and returns the rest of it, or 0 after the last. */
context_id examination_step_out(struct examination *examination, context_id context,
                                struct examined_frame *frame);

/* The size of a crew that is to read so much, while the host waits and its cores are idle. */
size_t examination_crew_size(const struct examination *examination, uint64_t bytes);

/* Whether it is time to stop reading, and to write what is known. */
bool examination_is_overdue(const struct examination *examination);

/* These take the record, which has every member but "type". The first returns its number. */
uint64_t examination_write_type(struct examination *examination, json_t *record);
void examination_write(struct examination *examination, const char *type, json_t *record);

#endif
