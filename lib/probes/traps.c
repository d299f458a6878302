/* Everything here runs in a signal handler, on the host's stack. */
#include "probes/traps.h"

#include <string.h>

#include "base/system.h"
#include "probes/images.h"
#include "probes/loader.h"
#include "probes/masks.h"
#include "probes/stepping.h"
#include "state/session.h"
#include "state/takeover.h"
#include "state/wrappers.h"

/* About 50 ms. */
enum { BREAKPOINT_BUDGET = 10000 };

static void remove_breakpoint(void *patch)
{
    patch_undo(patch, 1);
}

static void charge_breakpoint(const struct patch *patch)
{
    struct site *site = site_at(patch->trampoline.moves[0].site);
    /* Every so often, since a session may be refused and the module may be loaded again. */
    if (site->client->budgeted && ++site->breakpoint_hits % BREAKPOINT_BUDGET == 0)
        session_try(LEDGER_INSTRUMENTATION, remove_breakpoint, (void *)patch);
}

static bool take_breakpoint(greg_t *registers)
{
    uintptr_t address = (uintptr_t)registers[REG_RIP] - 1;
    uintptr_t moved = images_redirect(address);
    if (!moved)
        return false;
    const struct patch *patch = images_patch_at(address);
    if (!patch->jumps)
        charge_breakpoint(patch);
    registers[REG_RIP] = (greg_t)moved;
    return true;
}

static bool take_step(ucontext_t *context)
{
    if (stepping_is_active()) {
        stepping_step(context);
        return true;
    }
    /* A signal ended the trace while hit.S was about to set the flag. */
    if (!stepping_was_interrupted() ||
        !images_trampoline_at((uintptr_t)context->uc_mcontext.gregs[REG_RIP]))
        return false;
    context->uc_mcontext.gregs[REG_EFL] &= ~(greg_t)TRAP_FLAG;
    return true;
}

/* One that was sent while the host has it blocked must stay pending: block it after all. */
static void postpone(siginfo_t *info, ucontext_t *context)
{
    stepping_interrupt(context);
    loader_stop_trapping("was sent SIGTRAP while it had that blocked");
    sigaddset(&context->uc_sigmask, SIGTRAP);
    pid_t process = system_process_id();
    if (info->si_code == SI_TKILL)
        system_call(SYS_rt_tgsigqueueinfo, process, system_call(SYS_gettid), SIGTRAP, info);
    else if (system_call(SYS_rt_sigqueueinfo, process, SIGTRAP, info) && process > 0)
        system_call(SYS_kill, process, SIGTRAP);
}

static void on_trap(int number, siginfo_t *info, void *argument)
{
    ucontext_t *context = argument;
    if (info->si_code == SI_KERNEL && take_breakpoint(context->uc_mcontext.gregs))
        return;
    if (info->si_code == TRAP_TRACE && take_step(context))
        return;
    if (info->si_code <= 0 && masks_block_trap(&context->uc_sigmask))
        postpone(info, context);
    else
        takeover_forward(number, info, context);
}

/* Makes a context in a trampoline the one that the host would have had. Returns where to resume. */
static uintptr_t disguise(int number, siginfo_t *info, greg_t *registers)
{
    uintptr_t address = (uintptr_t)registers[REG_RIP];
    const struct patch *patch = images_trampoline_at(address);
    if (!patch)
        return address;
    struct progress progress = trampoline_progress(&patch->trampoline, address);
    uintptr_t original = patch->address + progress.move->original;
    registers[REG_RIP] = (greg_t)original;
    registers[REG_RSP] += progress.depth;
    static const int saved[] = {REG_RCX, REG_RDX, REG_RAX};
    const greg_t *slots = (const greg_t *)(registers[REG_RSP] - HIT_RED_ZONE);
    for (size_t i = 0; i < COUNT_OF(saved) && HIT_RED_ZONE + i * sizeof *slots < progress.depth;
         i++)
        registers[saved[i]] = *--slots;
    if ((number == SIGFPE || number == SIGILL) && (uintptr_t)info->si_addr == address)
        info->si_addr = (void *)original;
    return progress.resume;
}

static void around_host_handler(int number, siginfo_t *info, void *argument,
                                signal_handler *handler)
{
    ucontext_t *context = argument;
    greg_t *registers = context->uc_mcontext.gregs;
    stepping_interrupt(context);
    masks_repair();
    /* The general registers, then rip and the flags. */
    greg_t actual[REG_EFL + 1], shown[REG_EFL + 1];
    memcpy(actual, registers, sizeof actual);
    uintptr_t resume = disguise(number, info, registers);
    memcpy(shown, registers, sizeof shown);
    bool was_blocked = sigismember(&context->uc_sigmask, SIGTRAP);
    handler(number, info, context);
    if (!was_blocked)
        masks_translate(&context->uc_sigmask);
    /* A probe that is under way finishes its counts, unless the handler has other plans. */
    if (!memcmp(registers, shown, sizeof shown))
        memcpy(registers, actual, sizeof actual);
    else if (registers[REG_RIP] == shown[REG_RIP])
        registers[REG_RIP] = (greg_t)resume;
}

const char *traps_start(void)
{
    if (masks_are_out_of_reach())
        return "threads that started before redspy may have SIGTRAP blocked";
    if (!takeover_start(SIGTRAP, on_trap))
        return "SIGTRAP cannot be handled";
    wrappers_start(around_host_handler);
    masks_start();
    return NULL;
}
