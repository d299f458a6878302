/*
 * When to look. A snapshot is taken
 *
 *   - as time passes, at intervals that grow with the run, within the budget;
 *   - before a peak is released: always if it is half as high again as any seen before, or an
 *     eighth higher and has lasted long beside the cost of a look, and otherwise while the
 *     allowance lasts, which is what short runs live on;
 *   - at the end, and when the program asks.
 *
 * Hooks decide from the figures in `pace` without a lock. A stale one only moves a snapshot.
 */
#include "scan/scan.h"

#include <errno.h>
#include <sys/resource.h>

#include "analysis/refusal.h"
#include "base/index.h"
#include "base/lock.h"
#include "base/memory.h"
#include "base/proc.h"
#include "objects/blocks.h"

#include "scan/inventory.h"
#include "scan/marking.h"
#include "scan/snapshot.h"
#include "scan/ticker.h"
#include "state/session.h"
#include "state/settings.h"

enum {
    BUDGET_PERCENT = 3,
    ALLOWANCE_BYTES = 48 << 20,
    LEAST_CHARGE_BYTES = 1 << 20, /* against the allowance, for any look */
    BYTES_PER_NS = 3,             /* to foresee a look's cost */
    SHORTEST_INTERVAL_NS = 25000000,
    INTERVALS_PER_RUN = 6,  /* an interval is at least this part of the time so far */
    HELPER_INTERVALS = 256, /* likewise, with a helper thread */
    LEAST_PEAK_BYTES = 256 << 10,
    LEAST_LOOK_BYTES = 64 << 10,
    PLATEAU_LOOKS = 4, /* a peak has lasted long if this many looks would have taken no longer */
    FREE_TURNS = 2,
    TURN_BITS = 10,
    LABEL_BYTES = 256,
};

static struct lock lock; /* one look at a time */
static _Atomic enum lineage lineage;
static _Atomic uint32_t peak_lookers;
static _Atomic bool started, finished;
static __thread uint64_t resized_bytes; /* of the block that this thread is resizing */

/* Bytes in recorded blocks, with samples scaled up. */
static _Alignas(64) _Atomic int64_t live_bytes, high_bytes;

static _Alignas(64) struct pace {
    _Atomic uint64_t due_ns, spent_ns, snapshots;
    _Atomic int64_t allowance_bytes;
    _Atomic int64_t largest_live_bytes; /* at any snapshot */
    _Atomic int64_t summit_bytes;       /* the most ever live, to within a 32nd */
    _Atomic uint64_t summit_ns;
    _Atomic int64_t new_bytes;               /* allocated since the last */
    _Atomic uint64_t peak_rss_bytes, faults; /* as of the last */
    _Atomic uint64_t rss_bytes;
    _Atomic uint64_t calm_until_ns; /* the frees that follow a peak's snapshot need no other look */
    _Atomic uint32_t peak_turns[1 << TURN_BITS], free_turns[1 << TURN_BITS]; /* by context */
} pace;

struct pressure {
    uint64_t peak_rss_bytes, faults;
};

static struct pressure measure_pressure(void)
{
    struct rusage usage = {0};
    system_call(SYS_getrusage, RUSAGE_SELF, &usage);
    return (struct pressure){(uint64_t)usage.ru_maxrss * 1024, (uint64_t)usage.ru_minflt};
}

static bool is_looking(void)
{
    return started && !finished && profile_is_writable();
}

enum funding { UNCOUNTED, FROM_ALLOWANCE, FROM_BUDGET };

struct look {
    enum funding funding;
    struct snapshot_request request;
    block_id id; /* not 0: look only at this block */
    const struct block *block;
    uint64_t snapshots_before; /* when it was decided on */
    int error;
};

static uint64_t take_snapshot(struct look *look, uint64_t began_ns)
{
    look->request.lineage = lineage;
    int64_t counted = live_bytes;
    struct snapshot_outcome outcome = snapshot_take(&look->request);
    /* The hooks' count drifts: they are not told of what a partial munmap leaves, say. */
    if (!outcome.error)
        live_bytes += (int64_t)outcome.live_bytes - counted;
    struct pressure pressure = measure_pressure();
    uint64_t now = ledger_elapsed_ns(), interval = now / INTERVALS_PER_RUN;
    look->error = outcome.error;
    pace.due_ns = now + (interval > SHORTEST_INTERVAL_NS ? interval : SHORTEST_INTERVAL_NS);
    pace.calm_until_ns = look->request.last_serial ? now + (now - began_ns) : 0;
    pace.peak_rss_bytes = pressure.peak_rss_bytes;
    pace.faults = pressure.faults;
    pace.rss_bytes = outcome.rss_bytes;
    pace.new_bytes = 0;
    if (live_bytes > pace.largest_live_bytes)
        pace.largest_live_bytes = live_bytes;
    pace.snapshots++;
    return outcome.effort_bytes;
}

