/*
 * Approximate grouping. Each element in turn joins a founder or becomes one. A histogram counts the
 * joiners, under their founders' indexes.
 */
#include "values/founder_cache.h"
#include "values/grouping_passes.h"
#include "values/histogram.h"
#include "values/range_list.h"

enum {
    /* All that most arrays have, and few enough for the histogram to stay one hash table. */
    USUAL_FOUNDERS = 250000,
    CACHE_BYTES = 3 << 19,
    SPARE_BYTES = 2 << 20, /* what the histogram and the cache leave of 16 MiB */
    PREFETCH_DISTANCE = 8,
};

/* Values that match only their own kind. */
enum special { ZERO, NOT_A_NUMBER, PLUS_INFINITY, MINUS_INFINITY, SPECIALS, ORDINARY = SPECIALS };

enum outcome { FINISHED, TOO_MANY_FOUNDERS, NO_MEMORY };

/* What one pass over the array has room for. */
struct plan {
    uint64_t founders, joiners;
};

struct pass {
    struct grouping_job *job;
    struct plan plan;
    uint64_t founded;
    struct founders founders;
    struct founder_cache cache;
    struct {
        uint64_t index, members;
    } specials[SPECIALS];
    struct histogram histogram;
};

static enum special classify(double value)
{
    if (value == 0)
        return ZERO;
    if (__builtin_isfinite(value))
        return ORDINARY;
    return value > 0 ? PLUS_INFINITY : value < 0 ? MINUS_INFINITY : NOT_A_NUMBER;
}

/* Places `count` equal elements from `index` on. Returns false if the plan has no room for them. */
static bool place(struct pass *pass, uint64_t index, double value, uint64_t count)
{
    enum special special = classify(value);
    uint64_t founder;
    if (special != ORDINARY) {
        if (!pass->specials[special].members) {
            pass->specials[special].index = index;
            pass->founded++;
        }
        pass->specials[special].members += count;
    } else if (founder_cache_fill(&pass->cache, &pass->founders, value, &pass->histogram,
                                  &founder)) {
        histogram_add(&pass->histogram, founder, count);
    } else if (pass->founded < pass->plan.founders) {
        founders_add(&pass->founders, (struct founder){index, value});
        pass->founded++;
        histogram_add(&pass->histogram, index, count - 1);
    } else {
        return false;
    }
    return true;
}

static bool place_chunk(struct pass *pass, const struct chunk *chunk)
{
    if (chunk_is_constant(chunk))
        return place(pass, chunk->start, element_load_double(chunk->elements, 0), chunk->count);
    for (size_t i = 0; i < chunk->count; i++) {
        i += chunk->steps->join(&pass->cache, chunk->elements + i * 8, chunk->count - i);
        if (i == chunk->count)
            break;
        if (pass->plan.founders > USUAL_FOUNDERS && i + PREFETCH_DISTANCE < chunk->count) {
            double later = element_load_double(chunk->elements, i + PREFETCH_DISTANCE);
            __builtin_prefetch(&pass->cache.lines[founder_cache_place(&pass->cache, later)]);
            founders_prefetch(&pass->founders, later);
        }
        if (!place(pass, chunk->start + i, element_load_double(chunk->elements, i), 1))
            return false;
    }
    return true;
}

static enum outcome read_array(struct pass *pass)
{
    const struct grouping_job *job = pass->job;
    struct grouping *result = job->result;
    range_list_release(&result->adjacent_indexes, job->tools);
    result->adjacent = 0;
    struct chunk chunk;
    chunk_open(&chunk, job->request, job->tools);
    for (size_t start = 0; chunk_move(&chunk, start, CHUNK_ELEMENTS); start += CHUNK_ELEMENTS) {
        uint64_t masks[CHUNK_BLOCKS];
        chunk_mark_adjacent(&chunk, masks);
        if (pass->histogram.method == HISTOGRAM_FAILED ||
            !range_list_extend(&result->adjacent_indexes, &chunk, masks, job->tools,
                               &result->adjacent))
            return NO_MEMORY;
        if (!place_chunk(pass, &chunk))
            return TOO_MANY_FOUNDERS;
    }
    founder_cache_flush(&pass->cache, &pass->histogram);
    for (size_t i = 0; i < SPECIALS; i++)
        if (pass->specials[i].members)
            histogram_add(&pass->histogram, pass->specials[i].index, pass->specials[i].members - 1);
    return FINISHED;
}

