/* The calls through which a burst got where it is, and so who answers for a step. */
#ifndef REDSPY_WORK_PATH_H
#define REDSPY_WORK_PATH_H

#include "work/follower.h"
#include "work/owner.h"
#include "work/sites.h"

enum { PATH_MAX_DEPTH = 64 };

/* A call that was made during the burst. */
struct call {
    uintptr_t ip, callee; /* the latter past any PLT entry */
    uintptr_t sp;         /* where its return address lies */
    uint64_t step;
    enum owner caller;
    bool is_ours; /* it went through one of redspy's hooks */

    /* For calls.c, and 0 at first. */
    uint64_t arguments, memory;
    uint32_t registers;
    bool has_effects;
};

struct path {
    struct cpu *cpu;
    uint64_t step; /* counts from 1 in each burst */
    uintptr_t stack_end;
    context_id callers; /* of the function that made calls[0]; 0 outside a session */
    bool names;         /* it is in a session */
    bool is_late;       /* what begins now may not be seen to end */
    bool had_faults;    /* the thread has been given fresh pages lately */
    size_t depth;
    struct call calls[PATH_MAX_DEPTH];
};

extern HIDDEN struct path path;

/* With the thread's own registers. If `names`, in a session. */
void path_begin(uintptr_t ip, uintptr_t sp, uintptr_t bp, bool names);

/* After a step has been judged. False if calls are nested too deeply. */
bool path_follow(const struct step *step);

/* The program's instruction that answers for one at `ip`, or 0 if nobody could change it. */
uintptr_t path_blame(uintptr_t ip, enum owner owner);

/* The site that answers for a step, or NULL. `address` is that of its data, if it has any. */
struct work_site *path_site(enum waste kind, const struct copy *copy, uintptr_t address);

/* The same for the innermost call. */
struct work_site *path_call_site(void);

static inline bool path_is_on_stack(uintptr_t address)
{
    enum { RED_ZONE = 128 };
    return address >= path.cpu->general[RSP] - RED_ZONE && address < path.stack_end;
}

/* Whether it is the compiler's business: a spill, push or pop, or the stack's canary. */
bool path_is_bookkeeping(const struct copy *copy, uintptr_t address);

#endif
