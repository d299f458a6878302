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

struct counter {
    uint32_t thread;
    context_id context;
    /* Only the owning thread counts. It fills the spare copy and then turns, so needs no lock. */
    struct figures copies[2];
    _Atomic uint64_t turns;
    _Atomic uint64_t written_ns;
    uint64_t written_calls;
    struct counter *next;
};

static struct lock lock;
static struct index counters_by_key;
static struct counter *counters;
static _Atomic bool flushed;

static uint64_t key_of(uint32_t thread, context_id context)
{
    return ((uint64_t)thread + 1) << 32 | context;
}

static struct figures read_figures(const struct counter *counter)
{
    for (;;) {
        uint64_t turns = counter->turns;
        struct figures figures = counter->copies[turns % 2];
        atomic_signal_fence(memory_order_acquire); /* x86 keeps loads in order by itself */
        if (turns == counter->turns)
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
                class == REGISTERS_GENERAL && number < COUNT_OF(named) ? named[number] : name);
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
static void write_counter(struct counter *counter)
{
    static const char *const class_names[REGISTER_CLASSES] = {"general", "x87", "simd"};
    struct figures figures = read_figures(counter);
    if (figures.calls == counter->written_calls)
        return;
    struct record record;
    record_begin(&record, "registers");
    record_count(&record, "thread", counter->thread);
    context_describe(&record, counter->context);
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
    counter->written_calls = figures.calls;
    counter->written_ns = ledger_elapsed_ns();
}

static void write_one(void *counter)
{
    lock_acquire(&lock);
    write_counter(counter);
    lock_release(&lock);
}

void registers_flush(void)
{
    if (machine_image_was_refused())
        health_report_loss("out of memory for saving registers");
    flushed = true;
    lock_acquire(&lock);
    for (struct counter *counter = counters; counter; counter = counter->next)
        write_counter(counter);
    lock_release(&lock);
}

void registers_resume(void)
{
    flushed = false;
}

void registers_restart_in_child(void)
{
    for (struct counter *counter = counters; counter; counter = counter->next) {
        counter->copies[0] = counter->copies[1] = (struct figures){0};
        counter->written_calls = 0;
    }
    registers_resume();
}

struct counter_request {
    context_id context;
    struct counter *counter;
};

static void intern_counter(void *argument)
{
    struct counter_request *request = argument;
    uint64_t key = key_of(thread_number(), request->context);
    lock_acquire(&lock);
    struct counter *counter = (struct counter *)index_find(&counters_by_key, key);
    if (!counter && (counter = heap_allocate(HEAP_CONTEXTS, sizeof *counter))) {
        *counter = (struct counter){thread_number(), request->context, .next = counters};
        counters = counter;
        index_store(&counters_by_key, HEAP_CONTEXTS, key, (uintptr_t)counter);
    }
    if (index_find(&counters_by_key, key))
        request->counter = counter;
    lock_release(&lock);
}

static NOINLINE uint64_t count_call(struct counter *counter, const uint64_t *general,
                                    const uint8_t *image)
{
    struct register_partition equal;
    registers_compare(general, image, &machine_register_layout, &equal);

    /* All zeros is the partition with every register together, which any other refines. */
    uint64_t turns = counter->turns;
    struct figures *figures = &counter->copies[(turns + 1) % 2];
    *figures = counter->copies[turns % 2];
    figures->calls++;
    for (enum register_class class = 0; class < REGISTER_CLASSES; class ++)
        figures->repeats[class] += registers_count_repeats(&equal, class);
    registers_refine(&figures->always_equal, &equal);
    atomic_store_explicit(&counter->turns, turns + 1, memory_order_release);
    return figures->calls;
}

void registers_analyze(const uint64_t *general, const uint8_t *image, uintptr_t ip)
{
    if (session_is_stopped())
        return;
    enum ledger_account previous = ledger_switch(LEDGER_DETECTION);
    context_id context = context_capture(&(struct machine_frame){ip, general[RSP], general[RBP]});
    struct counter_request request = {
        context, (struct counter *)index_find(&counters_by_key, key_of(thread_number(), context))};
    if (unlikely(!request.counter))
        session_run(LEDGER_DETECTION, intern_counter, &request);

    struct counter *counter = request.counter;
    if (unlikely(!counter)) {
        if (session_is_possible())
            health_report_loss("out of memory for register counts");
    } else if (count_call(counter, general, image) <= CALLS_WRITTEN_SINGLY || flushed ||
               ledger_elapsed_ns() - counter->written_ns >= WRITE_PERIOD_NS) {
        session_run(LEDGER_CHANNEL, write_one, counter);
    }
    ledger_switch(previous);
}
