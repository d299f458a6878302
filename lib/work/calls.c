/*
 * --probe calls. A call is repeated if it changes nothing outside its own frame, and an earlier
 * call of that function read the same argument registers and memory and returned the same result.
 */
#include <string.h>

#include "values/mixer.h"
#include "work/judges.h"

/* Looking a result up costs as much as a shorter call. */
enum { MIN_CALL_STEPS = 32, MEMORY_BITS = 14, REGISTERS = GENERAL_REGISTERS + 2 * COPY_VECTORS };

/* As in a copy's `reads` and `writes`. */
#define ARGUMENTS                                                                                  \
    (1U << RDI | 1U << RSI | 1U << RDX | 1U << RCX | 3U << 8 | ~0U << GENERAL_REGISTERS)
#define RESULTS (1U << RAX | COPY_VECTOR_BIT(0) | COPY_VECTOR_BIT(COPY_VECTORS))

/* Outlasts bursts. In pairs, newest first, or two busy calls could keep pushing each other out. */
static struct memory {
    uint64_t hash;
    uintptr_t ip;
} memories[1 << (MEMORY_BITS - 1)][2];

static uint64_t written[REGISTERS]; /* the last step that did */
static uint64_t at_call[REGISTERS]; /* their values at the last call */

static void begin(void)
{
    memset(written, 0, sizeof written);
}

static uint64_t value_of(unsigned number)
{
    if (number < GENERAL_REGISTERS)
        return path.cpu->general[number];
    uint64_t words[VECTOR_BYTES / sizeof(uint64_t)], hash = 0;
    memcpy(words, path.cpu->vectors[(number - GENERAL_REGISTERS) % COPY_VECTORS], sizeof words);
    if (number < GENERAL_REGISTERS + COPY_VECTORS)
        return words[0];
    for (size_t i = 1; i < COUNT_OF(words); i++)
        hash = mixer_chain(hash, words[i]);
    return hash;
}

/* One that nothing has written since a call began is an argument of that call. */
static void see_registers(const struct copy *copy)
{
    for (uint32_t set = copy->reads & ARGUMENTS; set; set &= set - 1) {
        unsigned number = (unsigned)__builtin_ctz(set);
        for (size_t depth = path.depth; depth-- > 0;) {
            struct call *call = &path.calls[depth];
            if (call->step < written[number] || (call->registers >> number & 1))
                break;
            call->registers |= 1U << number;
            call->arguments += mixer_chain(mixer_chain(at_call[number], 0), number);
        }
    }
    for (uint32_t set = copy->writes; set; set &= set - 1)
        written[__builtin_ctz(set)] = path.step;
}

/* A part of the stack is outside the calls that were made below it. */
static void see_access(const struct access *access, bool changes)
{
    uint64_t hash = mixer_chain(mixer_chain(access->address, 0), judges_hash(access));
    bool is_local = path_is_on_stack(access->address);
    for (size_t depth = path.depth; depth-- > 0;) {
        struct call *call = &path.calls[depth];
        if (is_local && access->address <= call->sp)
            break;
        call->arguments += is_local ? hash : 0;
        call->memory += is_local ? 0 : hash;
        call->has_effects |= changes;
        if (!is_local) /* the callers learn of it when it returns */
            break;
    }
}

static void see_return(struct call *call)
{
    uint64_t steps = path.step - call->step, result = 0;
    for (uint32_t set = RESULTS; set; set &= set - 1)
        if (written[__builtin_ctz(set)] > call->step)
            result = mixer_chain(result + 1, value_of((unsigned)__builtin_ctz(set)));
    struct work_site *site = path_call_site();
    if (path.depth > 1) {
        call[-1].memory += call->memory;
        call[-1].has_effects |= call->has_effects;
    }
    if (!site)
        return;
    site->operations++;
    /* A recursive call's steps hold those of the calls that it made. */
    bool is_nested = false;
    for (const struct call *outer = path.calls; outer < call; outer++)
        is_nested |= outer->ip == call->ip;
    site->steps += is_nested ? 0 : steps;
    if (call->has_effects || !result || steps < MIN_CALL_STEPS)
        return;
    uint64_t hash = mixer_chain(mixer_chain(call->arguments + call->memory, call->callee), result);
    struct memory *pair = memories[hash % COUNT_OF(memories)];
    const struct memory *earlier = &pair[pair[0].hash != hash];
    if (earlier->hash == hash) {
        sites_note_waste(site, 1, earlier->ip);
        site->callee = call->callee;
    }
    pair[1] = pair[pair[0].hash == hash];
    pair[0] = (struct memory){hash, call->ip};
}

static void see(const struct step *step)
{
    const struct copy *copy = step->copy;
    if (path.depth) {
        struct call *call = &path.calls[path.depth - 1];
        see_registers(copy);
        call->has_effects |= copy->synchronizes;
        if (copy->action == ACTION_RETURN && path.cpu->general[RSP] > call->sp)
            see_return(call);
        else if (step->load.bytes && copy->action != ACTION_POP && copy->action != ACTION_LEAVE)
            see_access(&step->load, false);
        if (step->store.bytes)
            see_access(&step->store,
                       memcmp(step->store.value, step->overwritten, step->store.bytes) != 0);
    }
    if (copy->action == ACTION_CALL)
        for (uint32_t set = ARGUMENTS; set; set &= set - 1)
            at_call[__builtin_ctz(set)] = value_of((unsigned)__builtin_ctz(set));
}

const struct judge calls_judge = {begin, see, NULL};
