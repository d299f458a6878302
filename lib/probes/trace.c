/* Joins a trace's stretches into the two windows of each execution of a fence. */
#include "probes/trace.h"

#include "probes/decoder.h"

struct window {
    unsigned effects;
    bool whole;
};

static void weigh(struct window before, struct window after, struct evidence *evidence)
{
    if ((before.effects | after.effects) & EFFECT_WEAK)
        evidence->weak++;
    else if ((before.effects & EFFECT_STORE) && (after.effects & EFFECT_LOAD))
        evidence->needed++;
    else if ((before.whole && !before.effects) || (after.whole && !after.effects))
        evidence->empty++;
    /* The window before must be whole either way: non-temporal stores may hide in the rest. */
    else if (before.whole && after.effects && (!(before.effects & EFFECT_STORE) || after.whole))
        evidence->ordered++;
}

void trace_examine(const struct trace *trace, uint32_t fence, trace_filter *is_removed,
                   const void *argument, struct evidence *evidence)
{
    const struct trace_event *events = trace->events;
    uint32_t count = trace->count;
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
        weigh(before, after, evidence);
    }
}
