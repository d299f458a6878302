/*
 * Tells pacing.h of what the hooks see, and has look.h carry out what it decides. Hooks read `pace`
 * without the lock: a stale figure only moves a look.
 */
#include "scan/scan.h"

#include <string.h>

#include "base/lock.h"
#include "base/proc.h"
#include "base/usage.h"
#include "context/python.h"
#include "scan/choice.h"
#include "scan/examine.h"
#include "scan/idle.h"
#include "scan/look.h"
#include "scan/marking.h"
#include "scan/publish.h"
#include "scan/statements.h"
#include "scan/ticker.h"
#include "scan/turns.h"
#include "state/session.h"
#include "state/settings.h"

static struct lock lock; /* one look at a time */
static struct pace pace;
static _Atomic uint32_t peak_lookers;
static _Atomic bool started, finished;
static __thread uint64_t resized_bytes; /* of the block that this thread is resizing */
static __thread struct {
    context_id context;
    uint64_t bytes;
} newest; /* the block that this thread has just allocated, until it frees one */

/*
 * Bytes in recorded blocks, with samples scaled up; and how many could be watched for being idle.
 */
static _Alignas(64) _Atomic int64_t live_bytes, high_bytes, new_bytes, vast_blocks;

static _Alignas(64) struct {
    _Atomic uint64_t due_ns, snapshots;
    _Atomic uint64_t read_serial;   /* the last before the last snapshot that read */
    _Atomic uint64_t calm_until_ns; /* the frees that follow a peak's snapshot need no other look */
    _Atomic uint64_t top_bytes;     /* live, at the highest point that has been fallen from */
    uint64_t first_faults;
    struct turns fall_turns, free_turns;
} progress;

static uint64_t at_least_zero(int64_t bytes)
{
    return bytes > 0 ? (uint64_t)bytes : 0;
}

/* For a flood of lesser blocks, the kernel is asked once in each tick of the rough clock. */
static struct moment moment_at(uint64_t now_ns, const struct block *block)
{
    static _Atomic uint64_t asked_ns, peak_bytes;
    if (!block || block->bytes >= LOOK_WEIGHTY_BYTES || now_ns != asked_ns || pace.deep) {
        peak_bytes = (uint64_t)usage_ask_kernel().ru_maxrss * 1024;
        asked_ns = now_ns;
    }
    return (struct moment){
        now_ns, {at_least_zero(live_bytes), peak_bytes}, .new_bytes = at_least_zero(new_bytes)};
}

static bool was_just_read(const struct block *block, uint64_t now_ns)
{
    return now_ns < progress.calm_until_ns &&
           block_last_look(block).snapshot == (uint8_t)progress.snapshots;
}

static bool is_looking(void)
{
    return started && !finished && profile_is_writable();
}

/* ---- Looks, under the lock */

struct look {
    enum funding funding;
    struct look_request request;
    block_id id; /* not 0: look only at the block that is freed */
    bool resizing;
    uint64_t snapshots_before; /* when it was decided on */
    int error;
};

static uint64_t take_snapshot(struct look *look, uint64_t began_ns)
{
    enum scope scope = look->request.scope;
    int64_t counted = live_bytes;
    if (scope != SCOPE_LIST) {
        progress.read_serial = blocks_last_serial();
        new_bytes = 0;
    }
    look->request.number = (uint8_t)(progress.snapshots + 1);
    struct look_outcome outcome = look_at_all(&look->request, &pace);
    look->error = outcome.error;
    if (outcome.examined_bytes)
        pacing_note_examination(&pace, outcome.examined_bytes);
    /* The hooks' count drifts: they are not told of what a partial munmap leaves, say. */
    if (!outcome.error)
        live_bytes += (int64_t)outcome.live_bytes - counted;

    struct moment moment = moment_at(ledger_elapsed_ns(), NULL);
    pacing_note_snapshot(&pace, scope, moment.height, moment.now_ns, outcome.listing_bytes);
    if (scope != SCOPE_LIST || look->funding == FUNDING_BUDGET)
        progress.due_ns = pacing_next_due_ns(moment.now_ns, true);
    uint64_t rested_ns = moment.now_ns + pacing_rest_ns(&pace, moment.now_ns - began_ns);
    if (look->request.occasion == OCCASION_DUE && rested_ns > progress.due_ns)
        progress.due_ns = rested_ns;
    if (scope != SCOPE_LIST) {
        progress.calm_until_ns =
            look->request.freed ? moment.now_ns + (moment.now_ns - began_ns) : 0;
        progress.snapshots++;
    }
    return outcome.listing_bytes + outcome.reading_bytes;
}

