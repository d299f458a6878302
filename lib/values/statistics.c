#include "values/statistics.h"

#include <float.h>
#include <math.h>

enum {
    SHORTEST_SEQUENCE = 16,
    SHORTEST_ROW_WORDS = 64,
    ROWS_AT_ONCE = 16,
    JUDGED_WORDS = 4096, /* after a piece of so many, it pays to ask whether columns still matter */
};

static size_t width_of(const struct statistics *statistics, const struct reading *reading)
{
    return (size_t)1 << (reading - statistics->figures.readings);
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
static struct reading plan_reading(const struct statistics *statistics, size_t width,
                                   const void *sample, size_t count)
{
    const struct passes *kernels = statistics->tools->kernels;
    struct guess guess = statistics->plan.guess;
    struct reading reading =
        empty_reading(guess_common(sample, count, width), statistics->plan.tolerance);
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
static size_t dictionary_limit(const struct statistics_plan *plan)
{
    size_t width = plan->guess.width;
    size_t limit = width == 1 ? 16 : width == 2 ? 256 : DICTIONARY_MAX_VALUES;
    uint64_t affordable = plan->bytes / width / 16 + 2;
    return affordable < limit ? affordable : limit;
}

static void find_background(struct statistics *statistics, const void *sample, size_t words)
{
    statistics->background = (uint64_t)guess_common(sample, words, 8);
    statistics->has_background =
        4 * statistics->tools->kernels->squeeze(sample, words, statistics->background,
                                                statistics->squeezed, (uintptr_t)sample) <
        words;
}

void statistics_begin(struct statistics *statistics, const struct statistics_plan *plan,
                      const void *sample, size_t sample_bytes, const struct guess_tools *tools)
{
    enum guess_kind kind = plan->guess.kind;
    statistics->plan = *plan;
    statistics->tools = tools;
    statistics->figures = (struct figures){.guess = plan->guess};
    statistics->next_offset = UINT64_MAX;
    statistics->has_reference = false;
    statistics->upcoming = statistics->oddity_count = 0;
    find_background(statistics, sample, sample_bytes / 8);
    statistics->zero_bytes = statistics->unseen_bytes = 0;
    statistics->counts_values =
        (kind == GUESS_INTEGER || kind == GUESS_FLOAT) && !plan->known_distinct;
    if (plan->known_distinct <= dictionary_limit(plan))
        statistics->figures.distinct = plan->known_distinct;
    if (kind == GUESS_TEXT) { /* unless it is declared as small numbers, which may come in runs */
        struct reading bytes = plan_reading(statistics, 1, sample, sample_bytes);
        statistics->figures.readings[0] = bytes.repetitive ? bytes : (struct reading){0};
        return;
    }
    statistics->figures.stride =
        kind != GUESS_INTEGER && plan->stride == plan->guess.width ? 0 : plan->stride;
    if (statistics->counts_values)
        dictionary_begin(tools->scratch, plan->guess.width, dictionary_limit(plan));
    bool one_width = plan->type_is_known || kind == GUESS_POINTER;
    for (size_t i = 0, width = 1; width <= plan->max_width; i++, width *= 2)
        if (!one_width || width == plan->guess.width)
            statistics->figures.readings[i] =
                plan_reading(statistics, width, sample, sample_bytes / width);
}

bool statistics_is_open(const struct statistics *statistics)
{
    bool open = statistics->figures.stride != 0;
    for (size_t i = 0; i < STATISTICS_WIDTHS; i++)
        open |= statistics->figures.readings[i].open;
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

bool statistics_may_be_narrow(const struct reading *reading, size_t width)
{
    if (reading->as_floats &&
        (!reading->floats.fractional || (width == 8 && !reading->floats.needs_double)))
        return true;
    int64_t range = (int64_t)1 << (4 * width), minimum = reading->integers.minimum;
    return width > 1 && minimum >= -range / 2 &&
           reading->integers.maximum < (minimum < 0 ? range / 2 : range);
}

static bool may_hold(const struct statistics *statistics, const struct reading *reading,
                     size_t width)
{
    if (statistics->plan.guess.kind == GUESS_POINTER)
        return reading->repetitive;
    return reading->repetitive || reading->drifts || reading->integer_step || reading->float_step ||
           statistics_may_be_narrow(reading, width) || statistics->figures.distinct ||
           (statistics->counts_values && width == statistics->plan.guess.width &&
            dictionary_is_complete(statistics->tools->scratch));
}

/* ---- Readings */

static void begin_piece(const struct statistics *statistics, struct reading *reading,
                        const void *piece, size_t bytes, uint64_t offset)
{
    size_t width = width_of(statistics, reading), count = bytes / width;
    if (offset != statistics->next_offset)
        start_block(reading, piece, count, width);
    if (offset != statistics->next_offset && offset != 0)
        reading->integer_step = reading->float_step = false;
    if (!reading->integer_step)
        reading->integers.step = 0;
    reading->elements += count;
}

static bool has_dictionary(const struct statistics *statistics, size_t width)
{
    return statistics->counts_values && width == statistics->plan.guess.width;
}

static void gather(struct statistics *statistics, struct reading *reading, const void *piece,
                   size_t bytes, uintptr_t upcoming)
{
    const struct passes *kernels = statistics->tools->kernels;
    size_t width = width_of(statistics, reading), count = bytes / width;
    kernels->integers(piece, count, width, &reading->integers);
    reading->integer_step &= reading->integers.steps == reading->elements;
    struct dictionary_hints hints = {kernels, reading->integers.minimum, reading->integers.maximum,
                                     upcoming ? upcoming : (uintptr_t)piece};
    bool has_news = !has_dictionary(statistics, width) ||
                    dictionary_add_hinted(statistics->tools->scratch, piece, count, &hints);
    if (reading->as_floats && has_news)
        kernels->floats(piece, count, width, &reading->floats);
    if (reading->drifts)
        kernels->runs(piece, count, width, &reading->near_runs);
    if (reading->float_step)
        reading->float_step = keeps_float_step(reading, piece, count, width);
}

/* Whether a background word that follows another can only add to counts. */
static bool ignores_background(const struct statistics *statistics, const struct reading *reading)
{
    uint64_t word = statistics->background;
    return !reading->integer_step && !reading->float_step &&
           (!reading->drifts || width_of(statistics, reading) == 8 || word >> 32 == (uint32_t)word);
}

static void count_background(struct statistics *statistics, struct reading *reading, size_t words)
{
    size_t width = width_of(statistics, reading), count = 8 / width;
    const uint64_t *word = &statistics->background;
    int64_t previous = passes_integer_at(word, count - 1, width);
    for (size_t i = 0; i < count; i++) {
        int64_t value = passes_integer_at(word, i, width);
        reading->integers.commons += value == reading->integers.common ? words : 0;
        reading->integers.repeats += value == previous ? words : 0;
        if (has_dictionary(statistics, width))
            dictionary_add_again(statistics->tools->scratch, passes_truncate(value, width), words);
        previous = value;
    }
}

static void gather_squeezed(struct statistics *statistics, struct reading *const *readings,
                            size_t reading_count, const char *piece, size_t words)
{
    const size_t room = sizeof statistics->squeezed / sizeof *statistics->squeezed;
    size_t left_out = words;
    uintptr_t upcoming = statistics->upcoming ? statistics->upcoming : (uintptr_t)piece;
    for (size_t done = 0, kept; done < words; left_out -= kept) {
        for (kept = 0; done < words && kept < room / 2;) {
            size_t count = words - done < room / 2 ? words - done : room / 2;
            kept += statistics->tools->kernels->squeeze(
                piece + 8 * done, count, statistics->background, statistics->squeezed + kept,
                upcoming + 8 * done);
            done += count;
        }
        for (size_t i = 0; i < reading_count; i++)
            gather(statistics, readings[i], statistics->squeezed, 8 * kept, 0);
    }
    for (size_t i = 0; i < reading_count; i++)
        count_background(statistics, readings[i], left_out);
}

static void add_to_readings(struct statistics *statistics, const void *piece, size_t bytes,
                            uint64_t offset)
{
    struct reading *readings[STATISTICS_WIDTHS];
    size_t count = 0;
    bool squeezes = statistics->has_background && bytes % 8 == 0;
    for (size_t i = 0; i < STATISTICS_WIDTHS; i++) {
        struct reading *reading = &statistics->figures.readings[i];
        if (!reading->open || bytes < width_of(statistics, reading))
            continue;
        begin_piece(statistics, reading, piece, bytes, offset);
        squeezes &= ignores_background(statistics, reading);
        readings[count++] = reading;
    }
    if (squeezes && count)
        gather_squeezed(statistics, readings, count, piece, bytes / 8);
    for (size_t i = 0; i < count; i++) {
        if (!squeezes)
            gather(statistics, readings[i], piece, bytes, statistics->upcoming);
        readings[i]->open = may_hold(statistics, readings[i], width_of(statistics, readings[i]));
    }
}

/* ---- Columns */

static void take_reference(struct statistics *statistics, const void *piece, size_t words,
                           uint64_t first_word)
{
    size_t columns = statistics->figures.stride / 4, row_words = columns;
    while (row_words % 8 || row_words < SHORTEST_ROW_WORDS)
        row_words += columns;
    for (size_t i = 0; i < columns; i++)
        statistics->reference[(first_word + i) % columns] =
            i < words ? PASSES_LOAD(uint32_t, piece, i) : 0;
    for (size_t at = columns; at < row_words; at++)
        statistics->reference[at] = statistics->reference[at - columns];
    memset(statistics->varying, 0, row_words * sizeof *statistics->varying);
    memset(statistics->magnitude, 0, row_words * sizeof *statistics->magnitude);
    statistics->row_words = row_words;
    statistics->has_reference = true;
}

/* Folds the row's records into one, and says whether any column is constant or narrow. */
static bool fold_columns(struct statistics *statistics)
{
    size_t columns = statistics->figures.stride / 4;
    bool promising = false;
    for (size_t i = 0; i < columns; i++) {
        struct column column = {.reference = statistics->reference[i]};
        for (size_t at = i; at < statistics->row_words; at += columns) {
            column.varying |= statistics->varying[at];
            column.magnitude |= statistics->magnitude[at];
        }
        statistics->figures.columns[i] = column;
        promising |= column.varying << 3 == 0 || column.magnitude <= UINT16_MAX;
    }
    return promising;
}

static void add_to_columns(struct statistics *statistics, const char *piece, size_t words,
                           uint64_t offset)
{
    if (!statistics->has_reference)
        take_reference(statistics, piece, words, offset / 4);
    size_t row_words = statistics->row_words, phase = offset / 4 % row_words;
    for (size_t done = 0; done < words; phase = 0) {
        size_t count = words - done < row_words - phase ? words - done : row_words - phase;
        size_t rows = count == row_words ? (words - done) / row_words : 1;
        rows = rows < ROWS_AT_ONCE ? rows : ROWS_AT_ONCE;
        struct column_summary summary = {statistics->reference + phase, statistics->varying + phase,
                                         statistics->magnitude + phase};
        statistics->tools->kernels->columns(piece + 4 * done, count, rows, summary);
        done += rows * count;
    }
    if (words >= JUDGED_WORDS && !fold_columns(statistics))
        statistics->figures.stride = 0;
}

/* ---- Pieces */

static void collect_oddities(struct statistics *statistics, const void *piece, size_t words)
{
    size_t room = sizeof statistics->oddities / sizeof *statistics->oddities;
    for (size_t i = 0; i < words && statistics->oddity_count < room; i++) {
        uint64_t word = PASSES_LOAD(uint64_t, piece, i);
        if (word)
            statistics->oddities[statistics->oddity_count++] = word;
    }
}

void statistics_add(struct statistics *statistics, const void *piece, size_t bytes, uint64_t offset)
{
    add_to_readings(statistics, piece, bytes, offset);
    if (statistics->figures.stride)
        add_to_columns(statistics, piece, bytes / 4, offset);
    const struct integer_summary *by_byte = &statistics->figures.readings[0].integers;
    if (statistics->plan.guess.kind == GUESS_BLANK && (by_byte->minimum || by_byte->maximum))
        collect_oddities(statistics, piece, bytes / 8);
    statistics->next_offset = offset + bytes;
}

void statistics_skip(struct statistics *statistics, uint64_t zero_bytes, uint64_t unseen_bytes)
{
    statistics->zero_bytes += zero_bytes;
    statistics->unseen_bytes += unseen_bytes;
}

static void allow_for_gaps(const struct statistics *statistics, struct reading *reading)
{
    struct integer_summary *integers = &reading->integers;
    uint64_t bytes = statistics->unseen_bytes + (integers->common ? statistics->zero_bytes : 0);
    uint64_t others = bytes / width_of(statistics, reading);
    integers->commons -= others < integers->commons ? others : integers->commons;
    reading->integer_step = reading->float_step = false;
    if (!statistics->zero_bytes)
        return;
    integers->minimum = integers->minimum > 0 ? 0 : integers->minimum;
    integers->maximum = integers->maximum < 0 ? 0 : integers->maximum;
    reading->floats.minimum = reading->floats.minimum > 0 ? 0 : reading->floats.minimum;
    reading->floats.maximum = reading->floats.maximum < 0 ? 0 : reading->floats.maximum;
}

static void count_skipped(struct statistics *statistics)
{
    for (size_t i = 0; i < STATISTICS_WIDTHS && statistics->zero_bytes + statistics->unseen_bytes;
         i++)
        allow_for_gaps(statistics, &statistics->figures.readings[i]);
    if (!statistics->zero_bytes)
        return;
    for (size_t at = 0; statistics->has_reference && at < statistics->row_words; at++)
        statistics->varying[at] |= statistics->reference[at];
    if (statistics->counts_values && dictionary_is_complete(statistics->tools->scratch))
        dictionary_add(statistics->tools->scratch, &(uint64_t){0}, 1);
}

const struct figures *statistics_finish(struct statistics *statistics)
{
    struct figures *figures = &statistics->figures;
    struct dictionary *dictionary = statistics->tools->scratch;
    count_skipped(statistics);
    if (statistics->counts_values)
        dictionary_settle(dictionary);
    if (figures->stride && !(statistics->has_reference && fold_columns(statistics)))
        figures->stride = 0;
    for (size_t i = 0; i < STATISTICS_WIDTHS; i++)
        figures->readings[i].open &= figures->readings[i].elements != 0;
    if (statistics->counts_values && dictionary_is_complete(dictionary)) {
        figures->distinct = dictionary->distinct;
        figures->top_count = dictionary_top(dictionary, figures->top, STATISTICS_TOP_VALUES);
    }
    if (statistics->oddity_count)
        figures->guess = guess_element(statistics->oddities, 8 * statistics->oddity_count,
                                       statistics->plan.max_width, statistics->tools);
    return figures;
}