/* An element that matches this founder and an earlier one also matches the nearest on that side. */
static struct membership membership_of(const struct founders *founders, struct founder founder)
{
    struct membership membership = {.founder = element_bits_of(founder.value)};
    if (classify(founder.value) != ORDINARY)
        return membership;
    struct founder nearby[FOUNDERS_MOST_NEARBY];
    size_t count = founders_find(founders, founder.value, founder.value, 2, nearby);
    double below = -__builtin_inf(), above = __builtin_inf();
    for (size_t i = 0; i < count; i++) {
        double value = nearby[i].value;
        if (nearby[i].index < founder.index && below < value && value < above)
            *(value < founder.value ? &below : &above) = value;
    }
    if (__builtin_isfinite(below))
        membership.rivals[membership.rival_count++] = element_bits_of(below);
    if (__builtin_isfinite(above))
        membership.rivals[membership.rival_count++] = element_bits_of(above);
    return membership;
}

static enum outcome sum_up(struct pass *pass)
{
    struct grouping_job *job = pass->job;
    struct count_summary joiners = {.threshold = grouping_threshold(job->request) - 1};
    if (!histogram_count(&pass->histogram, &joiners))
        return NO_MEMORY;
    struct grouping *result = job->result;
    result->distinct = pass->founded;
    result->largest_group = joiners.largest + 1;
    result->group_count = joiners.frequent_count;
    for (size_t i = 0; i < joiners.frequent_count; i++) {
        uint64_t index = joiners.frequent[i].value, bits = element_read(job->request, index);
        result->groups[i].bits = bits;
        result->groups[i].members = joiners.frequent[i].count + 1;
        struct founder founder = {index, element_as_double(job->request->type_size, bits)};
        job->memberships[i] = membership_of(&pass->founders, founder);
    }
    return FINISHED;
}

static size_t index_width(const struct grouping_request *request)
{
    return request->count > UINT32_MAX ? 8 : 4;
}

/* Scratch memory may be this, and 16 MiB. */
static uint64_t allowance(const struct grouping_request *request)
{
    return request->count * request->type_size / 4 * 5;
}

/* The founders' slots that fit beside the histogram. */
static uint64_t affordable_slots(const struct grouping_request *request, uint64_t joiners)
{
    uint64_t budget = allowance(request) + SPARE_BYTES;
    uint64_t histogram = histogram_bytes(index_width(request), joiners);
    return budget > histogram ? (budget - histogram) / founders_slot_bytes(request) : 0;
}

static uint64_t fewest_slots(uint64_t founders)
{
    return founders + founders / 4 + 1;
}

static enum outcome make_pass(struct grouping_job *job, struct plan plan)
{
    const struct grouping_request *request = job->request;
    uint64_t slots = affordable_slots(request, plan.joiners);
    if (slots > 2 * plan.founders)
        slots = 2 * plan.founders;
    if (slots < fewest_slots(plan.founders))
        slots = fewest_slots(plan.founders);
    /* With the usual founders, neither they nor the histogram draw on the allowance. */
    size_t cache_bytes = CACHE_BYTES + (plan.founders > USUAL_FOUNDERS ? 0 : allowance(request));

    struct pass pass = {.job = job, .plan = plan};
    histogram_open(&pass.histogram, job->tools, index_width(request), plan.joiners);
    enum outcome outcome = NO_MEMORY;
    if (founders_open(&pass.founders, request, job->tools, slots) &&
        founder_cache_open(&pass.cache, request, job->tools, cache_bytes))
        outcome = read_array(&pass);
    if (outcome == FINISHED)
        outcome = sum_up(&pass);
    founder_cache_close(&pass.cache, job->tools);
    founders_close(&pass.founders);
    histogram_close(&pass.histogram);
    return outcome;
}

bool grouping_count_approximate(struct grouping_job *job)
{
    uint64_t count = job->request->count;
    enum outcome outcome =
        make_pass(job, (struct plan){count < USUAL_FOUNDERS ? count : USUAL_FOUNDERS, count});
    if (outcome != TOO_MANY_FOUNDERS)
        return outcome == FINISHED;

    struct plan plan = {count, count};
    if (affordable_slots(job->request, count) < fewest_slots(count)) {
        /* There is no room for every element to be both, so first learn how many found groups. */
        if (make_pass(job, (struct plan){count, 0}) == NO_MEMORY)
            return false;
        plan = (struct plan){job->result->distinct, count - job->result->distinct};
    }
    /* Only another thread's writes can now bring too many founders; the figures so far stand. */
    return make_pass(job, plan) != NO_MEMORY;
}
