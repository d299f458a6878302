/* Exact grouping: one read of the array, in which a run of equal elements is counted as one. */
#include "values/grouping_passes.h"
#include "values/histogram.h"
#include "values/range_list.h"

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

static bool continues_run(const struct chunk *chunk, const uint64_t *adjacent)
{
    if (chunk->count != CHUNK_ELEMENTS)
        return false;
    uint64_t all = UINT64_MAX;
    for (size_t block = 0; block < CHUNK_BLOCKS; block++)
        all &= adjacent[block];
    return all == UINT64_MAX;
}

static bool read_array(const struct grouping_job *job, struct histogram *histogram)
{
    struct grouping *result = job->result;
    struct run run = {.minimum = INT64_MAX, .maximum = INT64_MIN};
    result->has_range = true;
    struct chunk chunk;
    chunk_open(&chunk, job->request, job->tools);
    for (size_t start = 0; chunk_move(&chunk, start, CHUNK_ELEMENTS); start += CHUNK_ELEMENTS) {
        uint64_t masks[CHUNK_BLOCKS], adjacent = 0;
        chunk_mark_adjacent(&chunk, masks);
        if (continues_run(&chunk, masks)) {
            struct range_list *list = &result->adjacent_indexes;
            struct index_range all = {start, start + CHUNK_ELEMENTS - 1};
            if (!list->truncated &&
                !range_list_append(list, all, job->request->max_ranges, job->tools))
                return false;
            result->adjacent += CHUNK_ELEMENTS;
            run.length += CHUNK_ELEMENTS;
            continue;
        }
        if (histogram->method == HISTOGRAM_FAILED ||
            !range_list_extend(&result->adjacent_indexes, &chunk, masks, job->tools, &adjacent))
            return false;
        result->adjacent += adjacent;
        if (adjacent > chunk.count / 2) {
            FOR_WIDTH(chunk.width, add_runs, &chunk, masks, &run, histogram);
        } else {
            /* Too few elements repeat to pay for finding the runs. */
            histogram_add(histogram, run.value, run.length);
            result->has_range = false;
            histogram_add_each(histogram, chunk.elements, chunk.count);
            run.value = FOR_WIDTH(chunk.width, element_load, chunk.elements, chunk.count - 1);
            run.length = 0;
        }
    }
    histogram_add(histogram, run.value, run.length);
    result->minimum = run.minimum;
    result->maximum = run.maximum;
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
