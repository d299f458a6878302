#include "profile/work.h"

#include <string.h>

const char *const work_kinds[] = {"silent-store", "dead-store", "redundant-load", "repeated-call",
                                  NULL};
const char *const work_probes[] = {"stores", "loads", "calls", NULL};
const char *const work_other_places[WASTES] = {"written before at", "overwritten or freed at",
                                               "loaded before at", "called before at"};

bool work_is_probe(const char *name)
{
    for (const char *const *probe = work_probes; name && *probe; probe++)
        if (!strcmp(name, *probe))
            return true;
    return false;
}

static double number_up_to(struct record record, const char *name, double limit)
{
    double number = record_number(record, name);
    if (number >= 0 && number <= limit)
        return number;
    record_fail(record, "\"%s\" is out of range", name);
    return 0;
}

/* Records are cumulative, so a later one takes the place of an earlier. */
void work_parse(struct record record)
{
    const double most = 1e12;
    struct work_record *work = POOL_NEW(record.pool, struct work_record);
    *work = (struct work_record){
        .cpu_ms = number_up_to(record, "cpu_ms", most),
        .timed_ms = number_up_to(record, "timed_ms", most),
        .ticks = record_at_most(record, "ticks", UINT32_MAX),
        .bursts = record_at_most(record, "bursts", UINT32_MAX),
        .instructions = record_unsigned(record, "instructions"),
        .watchpoints = record_bool(record, "watchpoints"),
        .threads = record_bool(record, "threads"),
    };
    struct record sites = record_list(record, "sites");
    for (size_t i = 0; i < record_length(sites); i++) {
        struct record item = record_child(record_item(sites, i), NULL);
        struct work_site site = {
            .kind = record_choice(item, "kind", work_kinds),
            .context = record_context(item),
            .other = record_context(record_child(item, "other")),
            .callee = record_context(record_child(item, "callee")),
            .object = record_object(item, "object"),
            .ticks = number_up_to(item, "ticks", most),
            .fraction = number_up_to(item, "fraction", 1),
            .special = number_up_to(item, "special", 1),
            .samples = record_at_most(item, "samples", UINT32_MAX),
            .watched = record_at_most(item, "watched", UINT32_MAX),
        };
        if (site.context && work->ticks)
            *LIST_ADD(record.pool, work->sites) = site;
    }
    record.process->work = work;
}
