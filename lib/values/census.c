#include "values/census.h"

#include <float.h>
#include <math.h>

enum { SHORTEST_SEQUENCE = 16 };

static size_t width_of(const struct census *census, const struct reading *reading)
{
    return (size_t)1 << (reading - census->figures.readings);
}

static struct reading empty_reading(int64_t common, double tolerance)
{
    return (struct reading){
        .integers = {.common = common, .minimum = INT64_MAX, .maximum = INT64_MIN},
        .floats = {.minimum = INFINITY, .maximum = -INFINITY},
        .near_runs = {.tolerance = tolerance},
    };
}

/* The thresholds are looser than those of the patterns, since this is only a sample. */
static struct reading plan_reading(const struct census *census, size_t width, const void *sample,
                                   size_t count)
{
    const struct passes *kernels = census->tools->kernels;
    struct guess guess = census->plan.guess;
    struct reading reading =
        empty_reading(guess_common(sample, count, width), census->plan.tolerance);
    struct reading trial = reading;
    kernels->integers(sample, count, width, &trial.integers);
    reading.open = reading.integer_step = true;
    reading.repetitive =
        4 * trial.integers.commons >= 3 * count || 4 * trial.integers.repeats >= 3 * count;
    reading.as_floats = reading.float_step =
        guess.kind == GUESS_FLOAT ? width == guess.width : guess.kind == GUESS_BLANK && width >= 4;
    if (reading.as_floats && guess.kind == GUESS_FLOAT) {
        kernels->runs(sample, count, width, &trial.near_runs);
        reading.drifts = 8 * trial.near_runs.breaks <= count;
    }
    return reading;
}

/* Codes must be at most half as wide as the values, and the table small beside the array. */
static size_t dictionary_limit(const struct census_plan *plan)
{
    size_t width = plan->guess.width;
    size_t limit = width == 1 ? 16 : width == 2 ? 256 : DICTIONARY_MAX_VALUES;
    uint64_t affordable = plan->bytes / width / 16 + 2;
    return affordable < limit ? affordable : limit;
}

void census_begin(struct census *census, const struct census_plan *plan, const void *sample,
                  size_t sample_bytes, const struct guess_tools *tools)
{
    enum guess_kind kind = plan->guess.kind;
    census->plan = *plan;
    census->tools = tools;
    census->figures = (struct census_figures){.guess = plan->guess};
    census->next_offset = UINT64_MAX;
    census->has_reference = false;
    census->oddity_count = 0;
    census->zero_bytes = census->unseen_bytes = 0;
    census->counts_values = (kind == GUESS_INTEGER || kind == GUESS_FLOAT) && !plan->known_distinct;
    if (plan->known_distinct <= dictionary_limit(plan))
        census->figures.distinct = plan->known_distinct;
    if (kind == GUESS_TEXT)
        return;
    census->figures.stride =
        kind != GUESS_INTEGER && plan->stride == plan->guess.width ? 0 : plan->stride;
    if (census->counts_values)
        dictionary_begin(tools->scratch, plan->guess.width, dictionary_limit(plan));
    bool one_width = plan->type_is_known || kind == GUESS_POINTER;
    for (size_t i = 0, width = 1; width <= plan->max_width; i++, width *= 2)
        if (!one_width || width == plan->guess.width)
            census->figures.readings[i] = plan_reading(census, width, sample, sample_bytes / width);
}

bool census_is_open(const struct census *census)
{
    bool open = census->figures.stride != 0;
    for (size_t i = 0; i < CENSUS_WIDTHS; i++)
        open |= census->figures.readings[i].open;
    return open;
}

/* Makes up a predecessor for a block's first element that continues its sequence, if it is one. */
static void start_block(struct reading *reading, const void *piece, size_t count, size_t width)
{
    size_t second = count > 1;
    uint64_t first = (uint64_t)passes_integer_at(piece, 0, width);
    int64_t step = passes_extend((uint64_t)passes_integer_at(piece, second, width) - first, width);
    reading->integers.step = step ? step : 1;
    reading->integers.previous = passes_extend(first - (uint64_t)reading->integers.step, width);
    reading->integer_step &= count >= SHORTEST_SEQUENCE;
    reading->float_step &= count >= SHORTEST_SEQUENCE;
    if (!reading->as_floats)
        return;
    reading->first_float = reading->near_runs.anchor = passes_float_at(piece, 0, width);
    reading->near_runs.breaks++;
    reading->step = passes_float_at(piece, second, width) - reading->first_float;
    reading->previous_float = reading->first_float - reading->step;
}

