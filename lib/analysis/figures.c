#include "analysis/figures.h"

#include "analysis/machine.h"
#include "base/heap.h"
#include "base/residency.h"
#include "base/system.h"
#include "redspy.h"
#include "state/settings.h"

enum { FEWEST_ELEMENTS = 256, SAMPLE_PARTS = 16, PIECE_BYTES = 16384, TRIMMED_BYTES = 256 << 10 };

struct guess_tools figures_guess_tools(struct dictionary *scratch)
{
    /* Mappings are placed downwards from near the libraries. */
    const uint64_t reach = (uint64_t)256 << 30, here = (uintptr_t)figures_guess_tools;
    const struct module *executable = module_executable();
    struct guess_tools tools = {.kernels = passes_choose(machine_kernel_tools.avx2),
                                .scratch = scratch};
    if (here > 2 * reach)
        tools.addresses[0] = (struct address_range){here - reach, here + reach};
    uint64_t heap_end = (uint64_t)system_call(SYS_brk, 0);
    if (executable && heap_end - executable->start < reach)
        tools.addresses[1] = (struct address_range){executable->start, heap_end};
    return tools;
}

void figures_describe_total(struct record *record, struct block_total total)
{
    record_count(record, "blocks", total.blocks);
    record_count(record, "bytes", total.bytes);
    record_count(record, "resident_bytes", total.resident_bytes);
}

void figures_describe_uniform(struct record *record, struct block_total total, uint64_t bits)
{
    record_open_object(record, bits ? "constant" : "zero");
    figures_describe_total(record, total);
    if (bits)
        record_bits(record, "bits", bits);
    record_close_object(record);
}

static void describe_floats(struct record *record, const struct reading *reading)
{
    record_open_object(record, "floats");
    record_bits(record, "minimum", element_bits_of(reading->floats.minimum));
    record_bits(record, "maximum", element_bits_of(reading->floats.maximum));
    record_bool(record, "nan", reading->floats.has_nan);
    record_bool(record, "whole", !reading->floats.fractional);
    record_bool(record, "single", !reading->floats.needs_double);
    if (reading->float_step)
        record_bits(record, "step", element_bits_of(reading->step));
    if (reading->drifts)
        record_count(record, "runs", reading->near_runs.breaks);
    record_close_object(record);
}

static void describe_reading(struct record *record, const struct reading *reading, size_t width)
{
    const struct integer_tally *integers = &reading->integers;
    record_open_object(record, NULL);
    record_count(record, "size", width);
    record_count(record, "elements", reading->elements);
    record_bits(record, "common", passes_truncate(integers->common, width));
    record_count(record, "commons", integers->commons);
    record_count(record, "repeats", integers->repeats);
    record_bits(record, "minimum", (uint64_t)integers->minimum);
    record_bits(record, "maximum", (uint64_t)integers->maximum);
    if (reading->integer_step)
        record_bits(record, "step", (uint64_t)integers->step);
    if (reading->as_floats)
        describe_floats(record, reading);
    record_close_object(record);
}

static void describe_values(struct record *record, const struct census_figures *figures)
{
    record_count(record, "distinct", figures->distinct);
    record_open_array(record, "top");
    for (size_t i = 0; i < figures->top_count; i++) {
        record_open_array(record, NULL);
        record_bits(record, NULL, figures->top[i].bits);
        record_count(record, NULL, figures->top[i].count);
        record_close_array(record);
    }
    record_close_array(record);
}

static void describe_columns(struct record *record, const struct census_figures *figures)
{
    record_open_array(record, "columns");
    for (size_t i = 0; i < figures->stride / 4; i++) {
        record_open_array(record, NULL);
        record_count(record, NULL, figures->columns[i].reference);
        record_count(record, NULL, figures->columns[i].varying);
        record_count(record, NULL, figures->columns[i].magnitude);
        record_close_array(record);
    }
    record_close_array(record);
}

void figures_describe(struct record *record, const struct census_figures *figures)
{
    static const char *const kinds[] = {"blank", "text", "pointer", "integer", "float"};
    record_open_object(record, "figures");
    record_text(record, "guess", kinds[figures->guess.kind]);
    record_count(record, "size", figures->guess.width);
    if (figures->guess.kind == GUESS_FLOAT)
        record_real(record, "tolerance", settings.tolerance);
    record_open_array(record, "readings");
    for (size_t i = 0; i < CENSUS_WIDTHS; i++)
        if (figures->readings[i].open)
            describe_reading(record, &figures->readings[i], (size_t)1 << i);
    record_close_array(record);
    if (figures->distinct)
        describe_values(record, figures);
    if (figures->stride)
        describe_columns(record, figures);
    record_close_object(record);
}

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
                              const struct census_figures *figures, double resident_share)
{
    size_t width = array->request.type_size;
    const struct reading *reading = &figures->readings[__builtin_ctzl(width)];
    uint64_t bytes = array->request.count * width;
    struct block_total total = {1, bytes, (uint64_t)(resident_share * (double)bytes)};
    record_open_object(record, "contents");
    figures_describe_total(record, total);
    if (reading->integers.commons == reading->elements) {
        uint64_t bits = passes_truncate(reading->integers.common, width);
        figures_describe_uniform(record, total, bits * (UINT64_MAX / passes_truncate(-1, width)));
    }
    figures_describe(record, figures);
    record_close_object(record);
}

/*
 * Leaves off the ends of the array that were never written, such as a vector's spare capacity: they
 * cost no RAM. Returns the share of the rest that is in RAM.
 */
static double trim_untouched(struct grouping_request *request)
{
    uintptr_t start = (uintptr_t)request->first, limit = start + request->count * request->stride;
    struct residency *residency =
        limit - start >= TRIMMED_BYTES ? heap_resize(HEAP_SAMPLING, NULL, sizeof *residency) : NULL;
    if (!residency)
        return 1;
    uintptr_t first = limit, last = start, own = 0;
    bool known = residency_open(residency);
    for (uintptr_t at = start, end = limit; known && at < limit; at = end, end = limit)
        if (residency_run(residency, at, &end) == PAGE_OWN) {
            first = own ? first : at;
            last = end;
            own += end - at;
        }
    residency_close(residency);
    heap_free(HEAP_SAMPLING, residency);
    if (!known)
        return 1;
    request->first = element_address(request, (first - start) / request->stride);
    request->count = own ? (last - start) / request->stride - (first - start) / request->stride : 0;
    return own ? (double)own / (double)(last - first) : 0;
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
    struct guess_tools tools = figures_guess_tools(scratch);
    struct census census;
    char buffer[PIECE_BYTES];
    size_t width = request->type_size, sample_bytes = take_sample(request, buffer);
    struct census_plan plan = {.guess = type_of(array, buffer, sample_bytes, &tools),
                               .type_is_known = true,
                               .max_width = width,
                               .bytes = request->count * width,
                               .known_distinct =
                                   request->approximate ? 0 : array->grouping.distinct,
                               .tolerance = settings.tolerance};
    census_begin(&census, &plan, buffer, sample_bytes, &tools);
    for (size_t done = 0; done < request->count && census_is_open(&census);) {
        size_t count = request->count - done < PIECE_BYTES / width ? request->count - done
                                                                   : PIECE_BYTES / width;
        census_add(&census, pack(request, done, count, buffer), count * width, done * width);
        done += count;
    }
    if (census_is_open(&census))
        describe_contents(record, array, census_finish(&census), resident_share);
    heap_free(HEAP_SAMPLING, scratch);
}