static void look_locked(struct look *look)
{
    uint64_t began_ns = ledger_elapsed_ns();
    uint64_t bytes = look->id ? snapshot_last_look(look->id, look->block, lineage)
                              : take_snapshot(look, began_ns);
    if (look->funding == FROM_BUDGET)
        pace.spent_ns += ledger_elapsed_ns() - began_ns;
    if (look->funding == FROM_ALLOWANCE)
        pace.allowance_bytes -= bytes > LEAST_CHARGE_BYTES ? (int64_t)bytes : LEAST_CHARGE_BYTES;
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
    if (look->snapshots_before == pace.snapshots)
        look_locked(look);
    else
        lock_release(&lock);
}

static void wait_for_look(void *unused)
{
    (void)unused;
    lock_acquire(&lock);
    lock_release(&lock);
}

static void look_unless_busy(void *look)
{
    if (lock_try(&lock))
        look_locked(look);
}

static void look_from_hook(struct look look)
{
    if (lock.state == LOCK_FREE)
        session_try(LEDGER_DETECTION, look_unless_busy, &look);
}

static bool budget_covers(uint64_t bytes, uint64_t now_ns)
{
    return pace.spent_ns + bytes / BYTES_PER_NS <= now_ns / 100 * BUDGET_PERCENT;
}

static uint64_t likely_snapshot_bytes(struct pressure pressure)
{
    uint64_t live = live_bytes > 0 ? (uint64_t)live_bytes : 0;
    return live < pressure.peak_rss_bytes ? live : pressure.peak_rss_bytes;
}

static bool look_if_due(uint64_t now_ns, uint64_t last_serial)
{
    if (now_ns < pace.due_ns)
        return false;
    pace.due_ns = now_ns + SHORTEST_INTERVAL_NS;
    if (!budget_covers(likely_snapshot_bytes(measure_pressure()), now_ns))
        return false;
    look_from_hook((struct look){FROM_BUDGET, .request = {"periodic", .last_serial = last_serial}});
    return true;
}

/* A site that frees over and over gets a turn the first few times, and then ever more rarely. */
static bool has_turn(_Atomic uint32_t turns[1 << TURN_BITS], context_id context)
{
    uint32_t count = ++turns[index_home(context, TURN_BITS)];
    return count <= FREE_TURNS || (!(count & (count - 1)) && __builtin_ctz(count) % 2 == 0);
}

static bool look_at_peak(int64_t high, const struct block *block, uint64_t now_ns)
{
    struct look look = {FROM_ALLOWANCE, .request = {"peak", .last_serial = block->serial},
                        .snapshots_before = pace.snapshots};
    struct pressure pressure = measure_pressure();
    uint64_t bytes = likely_snapshot_bytes(pressure);
    bool lasted = pace.summit_ns + PLATEAU_LOOKS * bytes / BYTES_PER_NS <= now_ns;
    unsigned eighths = lasted ? 9 : 12;
    bool record = (live_bytes > pace.largest_live_bytes / 8 * eighths && pace.new_bytes) ||
                  pressure.peak_rss_bytes > pace.peak_rss_bytes / 8 * eighths;
    bool changed =
        pace.new_bytes >= high / 4 || (pressure.faults - pace.faults) * PAGE_BYTES >= bytes / 4;
    changed &= high >= (int64_t)pace.rss_bytes / 8;
    if (!record && !(changed && (int64_t)bytes <= pace.allowance_bytes &&
                     has_turn(pace.peak_turns, block->context)))
        return false;
    peak_lookers++;
    session_try(LEDGER_DETECTION, look_unless_taken, &look);
    peak_lookers--;
    return true;
}

/* A block last seen zero or constant may have been filled since, so it is always looked at. */
static void look_at_free(block_id id, const struct block *block, uint64_t now_ns)
{
    struct look look = {UNCOUNTED, .id = id, .block = block};
    if (block->bytes < LEAST_LOOK_BYTES || block->bytes < pace.rss_bytes / 256)
        return;
    if (!block->notes[BLOCK_LOOK_NOTE]) {
        look.funding = (int64_t)block->bytes <= pace.allowance_bytes ? FROM_ALLOWANCE : FROM_BUDGET;
        if ((now_ns < pace.calm_until_ns && pace.new_bytes < LEAST_LOOK_BYTES) ||
            (look.funding == FROM_BUDGET && !budget_covers(block->bytes, now_ns)) ||
            !has_turn(pace.free_turns, block->context))
            return;
    }
    look_from_hook(look);
}

void scan_after_allocation(block_id id, const struct block *block)
{
    int64_t weight = (int64_t)block_weight(block);
    int64_t live = atomic_fetch_add_explicit(&live_bytes, weight, memory_order_relaxed) + weight;
    if (live > high_bytes)
        atomic_store_explicit(&high_bytes, live, memory_order_relaxed);
    if (pace.new_bytes < live)
        pace.new_bytes += weight;
    uint64_t now_ns = ledger_elapsed_ns(), kept_bytes = 0;
    if (live > pace.summit_bytes + pace.summit_bytes / 32) {
        pace.summit_bytes = live;
        pace.summit_ns = now_ns;
    }
    if (block->origin == BLOCK_RESIZED)
        kept_bytes = resized_bytes > BLOCK_LARGE_BYTES ? resized_bytes : BLOCK_LARGE_BYTES;
    resized_bytes = 0;
    marking_mark(id, block, kept_bytes, now_ns);
    if (is_looking())
        look_if_due(now_ns, 0);
}