static bool keeps_float_step(struct reading *reading, const void *piece, size_t count, size_t width)
{
    double rounding = 4 * (width == 4 ? FLT_EPSILON : DBL_EPSILON);
    double previous = reading->previous_float, step = reading->step;
    double origin = fabs(reading->first_float) + fabs(step);
    for (size_t i = 0; i < count; i++) {
        double value = passes_float_at(piece, i, width), error = fabs(value - previous - step);
        if (!(error <= rounding * (fabs(value) + origin) && 4 * error < fabs(step)))
            return false;
        previous = value;
    }
    reading->previous_float = previous;
    return true;
}

bool census_may_be_narrow(const struct reading *reading, size_t width)
{
    if (reading->as_floats &&
        (!reading->floats.fractional || (width == 8 && !reading->floats.needs_double)))
        return true;
    int64_t range = (int64_t)1 << (4 * width), minimum = reading->integers.minimum;
    return width > 1 && minimum >= -range / 2 &&
           reading->integers.maximum < (minimum < 0 ? range / 2 : range);
}

static bool may_hold(const struct census *census, const struct reading *reading, size_t width)
{
    if (census->plan.guess.kind == GUESS_POINTER)
        return reading->repetitive;
    return reading->repetitive || reading->drifts || reading->integer_step || reading->float_step ||
           census_may_be_narrow(reading, width) || census->figures.distinct ||
           (census->counts_values && width == census->plan.guess.width &&
            dictionary_is_complete(census->tools->scratch));
}

static void add_to_reading(struct census *census, struct reading *reading, const void *piece,
                           size_t bytes, uint64_t offset)
{
    const struct passes *kernels = census->tools->kernels;
    size_t width = width_of(census, reading), count = bytes / width;
    if (!reading->open || !count)
        return;
    if (offset != census->next_offset)
        start_block(reading, piece, count, width);
    if (offset != census->next_offset && offset != 0)
        reading->integer_step = reading->float_step = false;
    reading->elements += count;
    kernels->integers(piece, count, width, &reading->integers);
    reading->integer_step &= reading->integers.steps == reading->elements;
    if (reading->as_floats)
        kernels->floats(piece, count, width, &reading->floats);
    if (reading->drifts)
        kernels->runs(piece, count, width, &reading->near_runs);
    if (reading->float_step)
        reading->float_step = keeps_float_step(reading, piece, count, width);
    if (census->counts_values && width == census->plan.guess.width)
        dictionary_add(census->tools->scratch, piece, count);
    reading->open = may_hold(census, reading, width);
}

static void take_reference(struct census *census, const void *piece, size_t words, size_t phase)
{
    size_t columns = census->figures.stride / 4;
    for (size_t i = 0; i < columns; i++)
        census->reference[(phase + i) % columns] = i < words ? PASSES_LOAD(uint32_t, piece, i) : 0;
    for (size_t at = columns; at < CENSUS_PERIOD; at++)
        census->reference[at] = census->reference[at - columns];
    memset(census->varying, 0, sizeof census->varying);
    memset(census->magnitude, 0, sizeof census->magnitude);
    census->has_reference = true;
}

/* Folds the period's records into one, and says whether any column is constant or narrow. */
static bool fold_columns(struct census *census)
{
    size_t columns = census->figures.stride / 4;
    bool promising = false;
    for (size_t i = 0; i < columns; i++) {
        struct column column = {.reference = census->reference[i]};
        for (size_t at = i; at < CENSUS_PERIOD; at += columns) {
            column.varying |= census->varying[at];
            column.magnitude |= census->magnitude[at];
        }
        census->figures.columns[i] = column;
        promising |= column.varying << 3 == 0 || column.magnitude <= UINT16_MAX;
    }
    return promising;
}

