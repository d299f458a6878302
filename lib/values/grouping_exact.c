/* Exact grouping: one read of the array, in which a run of equal elements is counted as one. */
#include "values/forecast.h"
#include "values/grouping_passes.h"
#include "values/histogram.h"
#include "values/range_list.h"

enum { FORECAST_AFTER_VALUES = 1024 };

struct run {
    uint64_t value, length;
    int64_t minimum, maximum; /* of all runs so far */
};

/* Ends the open run at each element that is not marked adjacent, and leaves the last one open. */
SPECIALISED void add_runs(size_t width, const struct chunk *chunk, const uint64_t *adjacent,
                          struct run *open, struct histogram *histogram)
{
    struct run run = *open;
    size_t counted = 0;
    for (size_t block = 0; block < chunk->blocks; block++) {
        for (uint64_t heads = ~adjacent[block]; heads; heads &= heads - 1) {
            size_t head = block * BLOCK_ELEMENTS + (size_t)__builtin_ctzll(heads);
            if (head >= chunk->count)
                break;
            histogram_add(histogram, run.value, run.length + head - counted);
            run.value = element_load(width, chunk->elements, head);
            run.length = 0;
            int64_t number = (int64_t)(run.value << (64 - 8 * width)) >> (64 - 8 * width);
            run.minimum = number < run.minimum ? number : run.minimum;
            run.maximum = number > run.maximum ? number : run.maximum;
            counted = head;
        }
    }
    run.length += chunk->count - counted;
    *open = run;
}

struct pass {
    const struct grouping_job *job;
    struct histogram *histogram;
    struct run run;
    bool expects_marks; /* the last chunk needed them */
};

/* Whether it matters which of a chunk's elements are adjacent, once it is known how many. */
static bool needs_marks(const struct grouping *result, size_t adjacent)
{
    return adjacent && adjacent < CHUNK_ELEMENTS &&
           (adjacent > CHUNK_ELEMENTS / 2 || !result->adjacent_indexes.truncated);
}

static bool read_chunk(struct pass *pass, const struct chunk *chunk)
{
    const struct grouping_job *job = pass->job;
    struct grouping *result = job->result;
    struct range_list *list = &result->adjacent_indexes;
    uint64_t masks[CHUNK_BLOCKS] = {0};
    bool marks = pass->expects_marks || !chunk->start || chunk->count < CHUNK_ELEMENTS;
    uint64_t adjacent = marks ? 0 : chunk->steps->count_adjacent(chunk->elements, chunk->width);
    if (marks || needs_marks(result, adjacent)) {
        adjacent = 0;
        chunk_mark_adjacent(chunk, masks);
        if (!range_list_extend(list, chunk, masks, job->tools, &adjacent))
            return false;
    } else if (adjacent && !list->truncated) {
        struct index_range all = {chunk->start, chunk->start + CHUNK_ELEMENTS - 1};
        if (!range_list_append(list, all, job->request->max_ranges, job->tools))
            return false;
    }
    pass->expects_marks = needs_marks(result, adjacent);
    result->adjacent += adjacent;

    struct run *run = &pass->run;
    if (adjacent == CHUNK_ELEMENTS) {
        run->length += CHUNK_ELEMENTS;
    } else if (adjacent > chunk->count / 2) {
        FOR_WIDTH(chunk->width, add_runs, chunk, masks, run, pass->histogram);
    } else {
        /* Too few elements repeat to pay for finding the runs. */
        histogram_add(pass->histogram, run->value, run->length);
        result->has_range = false;
        histogram_add_each(pass->histogram, chunk->elements, chunk->count);
        run->value = FOR_WIDTH(chunk->width, element_load, chunk->elements, chunk->count - 1);
        run->length = 0;
    }
    return pass->histogram->method != HISTOGRAM_FAILED;
}

/* A sample takes long runs for single values, but the pace so far does not. */
static bool prepare_for_rest(const struct grouping_job *job, struct histogram *histogram,
                             size_t done)
{
    uint64_t sampled, paced = histogram->counter.used * (job->request->count / done);
    if (!forecast_distinct(job->request, job->tools, &sampled))
        return false;
    histogram_expect(histogram, sampled < paced ? sampled : paced);
    return true;
}

static bool read_array(const struct grouping_job *job, struct histogram *histogram)
{
    struct grouping *result = job->result;
    struct pass pass = {job, histogram, .run = {.minimum = INT64_MAX, .maximum = INT64_MIN}};
    result->has_range = true;
    bool is_prepared = job->request->count < HISTOGRAM_LONG;
    struct chunk chunk;
    chunk_open(&chunk, job->request, job->tools);
    for (size_t start = 0; chunk_move(&chunk, start, CHUNK_ELEMENTS); start += CHUNK_ELEMENTS) {
        if (!read_chunk(&pass, &chunk))
            return false;
        if (!is_prepared && histogram->counter.used > FORECAST_AFTER_VALUES) {
            is_prepared = true;
            if (!prepare_for_rest(job, histogram, start + chunk.count))
                return false;
        }
    }
    histogram_add(histogram, pass.run.value, pass.run.length);
    result->minimum = pass.run.minimum;
    result->maximum = pass.run.maximum;
    return true;
}

bool grouping_count_exact(struct grouping_job *job)
{
    struct count_summary summary = {.threshold = grouping_threshold(job->request)};
    struct histogram histogram;
    histogram_open(&histogram, job->tools, job->request->type_size, job->request->count);
    bool counted = read_array(job, &histogram) && histogram_count(&histogram, &summary);
    histogram_close(&histogram);

    struct grouping *result = job->result;
    result->distinct = summary.distinct;
    result->largest_group = summary.largest;
    result->group_count = summary.frequent_count;
    for (size_t i = 0; i < summary.frequent_count; i++) {
        result->groups[i].bits = job->memberships[i].founder = summary.frequent[i].value;
        result->groups[i].members = summary.frequent[i].count;
    }
    return counted;
}
