#include "findings/writes.h"

#include <math.h>

#include "findings/patterns/claim.h"

/* Clearing a block and then filling it changes each spot twice. */
enum { REPEATED_CHANGES = 3, REPEATED_REWRITES = 2, ENOUGH_LOOKS = 4, SHORTEST_REST_MS = 100 };

struct signs {
    size_t rewrites;
    bool rested;    /* equal digests, some time apart */
    bool quiet;     /* at other moments too */
    bool unsettled; /* more changes than filling explains, or late ones */
    bool written, is_work_array;
};

/* A block that has grown in between was still being filled. */
static void compare_digests(struct signs *signs, const claim_list *claims)
{
    struct pool pool = {0};
    struct table by_members = {0};
    LIST_EACH (claim, *claims) {
        const struct contents *now = (*claim)->contents;
        if (!now->has_digest)
            continue;
        void **slot = table_slot(&pool, &by_members, &now->members, sizeof now->members);
        const struct contents *before = *slot;
        bool comparable = before && before->total.resident_bytes == now->total.resident_bytes;
        if (comparable && before->digest == now->digest) {
            signs->rested |= now->time_ms - before->time_ms >= SHORTEST_REST_MS;
            continue;
        }
        signs->rewrites += comparable;
        *slot = (void *)now;
    }
    pool_release(&pool);
}

static void add_activity(struct signs *signs, const struct activity *activity,
                         const struct claim *claim)
{
    if (!activity)
        return;
    const struct pattern_rules *rules = pattern_table[claim->pattern];
    bool repeated = activity->changes >= REPEATED_CHANGES;
    bool late = !isnan(activity->changed_ms) &&
                2 * activity->changed_ms > activity->first_ms + activity->last_ms;
    signs->written |= repeated;
    signs->is_work_array |=
        repeated || (rules->is_contradicted && rules->is_contradicted(claim, activity));
    signs->unsettled |= activity->changes > 1 || late;
    signs->quiet |= activity->looks >= ENOUGH_LOOKS;
}

struct write_evidence writes_judge(const struct process *process, const claim_list *claims)
{
    struct signs signs = {0};
    bool needs_rest = false;
    compare_digests(&signs, claims);
    LIST_EACH (claim, *claims) {
        const struct contents *contents = (*claim)->contents, *original = claim_original(*claim);
        needs_rest = patterns_have((*claim)->pattern, TRAIT_NEEDS_REST);
        /* The watched block is the largest, which need not be among some of them. */
        if ((*claim)->total.blocks >= contents->total.blocks)
            add_activity(&signs, scan_activity_of(process, contents->block), *claim);
        bool quiet = signs.quiet;
        if (original)
            add_activity(&signs, scan_activity_of(process, original->block), *claim);
        signs.quiet = quiet;
    }
    struct write_evidence evidence = {WRITES_UNKNOWN,
                                      signs.is_work_array || signs.rewrites >= REPEATED_REWRITES};
    /* Snapshots are in step with the program, so a work array can look the same in each. */
    if (signs.rewrites || signs.written)
        evidence.writes = WRITES_SEEN;
    else if (!signs.unsettled && (signs.quiet || (signs.rested && !needs_rest)))
        evidence.writes = WRITES_NONE;
    return evidence;
}