/* Even a listing stalls a server. It is for types, or periodically for blocks that could be idle.
 */
static bool is_needless(const struct look_request *request, uint64_t now_ns)
{
    if (request->scope == SCOPE_LIST && request->occasion == OCCASION_FALL)
        return python_module || !examine_can_help();
    return request->occasion == OCCASION_DUE && request->scope == SCOPE_LIST && vast_blocks <= 0 &&
           !(pacing_examination_effort(&pace, OCCASION_DUE, at_least_zero(live_bytes),
                                       pace.listed.peak_rss_bytes, now_ns) &&
             examine_can_help());
}

static void look_locked(struct look *look)
{
    uint64_t began_ns = ledger_elapsed_ns();
    if (look->request.occasion == OCCASION_FALL)
        pacing_note_fall(&pace, moment_at(began_ns, NULL).height);
    if (is_needless(&look->request, began_ns)) {
        if (look->request.occasion == OCCASION_DUE)
            progress.due_ns = pacing_next_due_ns(began_ns, true);
        lock_release(&lock);
        return;
    }
    const struct block *freed = look->request.freed;
    bool just_now = freed && was_just_read(freed, began_ns);
    uint64_t bytes =
        look->id ? look_at_block(look->id, freed, just_now) : take_snapshot(look, began_ns);
    if (bytes)
        pacing_charge(&pace, look->funding, ledger_elapsed_ns() - began_ns, bytes);
    lock_release(&lock);
}

static void look_in_turn(void *look)
{
    lock_acquire(&lock);
    look_locked(look);
}

/* Threads that end a phase together all decide on a snapshot, and one of them takes it. */
static void look_unless_taken(void *argument)
{
    struct look *look = argument;
    lock_acquire(&lock);
    if (look->snapshots_before == progress.snapshots)
        look_locked(look);
    else
        lock_release(&lock);
}

static void look_at_passing(void *argument)
{
    struct look *look = argument;
    look->funding = FUNDING_FREE;
    lock_acquire(&lock);
    if (statements_pass_over(look->request.freed, &pace))
        lock_release(&lock);
    else
        look_locked(look);
}

static void look_unless_busy(void *look)
{
    if (lock_try(&lock))
        look_locked(look);
}

static void wait_for_look(void *unused)
{
    (void)unused;
    lock_acquire(&lock);
    lock_release(&lock);
}

static void conclude_watch(void *argument)
{
    const struct look *look = argument;
    lock_acquire(&lock);
    look_for_idle(look->request.freed, look->resizing);
    lock_release(&lock);
}

/* ---- From the hooks */

static bool look_from_hook(struct decision decision, struct look look)
{
    look.funding = decision.funding;
    look.request.scope = decision.scope;
    if (look.funding && lock.state == LOCK_FREE)
        session_try(LEDGER_DETECTION, look_unless_busy, &look);
    return look.funding;
}

static bool look_if_due(uint64_t now_ns, const struct block *freed)
{
    if (now_ns < progress.due_ns)
        return false;
    progress.due_ns = pacing_next_due_ns(now_ns, false);
    struct moment moment = moment_at(now_ns, NULL);
    return look_from_hook(pacing_when_due(&pace, &moment),
                          (struct look){.request = {"periodic", .watches = true, .freed = freed,
                                                    .occasion = OCCASION_DUE}});
}

static void look_between_statements(const char *label)
{
    look_from_hook(
        (struct decision){SCOPE_LIST, FUNDING_FREE},
        (struct look){.request = {label, .watches = true, .occasion = OCCASION_STATEMENT}});
}

static bool look_at_fall(uint64_t now_ns, const struct block *freed, uint64_t rest_bytes)
{
    if (statements_is_of_import(freed) && !pace.deep)
        return false;
    bool regrows = newest.context == freed->context && newest.bytes > freed->bytes;
    enum occasion occasion =
        regrows         ? OCCASION_MOVING
        : python_module ? OCCASION_FALL /* scan/statements.h rations its examinations */
                        : pacing_occasion_of_fall(&pace, progress.top_bytes, rest_bytes, freed);
    struct look look = {.request = {"peak", .freed = freed, .occasion = occasion},
                        .snapshots_before = progress.snapshots};
    struct moment moment = moment_at(now_ns, freed);
    moment.turn = turns_take(&progress.fall_turns, freed->context, freed->bytes);
    moment.has_just_read = was_just_read(freed, now_ns);
    struct decision decision = pacing_at_fall(&pace, &moment, freed, occasion);
    if (!decision.funding && pacing_lists_for_examination(&pace, occasion, &moment))
        decision = (struct decision){SCOPE_LIST, FUNDING_FREE};
    look.funding = decision.funding;
    look.request.scope = decision.scope;
    if (look.funding) {
        peak_lookers++;
        session_try(LEDGER_DETECTION, look_unless_taken, &look);
        peak_lookers--;
    }
    return look.funding;
}