static void add_to_columns(struct census *census, const char *piece, size_t words, uint64_t offset)
{
    size_t period = CENSUS_PERIOD - CENSUS_PERIOD % (2 * census->figures.stride);
    size_t phase = offset / 4 % period;
    if (!census->has_reference)
        take_reference(census, piece, words, phase);
    for (size_t done = 0; done < words; phase = 0) {
        size_t count = words - done < period - phase ? words - done : period - phase;
        struct column_tally tally = {census->reference + phase, census->varying + phase,
                                     census->magnitude + phase};
        census->tools->kernels->columns(piece + 4 * done, count, tally);
        done += count;
    }
    if (words >= 4 * CENSUS_PERIOD && !fold_columns(census))
        census->figures.stride = 0;
}

static void collect_oddities(struct census *census, const void *piece, size_t words)
{
    size_t room = sizeof census->oddities / sizeof *census->oddities;
    for (size_t i = 0; i < words && census->oddity_count < room; i++) {
        uint64_t word = PASSES_LOAD(uint64_t, piece, i);
        if (word)
            census->oddities[census->oddity_count++] = word;
    }
}

void census_add(struct census *census, const void *piece, size_t bytes, uint64_t offset)
{
    for (size_t i = 0; i < CENSUS_WIDTHS; i++)
        add_to_reading(census, &census->figures.readings[i], piece, bytes, offset);
    if (census->figures.stride)
        add_to_columns(census, piece, bytes / 4, offset);
    const struct integer_tally *by_byte = &census->figures.readings[0].integers;
    if (census->plan.guess.kind == GUESS_BLANK && (by_byte->minimum || by_byte->maximum))
        collect_oddities(census, piece, bytes / 8);
    census->next_offset = offset + bytes;
}

void census_skip(struct census *census, uint64_t zero_bytes, uint64_t unseen_bytes)
{
    census->zero_bytes += zero_bytes;
    census->unseen_bytes += unseen_bytes;
}

static void allow_for_gaps(const struct census *census, struct reading *reading)
{
    struct integer_tally *integers = &reading->integers;
    uint64_t bytes = census->unseen_bytes + (integers->common ? census->zero_bytes : 0);
    uint64_t others = bytes / width_of(census, reading);
    integers->commons -= others < integers->commons ? others : integers->commons;
    reading->integer_step = reading->float_step = false;
    if (!census->zero_bytes)
        return;
    integers->minimum = integers->minimum > 0 ? 0 : integers->minimum;
    integers->maximum = integers->maximum < 0 ? 0 : integers->maximum;
    reading->floats.minimum = reading->floats.minimum > 0 ? 0 : reading->floats.minimum;
    reading->floats.maximum = reading->floats.maximum < 0 ? 0 : reading->floats.maximum;
}

static void count_skipped(struct census *census)
{
    for (size_t i = 0; i < CENSUS_WIDTHS && census->zero_bytes + census->unseen_bytes; i++)
        allow_for_gaps(census, &census->figures.readings[i]);
    if (!census->zero_bytes)
        return;
    for (size_t at = 0; at < CENSUS_PERIOD && census->has_reference; at++)
        census->varying[at] |= census->reference[at];
    if (census->counts_values && dictionary_is_complete(census->tools->scratch))
        dictionary_add(census->tools->scratch, &(uint64_t){0}, 1);
}

const struct census_figures *census_finish(struct census *census)
{
    struct census_figures *figures = &census->figures;
    struct dictionary *dictionary = census->tools->scratch;
    count_skipped(census);
    if (figures->stride && !(census->has_reference && fold_columns(census)))
        figures->stride = 0;
    for (size_t i = 0; i < CENSUS_WIDTHS; i++)
        figures->readings[i].open &= figures->readings[i].elements != 0;
    if (census->counts_values && dictionary_is_complete(dictionary)) {
        figures->distinct = dictionary->distinct;
        figures->top_count = dictionary_top(dictionary, figures->top, CENSUS_TOP_VALUES);
    }
    if (census->oddity_count)
        figures->guess = guess_element(census->oddities, 8 * census->oddity_count,
                                       census->plan.max_width, census->tools);
    return figures;
}
