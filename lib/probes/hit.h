/* What trampolines, hit.S and C agree on. hit.S has the picture. */
#ifndef REDSPY_PROBES_HIT_H
#define REDSPY_PROBES_HIT_H

#define HIT_RED_ZONE 128
#define HIT_PUSHED 40 /* by the trampoline, before its call */

/* Offsets into struct hit. */
#define HIT_OPERAND 128
#define HIT_IMAGE 136
#define HIT_FLAGS 144
#define HIT_RAX 176
#define HIT_RDX 184
#define HIT_RCX 192
#define HIT_BYTES 200

/* Offsets into struct meter_table and struct meter. */
#define TABLE_CAPACITY 0
#define TABLE_METERS 8
#define METER_EXECUTIONS 0
#define METER_NEXT_SAMPLE 8

#ifndef __ASSEMBLER__

#include "context/context.h"
#include "probes/decoder.h"

/* The machine as it is at the site. Only `flags` may be changed. */
struct hit {
    uint64_t general[GENERAL_REGISTERS];
    uint64_t operand;
    const uint8_t *image; /* as machine_register_layout says */
    uint64_t flags;
    uintptr_t resume; /* in the trampoline: for a fence, its copy */
    uint64_t site_index;
    uintptr_t site_address_plus_one;
    uint64_t rax, rdx, rcx;
};

_Static_assert(offsetof(struct hit, operand) == HIT_OPERAND, "see above");
_Static_assert(offsetof(struct hit, image) == HIT_IMAGE, "see above");
_Static_assert(offsetof(struct hit, flags) == HIT_FLAGS, "see above");
_Static_assert(offsetof(struct hit, rax) == HIT_RAX, "see above");
_Static_assert(offsetof(struct hit, rdx) == HIT_RDX, "see above");
_Static_assert(offsetof(struct hit, rcx) == HIT_RCX, "see above");
_Static_assert(sizeof(struct hit) == HIT_BYTES, "see above");

/* Not for calling from C. The first counts by itself, and goes on to the second when due. */
void hit_count(void);
void hit_call_client(void);

/* Where hit_call_client goes. */
void hit_dispatch(struct hit *hit);

static inline struct machine_frame hit_frame(const struct hit *hit)
{
    return (struct machine_frame){hit->site_address_plus_one - 1, hit->general[RSP],
                                  hit->general[RBP]};
}

#endif

#endif
