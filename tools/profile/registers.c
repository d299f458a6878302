#include "profile/registers.h"

static double mean(struct record record, const char *name, unsigned registers, uint64_t calls)
{
    double sum = (double)record_unsigned(record, name);
    return calls ? sum / registers / (double)calls : 0;
}

/* Records are cumulative, so a later one takes the place of an earlier. */
static struct register_site *fresh_site(struct record record)
{
    struct register_site site = {.thread = record_unsigned(record, "thread"),
                                 .context = record_context(record)};
    const uint64_t key[] = {site.thread, record_optional(record, "context")};
    struct reading *reading = record.reading;
    void **slot = table_slot(&reading->pool, &reading->register_sites, key, sizeof key);
    if (!*slot)
        *slot = *LIST_ADD(record.pool, record.process->registers) =
            POOL_NEW(record.pool, struct register_site);
    *(struct register_site *)*slot = site;
    return *slot;
}

void registers_parse(struct record record)
{
    struct register_site *site = fresh_site(record);
    site->calls = record_unsigned(record, "calls");
    site->general = mean(record, "general", GENERAL_REGISTERS, site->calls);
    site->x87 = mean(record, "x87", X87_REGISTERS, site->calls);
    site->simd = mean(record, "simd", SIMD_REGISTERS, site->calls);
    struct record sets = record_list(record, "equal");
    for (size_t i = 0; i < record_length(sets); i++) {
        struct record set = record_list(record_item(sets, i), NULL);
        register_names *names = LIST_ADD(record.pool, site->equal);
        for (size_t j = 0; j < record_length(set); j++)
            *LIST_ADD(record.pool, *names) = record_string(record_item(set, j), NULL);
    }
}
