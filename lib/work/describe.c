#include "work/describe.h"

#include "work/sites.h"

/* A site that may have wasted less of the time than this is left out of the profile. */
#define MIN_RECORDED_SHARE 0.0005

static void describe_instruction(struct record *record, const char *key, context_id context,
                                 uintptr_t ip)
{
    record_open_object(record, key);
    context_describe(record, context || !ip ? context : context_of_instruction(ip));
    record_close_object(record);
}

static void describe_site(struct record *record, const struct work_site *site)
{
    static const char *const kinds[WASTES] = {"silent-store", "dead-store", "redundant-load",
                                              "repeated-call"};
    double fraction = sites_fraction(site), known = (double)site->wasted;
    /* What a watchpoint finds of loads is part of a scan. */
    double special = site->kind == REDUNDANT_LOAD && site->watched_wasted ? 1
                     : known > 0 ? (double)site->special / known
                                 : 0;
    record_open_object(record, NULL);
    record_text(record, "kind", kinds[site->kind]);
    context_describe(record, site->context);
    describe_instruction(record, "other", site->other_ip == site->ip ? site->context : 0,
                         site->other_ip);
    describe_instruction(record, "callee", 0, site->callee);
    object_describe(record, &site->object);
    record_count(record, "operations", site->operations);
    record_real(record, "fraction", fraction);
    record_real(record, "special", special < 1 ? special : 1);
    record_real(record, "ticks", site->ticks);
    record_count(record, "samples", site->samples);
    record_count(record, "watched", site->watched);
    record_close_object(record);
}

void describe_sites(struct record *record, uint64_t ticks)
{
    record_open_array(record, "sites");
    for (uint32_t number = 1; number <= sites_count(); number++) {
        const struct work_site *site = sites_at(number);
        if (site->context &&
            site->ticks * sites_fraction(site) >= MIN_RECORDED_SHARE * (double)ticks)
            describe_site(record, site);
    }
    record_close_array(record);
}
