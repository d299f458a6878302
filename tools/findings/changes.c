#include "findings/changes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "findings/site_ids.h"
#include "findings/verdict.h"
#include "symbols/runtime.h"

/* Runs of one build differ by the pages at a block's ends, and by what was sampled. */
enum { NOISE_BYTES = 8192, NOISE_PERCENT = 1, ESTIMATE_NOISE_PERCENT = 20 };

const char *const change_names[CHANGE_KINDS] = {"new", "grown", "shrunk", "gone", "unchanged"};

static enum change_kind kind_of(const struct change *change)
{
    const struct memory_site *before = change->before, *after = change->after;
    if (!before || !after)
        return after ? CHANGE_NEW : CHANGE_GONE;
    bool estimated =
        before->shown->claim.contents->estimated || after->shown->claim.contents->estimated;
    uint64_t noise =
        before->savable_bytes / 100 * (estimated ? ESTIMATE_NOISE_PERCENT : NOISE_PERCENT);
    uint64_t difference = (uint64_t)llabs(change->savable_bytes);
    if (difference <= noise || difference <= NOISE_BYTES)
        return CHANGE_SAME;
    return change->savable_bytes > 0 ? CHANGE_GROWN : CHANGE_SHRUNK;
}

static void add_change(struct pool *pool, struct changes *changes, const struct memory_site *before,
                       const struct memory_site *after)
{
    struct change *change = LIST_ADD(pool, changes->list);
    change->before = before;
    change->after = after;
    change->latest = after ? after : before;
    change->savable_bytes =
        (int64_t)((after ? after->savable_bytes : 0) - (before ? before->savable_bytes : 0));
    change->kind = kind_of(change);
    changes->counts[change->kind]++;
}

/*
 * Removing one allocation of a function hands its id to the next. So a finding that looks just as
 * one of its family did is that one, and only the rest are matched by id alone. But where a family
 * has kept all its ids, nothing was handed on.
 */
enum clue { BY_ID = 1, BY_LOOKS = 2 };
static const unsigned rounds[] = {BY_ID | BY_LOOKS, BY_LOOKS, BY_ID};

static void **slot_by_clues(struct pool *pool, struct table *table, const struct memory_site *site,
                            unsigned clues)
{
    const char *key = clues & BY_ID ? site->id : "";
    if (clues & BY_LOOKS)
        key = pool_format(pool, "%s %" PRIx64 " %s %s %s", key, site_ids_family(site),
                          patterns_name(site->shown->claim.pattern), site->advice.shape,
                          site->advice.evidence);
    return table_slot(pool, table, key, strlen(key));
}

static struct memory_site *partner_of(const struct table *partners, const struct memory_site *site)
{
    return table_find(partners, &site, sizeof(void *));
}

/* For each family, the sum of its ids in the one report less that in the other. */
static uint64_t *balance_of(struct pool *pool, struct table *balances,
                            const struct memory_site *site)
{
    uint64_t family = site_ids_family(site);
    void **slot = table_slot(pool, balances, &family, sizeof family);
    if (!*slot)
        *slot = POOL_NEW(pool, uint64_t);
    return *slot;
}

/* A table from each finding of either report to its match in the other. */
static struct table match_findings(struct pool *pool, const struct report *before,
                                   const struct report *after)
{
    struct table partners = {0}, balances = {0};
    LIST_EACH (site, before->memory->sites)
        *balance_of(pool, &balances, *site) += strtoull((*site)->id, NULL, 16);
    LIST_EACH (site, after->memory->sites)
        *balance_of(pool, &balances, *site) -= strtoull((*site)->id, NULL, 16);
    for (size_t round = 0; round < COUNT_OF(rounds); round++) {
        struct table waiting = {0};
        LIST_EACH (site, before->memory->sites)
            if ((*site)->shown && !partner_of(&partners, *site))
                *slot_by_clues(pool, &waiting, *site, rounds[round]) = *site;
        LIST_EACH (site, after->memory->sites) {
            if (!(*site)->shown || partner_of(&partners, *site) ||
                (rounds[round] == BY_LOOKS && !*balance_of(pool, &balances, *site)))
                continue;
            void **earlier = slot_by_clues(pool, &waiting, *site, rounds[round]);
            if (!*earlier)
                continue;
            *table_slot(pool, &partners, site, sizeof(void *)) = *earlier;
            *table_slot(pool, &partners, earlier, sizeof(void *)) = *site;
            *earlier = NULL;
        }
    }
    return partners;
}

static int compare_changes(const void *left, const void *right)
{
    const struct change *a = left, *b = right;
    if (a->kind != b->kind)
        return ORDER(a->kind, b->kind);
    int order = ORDER(llabs(b->savable_bytes), llabs(a->savable_bytes));
    return order ? order : strcmp(a->latest->id, b->latest->id);
}

static void add_caveats(struct pool *pool, struct changes *changes, const char *side,
                        const struct report *report)
{
    LIST_EACH (caveat, report->verdict->caveats)
        if (caveat->flags & (CAVEAT_OF_PEAK | CAVEAT_OF_FINDINGS))
            *LIST_ADD(pool, changes->caveats) =
                pool_format(pool, "in the %s run, %s", side, caveat->text);
    LIST_EACH (binary, report->model->binaries)
        if ((*binary)->gap && (*binary)->executable && !runtime_is_packaged(*binary))
            *LIST_ADD(pool, changes->caveats) = pool_format(
                pool, "in the %s run, %s %s; without names, sites do not match across builds", side,
                (*binary)->name, (*binary)->gap);
}

struct changes changes_between(struct pool *pool, const struct report *before,
                               const struct report *after)
{
    struct changes changes = {.before = before, .after = after};
    struct table partners = match_findings(pool, before, after);
    LIST_EACH (site, after->memory->findings)
        add_change(pool, &changes, partner_of(&partners, *site), *site);
    LIST_EACH (site, before->memory->findings) {
        const struct memory_site *match = partner_of(&partners, *site);
        if (!match || (match->minor && !after->options.all))
            add_change(pool, &changes, *site, match);
    }
    LIST_SORT(changes.list, compare_changes);
    changes.growth = growth_between(pool, before, after);
    add_caveats(pool, &changes, "old", before);
    add_caveats(pool, &changes, "new", after);
    return changes;
}
