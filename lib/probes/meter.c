/* Gives each thread its meters, and adds them up. */
#include "probes/meter.h"

#include "base/heap.h"
#include "base/lock.h"
#include "probes/masks.h"
#include "state/health.h"
#include "state/thread.h"

/* A sample costs about a microsecond. */
enum { MAX_SAMPLE_INTERVAL = 65536, CACHE_LINE = 64 };

struct sheet {
    struct meter_table *table;
    const void *owner; /* the address of its thread's own_sheet */
    struct sheet *next;
};

static struct meter always_due; /* never written */
static struct meter_table no_meters;
static __thread struct meter_table *volatile shown_table = &no_meters;
static __thread struct sheet *own_sheet;

static struct lock sheets_lock;
static struct sheet *sheets;

int32_t meter_table_offset(void)
{
    uintptr_t offset = (uintptr_t)&shown_table - (uintptr_t)__builtin_thread_pointer();
    /* Or gcc loads only 32 bits of it from the GOT, which binutils 2.44 refuses. */
    __asm__("" : "+r"(offset));
    return (int32_t)offset;
}

void meter_divert(void)
{
    shown_table = &no_meters;
}

void meter_stop_diverting(void)
{
    if (own_sheet)
        shown_table = own_sheet->table;
}

static struct meter *meter_in(const struct sheet *sheet, uint32_t index)
{
    struct meter *meter =
        sheet && index < sheet->table->capacity ? sheet->table->meters[index] : NULL;
    return meter == &always_due ? NULL : meter;
}

bool meter_sample(session_work *work, void *argument)
{
    /* glibc starts some threads, such as a timer's, with every signal blocked. */
    if (!own_sheet && !this_thread.inside)
        masks_repair();
    return session_try(LEDGER_INSTRUMENTATION, work, argument);
}

/*
 * A thread whose variables lie where another's did has outlived it, and carries on its sheet.
 * glibc reuses stacks, so short-lived threads need no more sheets than run at once.
 */
static struct sheet *claim_sheet(void)
{
    for (struct sheet *sheet = sheets; sheet; sheet = sheet->next)
        if (sheet->owner == &own_sheet)
            return sheet;
    struct sheet *sheet = heap_allocate(HEAP_PROBES, sizeof *sheet);
    if (sheet) {
        *sheet = (struct sheet){&no_meters, &own_sheet, sheets};
        sheets = sheet;
    }
    return sheet;
}

/* The old table stays: this may be a signal handler that interrupted a probe. */
static bool widen(struct sheet *sheet, uint32_t index)
{
    const struct meter_table *old = sheet->table;
    if (index < old->capacity)
        return true;
    uint64_t capacity = 2 * (uint64_t)index + 16;
    struct meter_table *table =
        heap_allocate(HEAP_PROBES, sizeof *table + capacity * sizeof(void *));
    if (!table)
        return false;
    table->capacity = capacity;
    for (size_t i = 0; i < capacity; i++)
        table->meters[i] = i < old->capacity ? old->meters[i] : &always_due;
    sheet->table = table;
    return true;
}

static struct meter *add_meter(uint32_t index)
{
    if (!own_sheet)
        own_sheet = claim_sheet();
    if (!own_sheet || !widen(own_sheet, index))
        return NULL;
    shown_table = own_sheet->table;
    /* The slack keeps two threads' counters out of one cache line. */
    if (!meter_in(own_sheet, index)) {
        struct meter *meter = heap_allocate(HEAP_PROBES, sizeof *meter + CACHE_LINE);
        own_sheet->table->meters[index] = meter ? meter : &always_due;
    }
    return meter_in(own_sheet, index);
}

struct meter *meter_of(const struct site *site)
{
    if (meter_in(own_sheet, site->index))
        return meter_in(own_sheet, site->index);
    lock_acquire(&sheets_lock);
    struct meter *meter = add_meter(site->index);
    lock_release(&sheets_lock);
    if (!meter)
        health_report_loss("no memory for a probe's counters");
    return meter;
}

static void cast_vote(struct vote *vote, context_id context, uint64_t weight)
{
    if (context == vote->leader)
        vote->lead += weight;
    else if (weight >= vote->lead)
        *vote = (struct vote){context, weight - vote->lead};
    else
        vote->lead -= weight;
}

uint64_t meter_count(struct meter *meter, const struct hit *hit)
{
    uint64_t executions = ++meter->executions;
    if (executions - meter->last_context > meter->last_context / 4) {
        struct machine_frame frame = hit_frame(hit);
        context_id context = context_capture(&frame);
        if (!context)
            context = context_of_instruction(frame.ip);
        cast_vote(&meter->context, context, executions - meter->last_context);
        meter->last_context = executions;
    }
    /* Uneven, so as not to keep step with a loop. */
    uint64_t interval = executions / 2 < MAX_SAMPLE_INTERVAL ? executions / 2 : MAX_SAMPLE_INTERVAL;
    meter->next_sample =
        executions + interval / 2 + (executions * GOLDEN_FACTOR >> 32) % (interval / 2 + 1);
    uint64_t weight = executions - meter->last_sample;
    meter->last_sample = executions;
    return weight;
}

struct meter_total meter_sum(const struct site *site,
                             void (*visit)(const struct meter *meter, void *argument),
                             void *argument)
{
    struct meter_total total = {site->stray_executions, site->stray_powers_of_two,
                                .exact = site->placement == PLACED_JUMP && !site->breakpoint_hits};
    uint64_t most = 0;
    lock_acquire(&sheets_lock);
    for (const struct sheet *sheet = sheets; sheet; sheet = sheet->next) {
        const struct meter *meter = meter_in(sheet, site->index);
        if (!meter)
            continue;
        /* Its thread may be running: read the parts before the whole. */
        if (visit)
            visit(meter, argument);
        total.powers_of_two += __atomic_load_n(&meter->powers_of_two, __ATOMIC_ACQUIRE);
        uint64_t executions = __atomic_load_n(&meter->executions, __ATOMIC_ACQUIRE);
        total.executions += executions;
        if (executions > most && meter->context.leader) {
            most = executions;
            total.context = meter->context.leader;
        }
    }
    lock_release(&sheets_lock);
    return total;
}

void meter_begin_record(struct record *record, const char *type, const struct site *site,
                        const struct meter_total *total)
{
    record_begin(record, type);
    record_count(record, "site", site->index);
    context_describe(record,
                     total->context ? total->context : context_of_instruction(site->address));
    record_count(record, "executions", total->executions);
    record_bool(record, "exact", total->exact);
}

void meter_restart_in_child(void)
{
    sheets = own_sheet = NULL;
    shown_table = &no_meters;
    for (uint32_t index = 0; index < site_count(); index++) {
        struct site *site = site_at(index);
        if (site->traced)
            site->traced = false;
        if (site->stray_executions)
            site->stray_executions = site->stray_powers_of_two = 0;
    }
}
