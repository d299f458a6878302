/* What a trampoline leaves to C: a thread's first execution, new divisors, and samples. */
#include "probes/divisions.h"

#include "base/lock.h"
#include "probes/meter.h"
#include "state/ledger.h"

/* Threads may each hold other divisors. */
enum { MAX_MERGED = 8 * DIVISORS_HELD };
enum { FIRST_INTERIM_NS = 1000000000 };

/* Keeps interim counts from following the final ones. */
static struct lock writing;
static _Atomic uint64_t interim_due_ns = FIRST_INTERIM_NS;

static void write_interim_if_due(void);

struct execution {
    const struct site *site;
    const struct hit *hit;
    bool counted;
};

static uint64_t magnitude_mask_of(const struct site *site)
{
    return divisors_magnitude_mask(site->bits, site->operation == OPERATION_IDIV);
}

static void count(void *argument)
{
    struct execution *execution = argument;
    struct meter *meter = meter_of(execution->site);
    if (!meter)
        return;
    if (!meter->executions) {
        meter->magnitude_mask = magnitude_mask_of(execution->site);
        divisors_start(&meter->divisors);
    }
    uint64_t divisor = execution->hit->operand;
    divisors_add(&meter->divisors, divisor, meter_count(meter, execution->hit));
    meter->powers_of_two += divisors_is_power_of_two(divisor, meter->magnitude_mask);
    execution->counted = true;
    write_interim_if_due();
}

static void on_hit(struct site *site, struct hit *hit)
{
    struct execution execution = {site, hit, false};
    meter_sample(count, &execution);
    if (execution.counted)
        return;
    site->stray_executions++;
    site->stray_powers_of_two += divisors_is_power_of_two(hit->operand, magnitude_mask_of(site));
}

/* Most frequent first. */
struct ranking {
    struct divisor divisors[MAX_MERGED];
    size_t count;
};

static void rank(struct ranking *ranking, struct divisor divisor)
{
    struct divisor *divisors = ranking->divisors;
    size_t at = 0;
    while (at < ranking->count && divisors[at].value != divisor.value)
        at++;
    if (at < ranking->count)
        divisor.count += divisors[at].count;
    else if (ranking->count < MAX_MERGED)
        ranking->count++;
    else if (divisors[--at].count >= divisor.count)
        return;
    for (; at && divisors[at - 1].count < divisor.count; at--)
        divisors[at] = divisors[at - 1];
    divisors[at] = divisor;
}

static void rank_meter(const struct meter *meter, void *ranking)
{
    for (size_t slot = 0; slot < DIVISOR_SLOTS; slot++) {
        struct divisor divisor = {meter->divisors.values[slot], meter->divisors.counts[slot]};
        if (divisor.count)
            rank(ranking, divisor);
    }
}

static void write_site(const struct site *site, bool is_final)
{
    struct ranking ranking;
    ranking.count = 0;
    struct meter_total total = meter_sum(site, rank_meter, &ranking);
    if (!total.executions)
        return;
    total.exact &= is_final;
    struct record record;
    meter_begin_record(&record, "division", site, &total);
    record_count(&record, "bits", site->bits);
    record_bool(&record, "signed", site->operation == OPERATION_IDIV);
    record_count(&record, "power_of_two", total.powers_of_two);
    record_open_array(&record, "divisors");
    for (size_t i = 0; i < ranking.count && i < DIVISORS_HELD; i++) {
        record_open_object(&record, NULL);
        record_bits(&record, "bits", ranking.divisors[i].value);
        record_count(&record, "count", ranking.divisors[i].count);
        record_close_object(&record);
    }
    record_close_array(&record);
    record_commit(&record);
}

static void write_sites(bool is_final)
{
    for (uint32_t index = 0; index < site_count(); index++)
        if (site_at(index)->client == &divisions_client)
            write_site(site_at(index), is_final);
}

/* So that a crash leaves something. The intervals double, which keeps the profile small. */
static void write_interim_if_due(void)
{
    uint64_t now_ns = ledger_elapsed_ns();
    if (now_ns < interim_due_ns || !lock_try(&writing))
        return;
    if (now_ns >= interim_due_ns) {
        interim_due_ns = 2 * now_ns;
        write_sites(false);
    }
    lock_release(&writing);
}

static void divisions_write(void)
{
    lock_acquire(&writing);
    interim_due_ns = UINT64_MAX;
    write_sites(true);
    lock_release(&writing);
}

static void divisions_resume(void)
{
    interim_due_ns = FIRST_INTERIM_NS;
}

const struct client divisions_client = {
    .entry = hit_call_client,
    .counts_divisors = true,
    .budgeted = true,
    .on_hit = on_hit,
    .operations = OPERATION_BIT(OPERATION_DIV) | OPERATION_BIT(OPERATION_IDIV),
    .write = divisions_write,
    .resume = divisions_resume,
};
