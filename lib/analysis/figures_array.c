/* The statistics of an array that the API analysed, which is read in place. */
#include "analysis/figures.h"
#include "base/heap.h"
#include "base/self.h"
#include "redspy.h"
#include "state/settings.h"

enum { FEWEST_ELEMENTS = 256, SAMPLE_PARTS = 16, PIECE_BYTES = 16384, TRIMMED_BYTES = 256 << 10 };
enum { LONG_RUN = 16 }; /* from here on, equal runs are a finding by themselves */

/* Elements side by side: in place if they are, else in `buffer`. */
static const void *pack(const struct grouping_request *request, size_t first, size_t count,
                        void *buffer)
{
    if (request->stride == request->type_size)
        return element_address(request, first);
    for (size_t i = 0; i < count; i++)
        FOR_WIDTH(request->type_size, element_store, buffer, i, element_read(request, first + i));
    return buffer;
}

static size_t take_sample(const struct grouping_request *request, char *sample)
{
    size_t part = request->count / SAMPLE_PARTS < 32 ? request->count / SAMPLE_PARTS : 32;
    size_t part_bytes = part * request->type_size;
    for (size_t i = 0; i < SAMPLE_PARTS; i++) {
        char *into = sample + i * part_bytes;
        memmove(into, pack(request, request->count / SAMPLE_PARTS * i, part, into), part_bytes);
    }
    return SAMPLE_PARTS * part_bytes;
}

/* The caller has told the width, and perhaps the kind. */
static struct guess type_of(const struct analysed_array *array, const void *sample, size_t bytes,
                            const struct guess_tools *tools)
{
    size_t width = array->request.type_size;
    struct guess guess = guess_element(sample, bytes, width, tools);
    bool small_integers = guess.kind == GUESS_INTEGER && guess.width == width;
    if (width >= sizeof(float) &&
        (array->flags & REDSPY_FLOAT || (array->flags & REDSPY_APPROX && !small_integers)))
        return (struct guess){GUESS_FLOAT, width};
    if (array->flags & REDSPY_SIGNED || guess.width != width || guess.kind == GUESS_BLANK)
        return (struct guess){GUESS_INTEGER, width};
    return guess;
}

static void describe_contents(struct record *record, const struct analysed_array *array,
                              const struct figures *figures, double resident_share)
{
    size_t width = array->request.type_size;
    const struct reading *reading = &figures->readings[__builtin_ctzl(width)];
    uint64_t bytes = array->request.count * width;
    struct block_total total = {1, bytes, (uint64_t)(resident_share * (double)bytes)};
    record_open_object(record, "contents");

    struct record_output members = figures_output(record);
    describe_total(&members.output, total);
    if (reading->integers.commons == reading->elements) {
        uint64_t bits = passes_truncate(reading->integers.common, width);
        describe_uniform(&members.output, total, bits * (UINT64_MAX / passes_truncate(-1, width)));
    }
    describe_figures(&members.output, figures, NULL, settings.tolerance);
    record_close_object(record);
}

/*
 * Leaves off the ends of the array that were never written, such as a vector's spare capacity: they
 * cost no RAM. Returns the share of the rest that is in RAM.
 */
static double trim_untouched(struct grouping_request *request)
{
    uintptr_t start = (uintptr_t)request->first, limit = start + request->count * request->stride;
    struct pages *pages =
        limit - start >= TRIMMED_BYTES ? heap_resize(HEAP_SAMPLING, NULL, sizeof *pages) : NULL;
    if (!pages)
        return 1;
    struct source self;
    self_open(&self);
    pages_open(pages, &self);
    uintptr_t first = limit, last = start, own = 0;
    bool known = self.has_pagemap;
    for (uintptr_t at = start, end = limit; known && at < limit; at = end, end = limit)
        if (pages_run(pages, at, &end) == PAGE_OWN) {
            first = own ? first : at;
            last = end;
            own += end - at;
        }
    self_close(&self);
    heap_free(HEAP_SAMPLING, pages);
    if (!known)
        return 1;
    if (!own) {
        request->count = 0;
        return 0;
    }
    /* Pages that a fork shares are not the process's own either, but hold data. */
    size_t from = 0, to = request->count;
    while (from < (first - start) / request->stride && !element_read(request, from))
        from++;
    while (to > (last - start) / request->stride && !element_read(request, to - 1))
        to--;
    request->first = element_address(request, from);
    request->count = to - from;
    return own < request->count * request->stride
               ? (double)own / (double)(request->count * request->stride)
               : 1;
}

/*
 * Spares the rest of a second read of the array, where exact grouping has already counted all that
 * could still hold. A range that is too wide to narrow need not be known to its ends.
 */
static bool complete_from_grouping(struct reading *reading, const struct analysed_array *array)
{
    const struct grouping *grouping = &array->grouping;
    size_t width = array->request.type_size;
    bool has_long_runs = grouping->elements - grouping->adjacent <= grouping->elements / LONG_RUN;
    bool range_is_settled = grouping->distinct == 1 || !statistics_may_be_narrow(reading, width) ||
                            (grouping->has_range && !reading->as_floats);
    if (array->request.approximate || array->request.count != grouping->elements ||
        reading->integer_step || reading->float_step || (reading->drifts && !has_long_runs) ||
        !range_is_settled)
        return false;
    struct integer_summary *integers = &reading->integers;
    reading->elements = grouping->elements;
    reading->drifts = false;
    integers->repeats = grouping->adjacent;
    integers->commons = grouping->group_count ? grouping->groups[0].members : 0;
    integers->common = passes_extend(grouping->groups[0].bits, width);
    if (grouping->has_range) {
        integers->minimum = grouping->minimum;
        integers->maximum = grouping->maximum;
    }
    return true;
}

void figures_describe_array(struct record *record, const struct analysed_array *whole)
{
    struct analysed_array trimmed = *whole, *array = &trimmed;
    const struct grouping_request *request = &array->request;
    double resident_share = trim_untouched(&array->request);
    if (request->count < FEWEST_ELEMENTS)
        return;
    struct dictionary *scratch = heap_resize(HEAP_SAMPLING, NULL, sizeof *scratch);
    if (!scratch)
        return;
    struct guess_tools tools = figures_plan().tools;
    tools.scratch = scratch;
    struct statistics statistics;
    char buffer[PIECE_BYTES];
    size_t width = request->type_size, sample_bytes = take_sample(request, buffer);
    struct statistics_plan plan = {.guess = type_of(array, buffer, sample_bytes, &tools),
                                   .type_is_known = true,
                                   .max_width = width,
                                   .bytes = request->count * width,
                                   .known_distinct =
                                       request->approximate ? 0 : array->grouping.distinct,
                                   .tolerance = settings.tolerance};
    statistics_begin(&statistics, &plan, buffer, sample_bytes, &tools);
    statistics_skip(&statistics, (whole->request.count - request->count) * width, 0);
    for (size_t done = 0; done < request->count && statistics_is_open(&statistics);) {
        size_t count = request->count - done < PIECE_BYTES / width ? request->count - done
                                                                   : PIECE_BYTES / width;
        statistics_add(&statistics, pack(request, done, count, buffer), count * width,
                       done * width);
        done += count;
        if (complete_from_grouping(&statistics.figures.readings[__builtin_ctzl(width)], array))
            break;
    }
    if (statistics_is_open(&statistics))
        describe_contents(record, array, statistics_finish(&statistics), resident_share);
    heap_free(HEAP_SAMPLING, scratch);
}
