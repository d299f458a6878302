/* Enumerates and ranks the spans around a site. */
#include "probes/span.h"

#include <string.h>

enum { MAX_BEFORE = 3, MAX_PREFIXES = 2, INT3 = 0xcc, JUMP_OPCODE = 0xe9, IDLE_PREFIX = 0x2e };

struct choices {
    const struct listing *listing;
    struct span *spans;
    size_t count;
};

static bool can_move(const struct listing *listing, uint32_t offset)
{
    const struct cell *cell = &listing->cells[offset];
    if (offset >= listing->bytes || !cell->length || (cell->marks & MARK_DOUBTFUL))
        return false;
    return listing_instruction(listing, offset).movable;
}

/*
 * A moved instruction costs a trap whenever an unknown branch goes to it, which only open functions
 * have. A limit on the displacement's higher bytes costs a page for the trampoline alone.
 */
static unsigned cost_of(const struct listing *listing, const struct span *span)
{
    unsigned cost = span->prefixes;
    for (uint32_t at = span->offset; at < span->offset + span->bytes;
         at += listing->cells[at].length) {
        const struct cell *cell = &listing->cells[at];
        if (at > span->offset && cell->operation != OPERATION_PADDING)
            cost += listing->open ? 12 : 2;
        if (!(cell->marks & MARK_SITE) && cell->flow != FLOW_NEXT)
            cost += 2;
    }
    static const unsigned byte_costs[] = {1, 2, 4, 4};
    for (unsigned i = 0; i < 4; i++)
        cost += span->reach.mask >> 8 * i & 1 ? byte_costs[i] : 0;
    return cost;
}

/* Fills in the span's reach. False if its jump would keep bytes that may change. */
static bool find_reach(const struct listing *listing, struct span *span)
{
    uint32_t first = span->offset + span->prefixes + 1;
    span->reach = (struct reach){.origin = listing->start + first + 4};
    for (uint32_t i = 0; i < 4; i++) {
        uint32_t at = first + i;
        bool kept = at >= span->offset + span->bytes;
        if (kept && (at >= listing->bytes || (listing->cells[at].marks & MARK_SITE)))
            return false;
        if (kept || listing->cells[at].length) {
            uint32_t byte = kept ? *(const uint8_t *)(listing->start + at) : INT3;
            span->reach.mask |= (uint32_t)0xff << 8 * i;
            span->reach.value |= byte << 8 * i;
        }
    }
    return true;
}

static void add_choice(struct choices *choices, struct span span)
{
    if (choices->count == SPAN_MAX_CHOICES - 1 || !find_reach(choices->listing, &span))
        return;
    span.cost = cost_of(choices->listing, &span);
    size_t at = choices->count++;
    for (; at && choices->spans[at - 1].cost > span.cost; at--)
        choices->spans[at] = choices->spans[at - 1];
    choices->spans[at] = span;
}

/* Adds the spans that begin at `first`, with `count` instructions up to the site's end. */
static void add_spans_from(struct choices *choices, uint32_t first, uint32_t end, unsigned count)
{
    const struct cell *cells = choices->listing->cells;
    uint32_t previous_end = first;
    for (; end - first <= SPAN_MAX_BYTES && count <= SPAN_MAX_INSTRUCTIONS; count++) {
        for (uint8_t prefixes = 0; prefixes <= MAX_PREFIXES && prefixes < cells[first].length;
             prefixes++)
            if (previous_end < first + prefixes + JUMP_BYTES)
                add_choice(
                    choices,
                    (struct span){first, (uint8_t)(end - first), prefixes, true, 0, {0, 0, 0}});
        if (end >= first + MAX_PREFIXES + JUMP_BYTES || (cells[end].marks & MARK_TARGET) ||
            !can_move(choices->listing, end))
            return;
        previous_end = end;
        end += cells[end].length;
    }
}

/* The instruction that falls through to `offset` and may move with it, or LISTING_OUTSIDE. */
static uint32_t movable_before(const struct listing *listing, uint32_t offset, uint32_t floor)
{
    if (offset <= floor || (listing->cells[offset].marks & MARK_TARGET))
        return LISTING_OUTSIDE;
    do
        offset--;
    while (offset > floor && (listing->cells[offset].marks & MARK_INSIDE));
    return can_move(listing, offset) && cell_falls_through(&listing->cells[offset]) &&
                   !(listing->cells[offset].marks & MARK_SITE)
               ? offset
               : LISTING_OUTSIDE;
}

size_t span_list(const struct listing *listing, uint32_t offset, uint32_t floor,
                 struct span spans[SPAN_MAX_CHOICES])
{
    if (!can_move(listing, offset))
        return 0;
    struct choices choices = {listing, spans, 0};
    uint8_t length = listing->cells[offset].length;
    uint32_t first = offset;
    for (unsigned before = 0; before <= MAX_BEFORE && first != LISTING_OUTSIDE; before++) {
        add_spans_from(&choices, first, offset + length, before + 1);
        first = movable_before(listing, first, floor);
    }
    spans[choices.count] =
        (struct span){.offset = offset, .bytes = length, .reach.origin = listing->start + offset};
    return choices.count + 1;
}

bool span_may_trap(const struct listing *listing, const struct span *span)
{
    for (uint32_t at = span->offset + 1; listing->open && at < span->offset + span->bytes; at++)
        if (listing->cells[at].length && listing->cells[at].operation != OPERATION_PADDING)
            return true;
    return !span->jumps;
}

void span_put_scattering_last(struct span *spans, size_t count)
{
    for (size_t i = 0, placed = 0; i + 1 < count; i++) {
        struct span span = spans[i];
        if (reach_scatters(&span.reach))
            continue;
        memmove(spans + placed + 1, spans + placed, (i - placed) * sizeof *spans);
        spans[placed++] = span;
    }
}

uint32_t span_end(const struct span *span)
{
    uint32_t jump_bytes = span->jumps ? span->prefixes + (uint32_t)JUMP_BYTES : 0;
    return span->offset + (span->bytes > jump_bytes ? span->bytes : jump_bytes);
}

void span_encode(const struct span *span, uintptr_t trampoline, uint8_t code[SPAN_MAX_BYTES])
{
    memset(code, INT3, SPAN_MAX_BYTES);
    if (!span->jumps)
        return;
    uint32_t displacement = (uint32_t)(trampoline - span->reach.origin);
    memset(code, IDLE_PREFIX, span->prefixes);
    code[span->prefixes] = JUMP_OPCODE;
    memcpy(code + span->prefixes + 1, &displacement, sizeof displacement);
}

uintptr_t reach_next(const struct reach *reach, uintptr_t address)
{
    /* With its sign bit flipped, a displacement is ordered as an unsigned number. */
    const uint64_t sign = (uint64_t)1 << 31, mask = reach->mask;
    const uint64_t value = reach->value ^ (mask & sign);
    int64_t distance = (int64_t)(address - reach->origin + sign);
    uint64_t next = distance < 0 ? 0 : (uint64_t)distance;
    uint64_t wrong = (next ^ value) & mask;
    if (wrong) {
        /* Below the highest wrong bit, start afresh; if that bit was too high, carry upwards. */
        uint64_t bit = (uint64_t)1 << (63 - __builtin_clzll(wrong));
        if (next & bit)
            next = (next | mask | (bit - 1)) + 1;
        else
            next &= ~(bit - 1);
        next = (next & ~mask) | value;
    }
    int64_t found = (int64_t)(reach->origin + next - sign);
    return next <= UINT32_MAX && found > 0 ? (uintptr_t)found : 0;
}
