#include "report/folded.h"

#include <inttypes.h>
#include <string.h>

#include "base/phrase.h"
#include "findings/memory.h"
#include "findings/work.h"
#include "report/path.h"

/* The format has no escapes, so a semicolon is written as control characters are. */
static void write_name(FILE *out, struct pool *pool, const char *name)
{
    for (char *rest = pool_copy(pool, name); rest;) {
        phrase_write(out, strsep(&rest, ";"));
        fputs(rest ? "\\x3b" : ";", out);
    }
}

/* With the pattern as the leaf, no name that ends in a number is taken for a second weight. */
static void write_stack(FILE *out, const struct report *report, const struct object *object,
                        const char *pattern, uint64_t weight)
{
    struct pool pool = {0};
    frame_list path = path_of_object(&pool, report, object);
    LIST_EACH (frame, path)
        write_name(out, &pool, frame->function);
    fprintf(out, "[%s] %" PRIu64 "\n", pattern, weight);
    pool_release(&pool);
}

void folded_write(FILE *out, const struct report *report)
{
    LIST_EACH (site, report->memory->findings)
        write_stack(out, report, (*site)->object, patterns_name((*site)->shown->claim.pattern),
                    (*site)->savable_bytes);
}

void folded_write_work(FILE *out, const struct report *report)
{
    LIST_EACH (finding, report->work->shown)
        write_stack(out, report, &(struct object){.context = (*finding)->site.context},
                    work_kinds[(*finding)->site.kind], (uint64_t)((*finding)->cpu_ms * 1000));
}