void scan_before_release(block_id id, const struct block *block, bool resizing)
{
    int64_t weight = (int64_t)block_weight(block), high = high_bytes, rest = live_bytes - weight;
    resized_bytes = resizing ? block->bytes : 0;
    if (!resizing && is_looking()) {
        /* Or another thread's snapshot of the peak would miss this block. */
        if (peak_lookers && block->bytes >= BLOCK_LARGE_BYTES)
            session_try(LEDGER_DETECTION, wait_for_look, NULL);
        uint64_t now_ns = ledger_elapsed_ns();
        bool falling =
            high >= LEAST_PEAK_BYTES &&
            (rest < high - high / 16 || (block->bytes >= LEAST_LOOK_BYTES && weight >= high / 100));
        if (falling)
            high_bytes = rest;
        if (!(falling && look_at_peak(high, block, now_ns)) && !look_if_due(now_ns, block->serial))
            look_at_free(id, block, now_ns);
    }
    atomic_fetch_sub_explicit(&live_bytes, weight, memory_order_relaxed);
}

static void tick(void)
{
    static uint64_t last_ns;
    uint64_t now_ns = ledger_elapsed_ns(), bytes = likely_snapshot_bytes(measure_pressure());
    struct look look = {(int64_t)bytes <= pace.allowance_bytes ? FROM_ALLOWANCE : FROM_BUDGET,
                        .request = {"periodic"}};
    if (!is_looking() || now_ns - last_ns < now_ns / HELPER_INTERVALS ||
        (look.funding == FROM_BUDGET && !budget_covers(bytes, now_ns)))
        return;
    last_ns = now_ns;
    session_run(LEDGER_DETECTION, look_unless_busy, &look);
}

/* While the host has no second thread to notice; see base/descriptor.h. */
static void open_files_early(void *unused)
{
    (void)unused;
    proc_keep_open(PROC_STATUS);
    proc_keep_open(PROC_PAGEMAP);
    inventory_prepare();
}

static void begin_looking(void)
{
    if (profile_exists() || settings.every_seconds > 0)
        session_run(LEDGER_SETUP, open_files_early, NULL);
    struct pressure pressure = measure_pressure();
    bool forked = lineage == LINEAGE_CHILD;
    pace = (struct pace){.due_ns = SHORTEST_INTERVAL_NS,
                         .allowance_bytes = ALLOWANCE_BYTES,
                         .largest_live_bytes = forked ? live_bytes : 0,
                         .new_bytes = forked ? 0 : live_bytes,
                         .peak_rss_bytes = pressure.peak_rss_bytes,
                         .faults = pressure.faults};
    started = true;
    finished = false;
}

void scan_start(void)
{
    if (!settings.scan)
        return;
    begin_looking();
    if (settings.every_seconds > 0)
        ticker_start((uint64_t)(settings.every_seconds * 1e9), tick);
}

void scan_note_fork(void)
{
    if (lineage == LINEAGE_ALONE)
        lineage = LINEAGE_PARENT;
}

void scan_restart_in_child(void)
{
    peak_lookers = 0;
    lineage = LINEAGE_CHILD;
    if (settings.scan)
        begin_looking();
}

void scan_finish(enum ending ending)
{
    static const char *const labels[] = {"exit", "exec", "signal"};
    /* Most children touch next to nothing before they exec or exit. */
    bool idle = !pace.rss_bytes && pace.new_bytes < SNAPSHOT_WEIGHTY_BYTES &&
                (measure_pressure().faults - pace.faults) * PAGE_BYTES < SNAPSHOT_WEIGHTY_BYTES;
    if (profile_is_writable() && (profile_exists() || !idle))
        look_in_turn(&(struct look){UNCOUNTED, .request = {labels[ending]}});
    /* What destructors free has just been seen. */
    finished = ending != ENDING_EXEC;
}

void scan_resume(void)
{
    finished = false;
}

struct demand {
    const struct machine_frame *caller;
    const char *label;
    int status;
};

static void serve(void *argument)
{
    struct demand *demand = argument;
    char label[LABEL_BYTES] = "snapshot";
    if (demand->label && !memory_read_text(label, (uintptr_t)demand->label, sizeof label)) {
        demand->status = refusal_explain(demand->caller, EFAULT, "redspy_snapshot", NULL,
                                         "the label at %p is not readable", demand->label);
        return;
    }
    struct look look = {UNCOUNTED, .request = {label, .demanded = true}};
    look_in_turn(&look);
    demand->status = look.error;
}

int scan_snapshot(const struct machine_frame *caller, const char *label)
{
    struct demand demand = {caller, label, 0};
    if (!session_run(LEDGER_DETECTION, serve, &demand))
        return session_is_possible() ? -ENOMEM : -EAGAIN;
    return demand.status;
}
