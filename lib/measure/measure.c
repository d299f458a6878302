#include "measure/measure.h"

#include "base/compiler.h"
#include "measure/stale.h"

enum {
    OWN_GUESS_BYTES = 256 << 10,
    FEWEST_SPOTS = 16,
    MOST_SPOTS = 128,
    STRIDE_SAMPLE_BYTES = 4096,
    LONGEST_POOLED_STRIDE = 128,
    SMALLEST_CONSTANT_BYTES = 32,
};

void measure_begin(struct measure *measure, struct source *source, const struct plan *plan)
{
    measure->plan = *plan;
    measure->plan.tools.scratch = &measure->dictionary;
    measure->error = 0;
    pages_open(&measure->pages, source);
}

static struct reader reader_of(struct measure *measure, const struct target *target)
{
    return (struct reader){
        .pages = &measure->pages, .block = &target->block, .end = target->block.bytes};
}

static unsigned stale_cells_of(struct reader *reader)
{
    return stale_cells(reader->pages, reader->block, reader_peek(reader));
}

/* Parts spread evenly over the targets, at places that do not fall in step with the data. */
static size_t take_sample(struct measure *measure, const struct target *targets, size_t count,
                          size_t wanted)
{
    if (!count)
        return 0;
    size_t spots = count < FEWEST_SPOTS ? FEWEST_SPOTS : count < MOST_SPOTS ? count : MOST_SPOTS;
    size_t parts = (spots + count - 1) / count, length = wanted / spots & ~(size_t)7, filled = 0;
    const struct target *previous = NULL;
    unsigned stale = 0;
    for (size_t spot = 0; spot < spots; spot++) {
        const struct target *target = &targets[spot * count / spots];
        uint64_t part = target->block.bytes / parts & ~(uint64_t)7;
        uint64_t jitter = part > length ? (spot + 1) * GOLDEN_FACTOR % (part - length) : 0;
        struct reader reader = reader_of(measure, target);
        reader.stale_cells = stale = target == previous ? stale : stale_cells_of(&reader);
        previous = target;
        struct piece piece = {0};
        /* Where only the front of a part was touched, the second try finds that. */
        for (int tries = jitter ? 2 : 1; tries-- && !piece.bytes; jitter = 0) {
            reader.offset = spot % parts * part + (jitter & ~(uint64_t)7);
            reader.end = (spot % parts + 1) * part;
            reader_next(&reader, measure->sample + filled, length, &piece);
        }
        filled += piece.bytes;
    }
    return filled;
}

static size_t max_width_of(const struct target *targets, size_t count)
{
    uint64_t bits = 8;
    for (size_t i = 0; i < count; i++)
        bits |= targets[i].block.bytes;
    return bits & -bits;
}

uint8_t measure_likeness(struct measure *measure, const struct target *target)
{
    if (target->block.bytes < OWN_GUESS_BYTES)
        return 0;
    size_t bytes = take_sample(measure, target, 1, GUESS_MAX_SAMPLE / 4);
    struct guess guess =
        guess_element(measure->sample, bytes, max_width_of(target, 1), &measure->plan.tools);
    const char *sample = measure->sample;
    bool repeats =
        bytes > 8 &&
        5 * measure->plan.tools.kernels->equal_bytes(sample, sample + 8, bytes - 8) > 2 * bytes;
    return (uint8_t)(guess.kind << 5 | guess.width << 1 | repeats);
}

