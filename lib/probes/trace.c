/* Joins a trace's stretches into the two windows of each execution of a fence. */
#include "probes/trace.h"

#include "probes/decoder.h"

struct window {
    unsigned effects;
    bool whole;
};

static bool set_has(const struct context_set *set, uint32_t context)
{
    for (uint32_t i = 0; i < set->count; i++)
        if (set->ids[i] == context)
            return true;
    return false;
}

static bool set_add(struct context_set *set, uint32_t context)
{
    if (context && !set_has(set, context) && set->count < EVIDENCE_MAX_CONTEXTS)
        set->ids[set->count++] = context;
    return set_has(set, context);
}

bool trace_leaves_doubt(const struct evidence *evidence)
{
    for (uint32_t i = 0; i < evidence->doubted.count; i++)
        if (!set_has(&evidence->cleared, evidence->doubted.ids[i]))
            return true;
    return evidence->beyond_clearing;
}

static void weigh(struct window before, struct window after, uint32_t context,
                  struct evidence *evidence)
{
    bool stored = before.effects & EFFECT_STORE, storeless = before.whole && !stored;
    if (storeless)
        set_add(&evidence->cleared, context);
    if ((before.effects | after.effects) & EFFECT_WEAK) {
        evidence->weak++;
    } else if (stored && (after.effects & EFFECT_LOAD)) {
        evidence->needed++;
    } else if ((before.whole && !before.effects) || (after.whole && !after.effects)) {
        evidence->empty++;
    } else if (before.whole && (after.effects & (EFFECT_LOAD | EFFECT_STORE)) &&
               (!stored || after.whole)) {
        /* The window before must be whole either way: non-temporal stores may hide in the rest. */
        evidence->ordered++;
    } else if (!storeless && (after.effects & (EFFECT_LOAD | EFFECT_OPAQUE))) {
        evidence->suspicious++;
        evidence->beyond_clearing |= stored || !set_add(&evidence->doubted, context);
    }
}

/* The whole trace is one loop: the fence, in one calling context, and nothing else but loads. */
static bool only_loops(const struct trace_event *events, uint32_t count, uint32_t fence)
{
    enum { MIN_TURNS = 4 };
    uint32_t turns = 0;
    for (uint32_t i = 0; i < count; i++) {
        bool is_turn = events[i].site == fence && events[i].context == events[0].context;
        if ((events[i].before & ~EFFECT_LOAD) || (!is_turn && events[i].site != TRACE_END))
            return false;
        turns += is_turn;
    }
    return turns >= MIN_TURNS;
}

void trace_examine(const struct trace *trace, uint32_t fence, trace_filter *is_removed,
                   const void *argument, struct evidence *evidence)
{
    const struct trace_event *events = trace->events;
    uint32_t count = trace->count;
    if (only_loops(events, count, fence)) {
        evidence->looping++;
        return;
    }
    bool bounds[TRACE_MAX_EVENTS];
    for (uint32_t i = 0; i < count; i++)
        bounds[i] = events[i].site == TRACE_BARRIER ||
                    (events[i].site != TRACE_END && events[i].site != fence &&
                     !is_removed(events[i].site, argument));

    struct window before = {0, false};
    for (uint32_t i = 0; i < count; i++) {
        before.effects |= events[i].before;
        if (bounds[i])
            before = (struct window){0, true};
        if (events[i].site != fence)
            continue;
        struct window after = {0, false};
        for (uint32_t next = i + 1; next < count && !after.whole; next++)
            after = (struct window){after.effects | events[next].before, bounds[next]};
        weigh(before, after, events[i].context, evidence);
    }
}