static void look_at_free(uint64_t now_ns, block_id id, const struct block *freed)
{
    if ((statements_leave_block_to_command(freed) || statements_is_of_import(freed)) && !pace.deep)
        return;
    /* Blocks that were read before take their turns apart from those that never were. */
    uint64_t site = (uint64_t)freed->context << 1 | block_last_look(freed).promising;
    struct moment moment = {.now_ns = now_ns,
                            .turn = turns_take(&progress.free_turns, site, freed->bytes)};
    struct look look = {pacing_at_free(&pace, &moment, freed), {.freed = freed}, .id = id};
    if (statements_is_passing(freed, moment.turn, &pace))
        session_try(LEDGER_DETECTION, look_at_passing, &look);
    else if (look.funding)
        session_try(LEDGER_DETECTION,
                    look.funding == FUNDING_FREE ? look_in_turn : look_unless_busy, &look);
}

static void count_block(const struct block *block, int64_t sign)
{
    int64_t weight = sign * (int64_t)block_weight(block);
    int64_t live = atomic_fetch_add_explicit(&live_bytes, weight, memory_order_relaxed) + weight;
    if (live > high_bytes)
        atomic_store_explicit(&high_bytes, live, memory_order_relaxed);
    if (block->serial > progress.read_serial)
        atomic_fetch_add_explicit(&new_bytes, weight, memory_order_relaxed);
    if (block->bytes >= IDLE_LEAST_BYTES)
        vast_blocks += sign;
}

void scan_after_allocation(block_id id, const struct block *block)
{
    bool has_others = vast_blocks > 0;
    count_block(block, 1);
    newest.context = block->context;
    newest.bytes = block->bytes;
    uint64_t now_ns = ledger_roughly_elapsed_ns(), kept_bytes = 0;
    if (block->origin == BLOCK_RESIZED)
        kept_bytes = resized_bytes > BLOCK_LARGE_BYTES ? resized_bytes : BLOCK_LARGE_BYTES;
    resized_bytes = 0;
    marking_mark(id, block, kept_bytes, now_ns);

    uint64_t live = at_least_zero(live_bytes);
    if (statements_after_allocation(block, &pace, live, now_ns) && is_looking())
        look_between_statements("statement");
    if (!is_looking() || look_if_due(now_ns, NULL) || !pacing_has_grown(&pace, live))
        return;
    if (!has_others) { /* there is nothing to watch yet */
        pace.grown.live_bytes = live;
        return;
    }
    struct moment moment = moment_at(now_ns, block);
    look_from_hook(pacing_at_growth(&pace, &moment, block->bytes),
                   (struct look){.request = {"growth", .watches = true}});
}

static void look_before_free(block_id id, const struct block *block)
{
    uint64_t now_ns = ledger_roughly_elapsed_ns(), high = at_least_zero(high_bytes);
    int64_t rest = live_bytes - (int64_t)block_weight(block);
    bool falls = pacing_is_fall(high, at_least_zero(rest), block);
    if (falls) {
        high_bytes = rest;
        progress.top_bytes = high > progress.top_bytes ? high : progress.top_bytes;
    }
    if (!falls || !look_at_fall(now_ns, block, at_least_zero(rest)))
        look_if_due(now_ns, block);
    /* A snapshot may have read it meanwhile, this thread's or another's. */
    struct block latest;
    if (blocks_read(id, &latest) && latest.serial == block->serial)
        look_at_free(now_ns, id, &latest);
}

void scan_before_release(block_id id, const struct block *block, bool resizing)
{
    resized_bytes = resizing ? block->bytes : 0;
    if (statements_before_release(block) && is_looking())
        look_between_statements("script-end");
    /* Or another thread's snapshot of the peak would miss it, or give advice on its addresses. */
    if (lock.state != LOCK_FREE && (block->bytes >= IDLE_LEAST_BYTES || peak_lookers))
        session_try(LEDGER_DETECTION, wait_for_look, NULL);
    if (block_last_look(block).watched)
        session_try(LEDGER_DETECTION, conclude_watch,
                    &(struct look){.request.freed = block, .resizing = resizing});
    if (!resizing && is_looking())
        look_before_free(id, block);
    count_block(block, -1);
    newest.bytes = 0;
}