/* Small blocks of one size are records by themselves. */
static size_t find_stride(struct measure *measure, const struct group *group)
{
    uint64_t bytes = group->largest->block.bytes;
    if (bytes <= GUESS_MAX_STRIDE) {
        for (size_t i = 0; i < group->count; i++)
            if (group->targets[i].block.bytes != bytes)
                return 0;
        return bytes % 4 ? 0 : bytes;
    }
    /* The middle is more typical than the front, which is the second choice. */
    struct piece piece = {0};
    for (uint64_t offset = bytes / 2 & ~(uint64_t)(READER_PIECE_BYTES - 1);; offset = 0) {
        struct reader reader = reader_of(measure, group->largest);
        reader.offset = offset;
        reader_next(&reader, measure->piece, STRIDE_SAMPLE_BYTES, &piece);
        if (piece.bytes == STRIDE_SAMPLE_BYTES || !offset)
            break;
    }
    /* A pool that hands out several sorts of objects in turn has a long period, not records. */
    size_t stride = guess_stride(measure->piece, piece.bytes, measure->plan.tools.kernels);
    return stride > LONGEST_POOLED_STRIDE && bytes % stride ? 0 : stride;
}

static void begin_statistics(struct measure *measure, const struct group *group)
{
    struct statistics_plan plan = {.max_width = max_width_of(group->targets, group->count),
                                   .tolerance = measure->plan.tolerance};
    for (size_t i = 0; i < group->count; i++)
        plan.bytes += group->targets[i].block.bytes;
    size_t wanted = plan.bytes < OWN_GUESS_BYTES ? GUESS_MAX_SAMPLE / 4 : GUESS_MAX_SAMPLE;
    size_t bytes = take_sample(measure, group->targets, group->count, wanted);
    plan.guess = guess_element(measure->sample, bytes, plan.max_width, &measure->plan.tools);
    if (plan.guess.kind != GUESS_TEXT && plan.guess.kind != GUESS_BLANK)
        plan.stride = find_stride(measure, group);
    statistics_begin(&measure->statistics, &plan, measure->sample, bytes, &measure->plan.tools);
}

static void add_to_map(struct measure *measure, struct group *group, struct piece piece)
{
    const struct statistics *statistics = &measure->statistics;
    size_t lag =
        statistics->figures.stride ? statistics->figures.stride : statistics->plan.guess.width;
    uint64_t cell_bytes = (group->largest->block.bytes + MEASURE_MAP_CELLS - 1) / MEASURE_MAP_CELLS;
    for (size_t at = lag, bytes; at < piece.bytes; at += bytes) {
        uint64_t cell = (piece.offset + at) / cell_bytes;
        uint64_t rest = (cell + 1) * cell_bytes - (piece.offset + at);
        bytes = rest < piece.bytes - at ? rest : piece.bytes - at;
        group->compared[cell] += bytes;
        group->repeated[cell] += measure->plan.tools.kernels->equal_bytes(
            measure->piece + at, measure->piece + at - lag, bytes);
    }
}

static bool repeats_word(const char *piece, size_t bytes, uint64_t word)
{
    return !memcmp(piece, &word, bytes < 8 ? bytes : 8) &&
           (bytes <= 8 || !memcmp(piece, piece + 8, bytes - 8));
}

/* The page-sized parts of a block that hold only zeros, as the unused end of a cleared pool does.
 */
static uint64_t zero_page_bytes(const char *bytes, struct piece piece)
{
    uint64_t found = 0;
    for (size_t at = -piece.offset % PAGE_BYTES; at + PAGE_BYTES <= piece.bytes; at += PAGE_BYTES)
        found += repeats_word(bytes + at, PAGE_BYTES, 0) ? PAGE_BYTES : 0;
    return found;
}

/* Another thread may have freed it during the read, and what was read is then nobody's data. */
static bool is_still_live(struct source *source, const struct target *target)
{
    return !target->id || source->is_live(source, target->id, &target->block);
}

static void note_uniform(struct group *group, struct target *target, uint64_t word)
{
    target->hash = 0;
    target_add_to_total(word ? &group->constant : &group->zero, target);
    group->constant_bits = word ? word : group->constant_bits;
}

/* Whether several of the group's next blocks lie close behind it. */
static bool is_in_pool(const struct group *group, const struct target *target)
{
    const size_t neighbours = 4;
    return (size_t)(target - group->targets) + neighbours < group->count &&
           target[neighbours].block.start - target->block.start < READER_PIECE_BYTES / 2;
}

