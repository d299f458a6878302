#include "lifecycle/start.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>

#include "analysis/machine.h"
#include "analysis/registers.h"
#include "base/heap.h"
#include "base/host.h"
#include "base/imports.h"
#include "base/loaded.h"
#include "base/log.h"
#include "base/proc.h"
#include "base/system.h"
#include "context/context.h"
#include "context/dynamic.h"
#include "context/python.h"
#include "context/unwind_rules.h"
#include "lifecycle/checker.h"
#include "lifecycle/environment.h"
#include "lifecycle/finish.h"
#include "lifecycle/summary.h"
#include "objects/blocks.h"
#include "objects/samples.h"
#include "objects/shadow.h"
#include "probes/probes.h"
#include "scan/examine.h"
#include "scan/publish.h"
#include "scan/scan.h"
#include "state/session.h"
#include "state/settings.h"
#include "state/thread.h"
#include "work/work.h"

/* A program that calls the API may well analyse a small block, and wants to know whose it is. */
enum { SMALL_BLOCKS_WITH_CONTEXT = 10000 };

static enum { NOT_STARTED, STARTED, IDLE } state;

struct launch {
    int argument_count;
    char **arguments, **environment;
    void (*in_session)(void);
    bool is_first; /* of all constructors */
    bool succeeded;
};

bool start_is_under_way(void)
{
    return state == NOT_STARTED;
}

bool start_is_relocated(void)
{
    static const volatile void *volatile self = &self;
    return self == &self;
}

void start_resolve_host(void)
{
    if (host.resolved || this_thread.inside)
        return;
    int host_errno = errno;
    this_thread.inside = true;
    if (!environ) /* which libc's constructor sets */
        loaded_note_permanent();
    host_resolve();
    shadow_start(!host_is_allocator_code((uintptr_t)host.malloc));
    host.tracked = !checker_is_present();
    if (host.tracked)
        imports_bind_to_libc();
    this_thread.inside = false;
    errno = host_errno;
}

static void after_fork_in_parent(void)
{
    scan_note_fork();
    session_after_fork(false);
}

static void restart_records(void *unused)
{
    (void)unused;
    profile_restart_in_child();
    proc_restart_in_child();
    blocks_restart_in_child();
    publish_start(true);
    log_drop_stream();
    registers_restart_in_child();
}

static void after_fork_in_child(void)
{
    if (session_is_stopped())
        return;
    signal_mask host_mask = system_block_signals();
    session_after_fork(true);
    thread_become_main();
    ledger_start();
    finish_restart_in_child();
    if (session_run(LEDGER_SETUP, restart_records, NULL)) {
        scan_restart_in_child();
        probes_restart_in_child();
        work_restart_in_child();
    } else {
        session_stop(); /* or the child would write into its parent's profile */
    }
    system_restore_signals(host_mask);
}

static void warn_of_blind_spots(const char *unwinder_error)
{
    const struct module *allocator = module_at((uintptr_t)host.earlier_malloc);
    if (allocator) {
        profile_notice(NOTICE_GENERAL,
                       "heap blocks were not seen: the malloc of %s comes before redspy's",
                       allocator->path);
        log_warn("heap blocks cannot be seen: the malloc of %s comes before redspy's; %s",
                 allocator->path,
                 allocator->executable ? "link the allocator as a shared library, or leave it out"
                                       : "put libredspy.so first in LD_PRELOAD or the link order");
    }
    if (unwinder_error) {
        profile_notice(NOTICE_GENERAL, "calling contexts have one frame only: %s", unwinder_error);
        log_warn("calling contexts will have one frame only: %s", unwinder_error);
    }
}

static void look_for_api_calls(const struct module *module, void *unused)
{
    (void)unused;
    if (module->ours || module_holds(module, (uintptr_t)host.__libc_start_main))
        return;
    bool analyses_arrays = dynamic_mentions(module, "redspy_analyze_") ||
                           dynamic_mentions(module, "redspy_macro_") ||
                           dynamic_mentions(module, "Analyze_this_array");
    if (analyses_arrays)
        context_keep_recursion();
    if (analyses_arrays || dynamic_mentions(module, "redspy_"))
        samples_take_first(SMALL_BLOCKS_WITH_CONTEXT);
}

static void set_up(void *argument)
{
    struct launch *launch = argument;
    log_start();
    host_add_our_pages();
    if (!heap_start()) {
        log_warn("out of memory at start-up; nothing will be recorded");
        return;
    }
    settings_read(launch->environment);
    profile_start(launch->argument_count, launch->arguments);
    modules_start(launch->is_first);
    const char *unwinder_error = unwind_rules_start();
    python_start();
    publish_start(false);
    if (settings.main_pid == system_process_id()) {
        profile_create();
        warn_of_blind_spots(unwinder_error);
    }
    modules_each(look_for_api_calls, NULL);
    summary_prepare(launch->environment);
    examine_prepare(launch->environment);
    launch->in_session();
    while (dlerror()) /* a failed look-up of ours is not for the host to find */
        continue;

    /* Registered before all others, ours run last before a fork and first after it. */
    pthread_atfork(session_before_fork, after_fork_in_parent, after_fork_in_child);
    finish_prepare();
    launch->succeeded = true;
}

void start_library(int argument_count, char **arguments, char **environment,
                   void (*in_session)(void))
{
    start_resolve_host();
    bool is_first = !environ && environment; /* dlopen passes environ, which may be cleared */
    if (!environ)
        environ = environment; /* libc is about to do the same */
    if (!host.tracked || environment_says_run_is_off()) {
        session_stop();
        state = IDLE;
        return;
    }
    ledger_start();
    enum ledger_account previous = ledger_switch(LEDGER_SETUP);
    thread_become_main();
    context_start();
    machine_start();
    session_start();
    struct launch launch = {argument_count, arguments, environment, in_session, is_first, false};
    session_run(LEDGER_SETUP, set_up, &launch);
    if (launch.succeeded) {
        probes_start(); /* now, so that libraries' constructors are probed too */
        work_start();
    } else {
        session_stop();
    }
    state = launch.succeeded ? STARTED : IDLE;
    ledger_switch(previous);
}

void start_program(void)
{
    if (!host.tracked)
        checker_explain();
    if (state != STARTED)
        return;
    int host_errno = errno;
    enum ledger_account previous = ledger_switch(LEDGER_SETUP);
    environment_announce_run();
    scan_start();
    ledger_switch(previous);
    errno = host_errno;
}
