/*
 * The trap flag is cleared before anything could see or inherit it: before a system call, pushf,
 * redspy's own code and the host's signal handlers.
 */
#include "probes/stepping.h"

#include <signal.h>

#include "base/heap.h"
#include "base/host.h"
#include "base/memory.h"
#include "base/system.h"
#include "probes/client.h"
#include "probes/images.h"
#include "probes/meter.h"
#include "state/ledger.h"

/* At 10 microseconds a step: a tenth of a second, and then 3% of the time. */
enum {
    BASE_STEPS = 10000,
    NANOSECONDS_PER_STEP_EARNED = 333000,
    STEPS_PER_TRACE = 400,
    STEPS_PER_SHORT_TRACE = 64,
    MAX_TRACES = 4096,
};

static __thread struct {
    struct trace *trace;
    uintptr_t fence;    /* the copy of one that is in the trace already, and runs next */
    context_id context; /* of the fence that is the next event */
    uint16_t steps_left;
    uint8_t effects; /* since the last event */
    bool suspended;  /* while a probe runs */
    bool interrupted;
    bool is_short;
} stepper;

static struct trace *_Atomic traces;
static _Atomic uint32_t trace_count;
static _Atomic int64_t steps_taken; /* or promised to traces under way */

static int64_t steps_on_credit(void)
{
    return steps_taken - (int64_t)(ledger_elapsed_ns() / NANOSECONDS_PER_STEP_EARNED);
}

struct trace *stepping_prepare(bool is_first)
{
    if (steps_on_credit() >= (is_first ? BASE_STEPS : BASE_STEPS / 4) ||
        trace_count >= (is_first ? MAX_TRACES : MAX_TRACES / 2))
        return NULL;
    struct trace *trace = heap_allocate(HEAP_PROBES, sizeof *trace);
    if (!trace)
        return NULL;
    trace_count++;
    trace->next = traces;
    while (!atomic_compare_exchange_weak(&traces, &trace->next, trace))
        ;
    return trace;
}

/*
 * A SIGTRAP that is blocked, or whose handler a raw system call has replaced, would be fatal. An
 * alternate stack may have no room for another signal.
 */
static bool can_be_stepped(void)
{
    signal_mask blocked = SIGNAL_BIT(SIGTRAP);
    stack_t stack = {.ss_flags = SS_ONSTACK};
    system_call(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &blocked, sizeof blocked);
    system_call(SYS_sigaltstack, NULL, &stack);
    struct sigaction action = {0};
    host.sigaction(SIGTRAP, NULL, &action);
    return host_is_our_address((uintptr_t)action.sa_handler) && !(blocked & SIGNAL_BIT(SIGTRAP)) &&
           !(stack.ss_flags & SS_ONSTACK);
}

void stepping_begin(struct trace *trace, const struct site *site)
{
    if (!can_be_stepped())
        return;
    /* With many fences, the rest of the budget goes to giving each a look. */
    stepper.is_short = steps_on_credit() > BASE_STEPS * 2 / 3;
    stepper.steps_left = stepper.is_short ? STEPS_PER_SHORT_TRACE : STEPS_PER_TRACE;
    steps_taken += stepper.steps_left;
    stepper.effects = site->proof.follows_store ? EFFECT_STORE : 0;
    stepper.suspended = true;
    atomic_signal_fence(memory_order_release);
    stepper.trace = trace;
}

void stepping_note_context(context_id context)
{
    stepper.context = context;
}

bool stepping_is_active(void)
{
    return stepper.trace != NULL;
}

/* Leaves room for the end. */
static bool add_event(struct trace *trace, uint32_t site)
{
    uint32_t count = trace->count;
    if (count + (site != TRACE_END) >= TRACE_MAX_EVENTS)
        return false;
    trace->events[count] = (struct trace_event){site, stepper.context, stepper.effects};
    trace->count = count + 1;
    stepper.effects = 0;
    stepper.context = 0;
    return true;
}

static void end_trace(void)
{
    struct trace *trace = stepper.trace;
    stepper.trace = NULL;
    if (!trace)
        return;
    add_event(trace, TRACE_END);
    steps_taken -= stepper.steps_left;
}

void stepping_resume(const struct site *site, struct hit *hit)
{
    struct trace *trace = stepper.trace;
    if (!trace || !stepper.suspended)
        return;
    stepper.suspended = false;
    bool is_fence = site->client->wants_proof;
    if (is_fence && !add_event(trace, site->index)) {
        end_trace();
        return;
    }
    stepper.fence = is_fence ? hit->resume : 0;
    hit->flags |= TRAP_FLAG;
}

void stepping_interrupt(ucontext_t *context)
{
    if (!stepper.trace)
        return;
    end_trace();
    greg_t *flags = &context->uc_mcontext.gregs[REG_EFL];
    stepper.interrupted |= !(*flags & TRAP_FLAG);
    *flags &= ~(greg_t)TRAP_FLAG;
}

bool stepping_was_interrupted(void)
{
    return stepper.interrupted;
}

/* Notes what the instruction that runs next will do. False if the trace must end before it. */
static bool note_instruction(uintptr_t address)
{
    uint8_t code[INSTRUCTION_MAX_BYTES];
    size_t bytes = sizeof code;
    if (!memory_read(code, address, bytes)) {
        bytes = page_ceiling(address + 1) - address;
        if (bytes >= sizeof code || !memory_read(code, address, bytes))
            return false;
    }
    unsigned effects = decoder_effects(code, bytes);
    if (effects & EFFECT_BARRIER)
        return add_event(stepper.trace, TRACE_BARRIER);
    stepper.effects |= (uint8_t)effects;
    const struct trace *trace = stepper.trace;
    bool is_settled =
        trace->count == 1 && (trace->events[0].before & EFFECT_STORE) && (effects & EFFECT_LOAD);
    return !(effects & EFFECT_OPAQUE) && !(stepper.is_short && is_settled);
}

static const struct site *probe_starting_at(uintptr_t address)
{
    const struct patch *patch = images_trampoline_at(address);
    if (!patch)
        return NULL;
    const struct move *move = trampoline_progress(&patch->trampoline, address).move;
    return move->site != NO_SITE && patch->trampoline.address + move->start == address
               ? site_at(move->site)
               : NULL;
}

void stepping_step(ucontext_t *context)
{
    greg_t *registers = context->uc_mcontext.gregs;
    uintptr_t moved = images_redirect((uintptr_t)registers[REG_RIP]);
    if (moved)
        registers[REG_RIP] = (greg_t)moved;
    uintptr_t address = (uintptr_t)registers[REG_RIP];
    const struct site *site = probe_starting_at(address);
    bool is_ours = host_is_our_address(address) || (site && !site->client->budgeted);
    bool goes_on = stepper.steps_left && !is_ours;
    stepper.effects |= is_ours ? EFFECT_OPAQUE : 0;
    stepper.steps_left -= goes_on;
    if (goes_on && site) {
        stepper.suspended = true;
        registers[REG_EFL] &= ~(greg_t)TRAP_FLAG;
        meter_divert();
    } else if (!goes_on || (address != stepper.fence && !note_instruction(address))) {
        stepping_interrupt(context);
    }
}

const struct trace *stepping_traces(void)
{
    return traces;
}

void stepping_restart_in_child(void)
{
    traces = NULL;
    trace_count = 0;
    steps_taken = 0;
}