static void read_target(struct measure *measure, struct group *group, struct target *target)
{
    struct reader reader = reader_of(measure, target);
    reader.ahead = is_in_pool(group, target) ? &measure->ahead : NULL;
    reader.stale_cells = stale_cells_of(&reader);
    struct piece piece;
    uint64_t word = 0, hash = 0, zero_pages = 0;
    bool uniform = true, first = true;
    for (; reader_next(&reader, measure->piece, sizeof measure->piece, &piece); first = false) {
        if (first)
            memcpy(&word, measure->piece, piece.bytes < 8 ? piece.bytes : 8);
        uniform = uniform && repeats_word(measure->piece, piece.bytes, word);
        zero_pages += zero_page_bytes(measure->piece, piece);
        hash = measure->plan.tools.kernels->hash(measure->piece, piece.bytes, hash + piece.offset);
        if (!statistics_is_open(&measure->statistics))
            continue;
        statistics_add(&measure->statistics, measure->piece, piece.bytes, piece.offset);
        if (target == group->largest && !block_is_small(&target->block))
            add_to_map(measure, group, piece);
    }
    measure->error = reader.error ? reader.error : measure->error;
    if (!is_still_live(measure->pages.source, target) ||
        (block_is_small(&target->block) && !reader.resident_bytes))
        return;
    target->resident_bytes = reader.resident_bytes;
    target->own_bytes = reader.own_bytes;
    bool whole = !reader.stale_bytes && !reader.unseen_bytes && !reader.unreadable_bytes;
    target->hash = whole && !first ? hash | 1 : 0;
    target_add_to_total(&group->total, target);
    group->untouched_bytes += reader.untouched_bytes;
    group->unreadable_bytes += reader.unreadable_bytes;
    uint64_t zero_bytes = reader.untouched_bytes + reader.doubtful_bytes;
    /* A block with nothing written yet does not speak against what its siblings hold. */
    if (!first)
        statistics_skip(&measure->statistics, zero_bytes, reader.unseen_bytes);
    uniform &= !first && !reader.unseen_bytes &&
               (!word || (!zero_bytes && target->block.bytes >= SMALLEST_CONSTANT_BYTES));
    if (uniform)
        note_uniform(group, target, word);
    else
        group->zero_page_bytes +=
            zero_pages < reader.resident_bytes ? zero_pages : reader.resident_bytes;
    target->block.notes[BLOCK_LOOK_NOTE] = uniform;
}

static bool looks_wiped(struct measure *measure, const struct target *target)
{
    struct reader reader = reader_of(measure, target);
    reader.stale_cells = stale_cells_of(&reader);
    struct piece piece;
    for (size_t capacity = 64; reader_next(&reader, measure->piece, capacity, &piece);
         capacity = sizeof measure->piece)
        if (!repeats_word(measure->piece, piece.bytes, 0))
            return false;
    return reader.resident_bytes != 0;
}

/* Returns how many targets are left. */
static size_t drop_wiped(struct measure *measure, struct target *targets, size_t count)
{
    for (size_t i = 0; i < count && count > 1 && measure->plan.last_serial; i++)
        if (targets[i].block.serial == measure->plan.last_serial &&
            looks_wiped(measure, &targets[i])) {
            memmove(targets + i, targets + i + 1, (count - i - 1) * sizeof *targets);
            return count - 1;
        }
    return count;
}

void measure_group(struct measure *measure, struct group *group, struct target *targets,
                   size_t count)
{
    count = drop_wiped(measure, targets, count);
    *group = (struct group){.targets = targets, .count = count, .largest = targets};
    for (size_t i = 1; i < count; i++)
        if (targets[i].block.bytes > group->largest->block.bytes)
            group->largest = &targets[i];
    begin_statistics(measure, group);
    measure->ahead.bytes = 0;
    for (size_t i = 0; i < count; i++)
        read_target(measure, group, &targets[i]);
    group->has_open_reading = statistics_is_open(&measure->statistics);
    group->figures = *statistics_finish(&measure->statistics);
}