/* ---- From elsewhere */

static void tell_of_throttling(void *unused)
{
    (void)unused;
    static uint32_t told_in;
    if (told_in != profile_edition() && profile_exists()) {
        profile_notice(NOTICE_PACING,
                       "snapshots came less often than every %g s, to keep the scan cheap; --deep "
                       "lifts that limit",
                       settings.every_seconds);
        told_in = profile_edition();
    }
}

static void tick(void)
{
    static uint64_t last_ns;
    if (!is_looking())
        return;
    struct moment moment = moment_at(ledger_elapsed_ns(), NULL);
    struct decision decision = pacing_at_tick(&pace, &moment, last_ns);
    struct look look = {decision.funding, .request = {"periodic", decision.scope, .watches = true}};
    last_ns = look.funding ? moment.now_ns : last_ns;
    session_run(LEDGER_DETECTION, look.funding ? look_unless_busy : tell_of_throttling, &look);
}

void scan_prepare(void)
{
    lock_acquire(&lock);
    publish_statics(usage_measure().rss_bytes);
    usage_discount();
    lock_release(&lock);
}

/* Files are opened while the host has no second thread to notice; see base/descriptor.h. */
static void open_files_early(void *unused)
{
    (void)unused;
    static const enum proc_file files[] = {PROC_STATUS, PROC_PAGEMAP, PROC_MAPS, PROC_SMAPS,
                                           PROC_CLEAR_REFS};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        proc_keep_open(files[i]);
    scan_prepare();
}

static void begin_looking(bool forked)
{
    if (!settings.scan)
        return;
    if (profile_exists() || settings.every_seconds > 0)
        session_run(LEDGER_SETUP, open_files_early, NULL);
    struct rusage usage = usage_ask_kernel();
    struct height height = {forked ? at_least_zero(live_bytes) : 0,
                            (uint64_t)usage.ru_maxrss * 1024};
    pace =
        (struct pace){settings.deep,  settings.budget_percent, .listed = height,
                      .read = height, .grown = height,         .is_watched = !settings.printer_pid};
    if (forked) {
        pace.examined_bytes = height.peak_rss_bytes;
        memset(&progress, 0, sizeof progress);
        progress.read_serial = blocks_last_serial();
        new_bytes = 0;
    }
    progress.due_ns = pacing_next_due_ns(0, false);
    progress.first_faults = (uint64_t)usage.ru_minflt;
    started = true;
    finished = false;
}

void scan_start(void)
{
    begin_looking(false);
    if (settings.scan && settings.every_seconds > 0)
        ticker_start((uint64_t)(settings.every_seconds * 1e9), tick);
}

void scan_note_fork(void)
{
    publish_note_fork();
    idle_note_fork();
}

void scan_restart_in_child(void)
{
    peak_lookers = 0;
    idle_note_fork();
    choice_restart_in_child();
    statements_restart_in_child();
    begin_looking(true);
}

void scan_finish(enum ending ending)
{
    static const char *const labels[] = {"exit", "exec", "signal"};
    /* Most children touch next to nothing before they exec or exit. */
    bool idle = !progress.snapshots && new_bytes < LOOK_WEIGHTY_BYTES &&
                ((uint64_t)usage_ask_kernel().ru_minflt - progress.first_faults) * PAGE_BYTES <
                    LOOK_WEIGHTY_BYTES;
    /* Its data is gone, and a daemon thread that wakes before the exit can crash in CPython. */
    bool is_over = progress.snapshots && python_has_finalized();
    if (profile_is_writable() && (profile_exists() || !idle) && !is_over)
        look_in_turn(&(struct look){
            FUNDING_FREE, .request = {labels[ending], SCOPE_ALL, .occasion = OCCASION_END}});
    /* What destructors free has just been seen. */
    finished = ending != ENDING_EXEC;
}

void scan_conclude(void)
{
    conclude_watch(&(struct look){0});
}

void scan_resume(void)
{
    finished = false;
}

int scan_take_demanded(const char *label)
{
    struct look look = {
        FUNDING_FREE, .request = {label, SCOPE_ALL, .demanded = true, .occasion = OCCASION_DEMAND}};
    look_in_turn(&look);
    return look.error;
}
