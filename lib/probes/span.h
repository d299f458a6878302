/*
 * The ways to fit a jump over a site. Pure.
 *
 * A jump is five bytes and a site may be one, so a span of neighbouring instructions moves to the
 * trampoline with it. No known branch goes into a span, but an unknown one may, and a thread may be
 * stopped there: so the first byte of each moved instruction becomes int3. Where that byte is part
 * of the jump's displacement, it limits where the trampoline can lie. A jump may also reach past
 * its span and use the bytes there as they are, which limits it more and moves less.
 *
 *     before   31 d2 | f7 f1 | 89 c7         xor, div, mov
 *     moved    e9 .. | cc .. | cc cc         all three
 *     kept     31 d2 | e9 .. | 89 c7 ..      only the div
 */
#ifndef REDSPY_PROBES_SPAN_H
#define REDSPY_PROBES_SPAN_H

#include "probes/listing.h"

enum {
    SPAN_MAX_BYTES = 32,
    SPAN_MAX_INSTRUCTIONS = 7,
    SPAN_MAX_CHOICES = 96,
    JUMP_BYTES = 5,
};

/* The displacement d of a jump that ends at `origin` must have (d & mask) == value. */
struct reach {
    uintptr_t origin;
    uint32_t mask, value;
};

struct span {
    uint32_t offset;  /* in the listing */
    uint8_t bytes;    /* of the instructions that move */
    uint8_t prefixes; /* idle ones before the jump, which shift its displacement */
    bool jumps;       /* else it is one instruction under a breakpoint */
    unsigned cost;
    struct reach reach;
};

/*
 * Lists the spans for the site at `offset` that start at `floor` or later, best first, and returns
 * their number. The last is the breakpoint. There are none if the site itself cannot move.
 */
size_t span_list(const struct listing *listing, uint32_t offset, uint32_t floor,
                 struct span choices[SPAN_MAX_CHOICES]);

/* Whether it is a breakpoint, or moves an instruction that an unknown branch may go to. */
bool span_may_trap(const struct listing *listing, const struct span *span);

/* Whether so few addresses will do that the trampoline is likely to need a mapping of its own. */
static inline bool reach_scatters(const struct reach *reach)
{
    return reach->mask >> 16;
}

/* Reorders span_list's choices to that end. The breakpoint stays last. */
void span_put_scattering_last(struct span *choices, size_t count);

/* The offset from which later spans may start: the bytes that a jump keeps must not change. */
uint32_t span_end(const struct span *span);

/* The span's new bytes. */
void span_encode(const struct span *span, uintptr_t trampoline, uint8_t code[SPAN_MAX_BYTES]);

/* The first address from `address` on that the jump can go to, or 0. */
uintptr_t reach_next(const struct reach *reach, uintptr_t address);

#endif
