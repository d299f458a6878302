#include "analysis/registers.h"

#include <stdio.h>

#include "analysis/machine.h"
#include "analysis/machine_image.h"
#include "base/index.h"
#include "base/lock.h"
#include "profile/profile.h"
#include "state/health.h"
#include "state/session.h"
#include "state/thread.h"

/*
 * A write costs more than a whole call may. So a context's first calls are written as they happen,
 * and later ones when the last write is old. Each record replaces the one before.
 */
enum { CALLS_WRITTEN_SINGLY = 100, WRITE_PERIOD_NS = 100 * 1000 * 1000 };

enum { RSP = 4, RBP = 5 };

struct figures {
    uint64_t calls, repeats[REGISTER_CLASSES];
    struct register_partition always_equal;
};

struct tally {
    uint32_t thread;
    context_id context;
    /* Only the owning thread counts. It fills the spare copy and then turns, so needs no lock. */
    struct figures copies[2];
    _Atomic uint64_t turns;
    _Atomic uint64_t written_ns;
    uint64_t written_calls;
    struct tally *next;
};

static struct lock lock;
static struct index tallies_by_key;
static struct tally *tallies;
static _Atomic bool flushed;

static uint64_t key_of(uint32_t thread, context_id context)
{
    return ((uint64_t)thread + 1) << 32 | context;
}

static struct figures read_figures(const struct tally *tally)
{
    for (;;) {
        uint64_t turns = tally->turns;
        struct figures figures = tally->copies[turns % 2];
        atomic_signal_fence(memory_order_acquire); /* x86 keeps loads in order by itself */
        if (turns == tally->turns)
            return figures;
    }
}

static void describe_register(struct record *record, enum register_class class, unsigned number)
{
    static const char *const named[] = {"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi"};
    const char *prefix = class == REGISTERS_GENERAL                 ? "r"
                         : class == REGISTERS_X87                   ? "st"
                         : machine_register_layout.ymm_upper_offset ? "ymm"
                                                                    : "xmm";
    char name[16];
    snprintf(name, sizeof name, "%s%u", prefix, number);
    record_text(record, NULL,
                class == REGISTERS_GENERAL && number < LENGTH_OF(named) ? named[number] : name);
}

static void describe_sets(struct record *record, enum register_class class, const uint8_t *leaders)
{
    for (unsigned leader = 0; leader < registers_in_class(class); leader++) {
        bool opened = false;
        for (unsigned i = leader + 1; i < registers_in_class(class); i++) {
            if (leaders[i] != leader)
                continue;
            if (!opened) {
                record_open_array(record, NULL);
                describe_register(record, class, leader);
                opened = true;
            }
            describe_register(record, class, i);
        }
        if (opened)
            record_close_array(record);
    }
}

/* With the lock held, so that a later count never comes before an earlier one in the file. */
static void write_tally(struct tally *tally)
{
    static const char *const class_names[REGISTER_CLASSES] = {"general", "x87", "simd"};
    struct figures figures = read_figures(tally);
    if (figures.calls == tally->written_calls)
        return;
    struct record record;
    record_begin(&record, "registers");
    record_count(&record, "thread", tally->thread);
    context_describe(&record, tally->context);
    record_count(&record, "calls", figures.calls);
    for (enum register_class class = 0; class < REGISTER_CLASSES; class ++)
        record_count(&record, class_names[class], figures.repeats[class]);
    record_count(&record, "simd_bytes", machine_register_layout.ymm_upper_offset ? 32 : 16);
    record_open_array(&record, "equal");
    for (enum register_class class = 0; class < REGISTER_CLASSES; class ++)
        describe_sets(&record, class, figures.always_equal.leader[class]);
    record_close_array(&record);
    record_commit(&record);
    profile_note_news();
    tally->written_calls = figures.calls;
    tally->written_ns = ledger_elapsed_ns();
}

static void write_one(void *tally)
{
    lock_acquire(&lock);
    write_tally(tally);
    lock_release(&lock);
}

void registers_flush(void)
{
    if (machine_image_was_refused())
        health_report_loss("out of memory for saving registers");
    flushed = true;
    lock_acquire(&lock);
    for (struct tally *tally = tallies; tally; tally = tally->next)
        write_tally(tally);
    lock_release(&lock);
}

void registers_resume(void)
{
    flushed = false;
}

void registers_restart_in_child(void)
{
    for (struct tally *tally = tallies; tally; tally = tally->next) {
        tally->copies[0] = tally->copies[1] = (struct figures){0};
        tally->written_calls = 0;
    }
    registers_resume();
}

struct tally_request {
    context_id context;
    struct tally *tally;
};

static void intern_tally(void *argument)
{
    struct tally_request *request = argument;
    uint64_t key = key_of(thread_number(), request->context);
    lock_acquire(&lock);
    struct tally *tally = (struct tally *)index_find(&tallies_by_key, key);
    if (!tally && (tally = heap_allocate(HEAP_CONTEXTS, sizeof *tally))) {
        *tally = (struct tally){thread_number(), request->context, .next = tallies};
        tallies = tally;
        index_store(&tallies_by_key, HEAP_CONTEXTS, key, (uintptr_t)tally);
    }
    if (index_find(&tallies_by_key, key))
        request->tally = tally;
    lock_release(&lock);
}

static NOINLINE uint64_t count_call(struct tally *tally, const uint64_t *general,
                                    const uint8_t *image)
{
    struct register_partition equal;
    registers_compare(general, image, &machine_register_layout, &equal);

    /* All zeros is the partition with every register together, which any other refines. */
    uint64_t turns = tally->turns;
    struct figures *figures = &tally->copies[(turns + 1) % 2];
    *figures = tally->copies[turns % 2];
    figures->calls++;
    for (enum register_class class = 0; class < REGISTER_CLASSES; class ++)
        figures->repeats[class] += registers_count_repeats(&equal, class);
    registers_refine(&figures->always_equal, &equal);
    atomic_store_explicit(&tally->turns, turns + 1, memory_order_release);
    return figures->calls;
}

void registers_analyze(const uint64_t *general, const uint8_t *image, uintptr_t ip)
{
    if (session_is_stopped())
        return;
    enum ledger_account previous = ledger_switch(LEDGER_DETECTION);
    context_id context = context_capture(&(struct machine_frame){ip, general[RSP], general[RBP]});
    struct tally_request request = {
        context, (struct tally *)index_find(&tallies_by_key, key_of(thread_number(), context))};
    if (unlikely(!request.tally))
        session_run(LEDGER_DETECTION, intern_tally, &request);

    struct tally *tally = request.tally;
    if (unlikely(!tally)) {
        if (session_is_possible())
            health_report_loss("out of memory for register counts");
    } else if (count_call(tally, general, image) <= CALLS_WRITTEN_SINGLY || flushed ||
               ledger_elapsed_ns() - tally->written_ns >= WRITE_PERIOD_NS) {
        session_run(LEDGER_CHANNEL, write_one, tally);
    }
    ledger_switch(previous);
}
