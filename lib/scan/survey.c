#include "scan/survey.h"

#include "state/settings.h"

enum {
    OWN_GUESS_BYTES = 256 << 10,
    FEWEST_SPOTS = 16,
    MOST_SPOTS = 128,
    STRIDE_SAMPLE_BYTES = 4096,
    LONGEST_POOLED_STRIDE = 128,
    SMALLEST_CONSTANT_BYTES = 32,
};

static struct reader reader_of(struct survey *survey, const struct target *target)
{
    return (struct reader){.residency = &survey->residency,
                           .object = &target->object,
                           .forked = survey->forked,
                           .shared_mapping = target->shared_mapping,
                           .shares_pages = survey->shares_pages,
                           .end = target->object.bytes};
}

static unsigned stale_cells_of(struct reader *reader, const struct target *target)
{
    return stale_cells(reader->residency, target->object.start, target->object.bytes, target->notes,
                       reader_peek(reader));
}

/* Parts spread evenly over the targets, at places that do not fall in step with the data. */
static size_t take_sample(struct survey *survey, const struct target *targets, size_t count,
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
        uint64_t part = target->object.bytes / parts & ~(uint64_t)7;
        uint64_t jitter = part > length ? (spot + 1) * GOLDEN_FACTOR % (part - length) : 0;
        struct reader reader = reader_of(survey, target);
        reader.stale_cells = stale = target == previous ? stale : stale_cells_of(&reader, target);
        previous = target;
        struct piece piece = {0};
        /* Where only the front of a part was touched, the second try finds that. */
        for (int tries = jitter ? 2 : 1; tries-- && !piece.bytes; jitter = 0) {
            reader.offset = spot % parts * part + (jitter & ~(uint64_t)7);
            reader.end = (spot % parts + 1) * part;
            reader_next(&reader, survey->sample + filled, length, &piece);
        }
        filled += piece.bytes;
    }
    return filled;
}

static size_t max_width_of(const struct target *targets, size_t count)
{
    uint64_t bits = 8;
    for (size_t i = 0; i < count; i++)
        bits |= targets[i].object.bytes;
    return bits & -bits;
}

uint8_t survey_likeness(struct survey *survey, struct target *target)
{
    if (target->object.bytes < OWN_GUESS_BYTES)
        return 0;
    size_t bytes = take_sample(survey, target, 1, GUESS_MAX_SAMPLE / 4);
    struct guess guess =
        guess_element(survey->sample, bytes, max_width_of(target, 1), &survey->tools);
    const char *sample = survey->sample;
    bool repeats =
        bytes > 8 &&
        5 * survey->tools.kernels->equal_bytes(sample, sample + 8, bytes - 8) > 2 * bytes;
    return (uint8_t)(guess.kind << 5 | guess.width << 1 | repeats);
}

/* Small blocks of one size are records by themselves. */
static size_t find_stride(struct survey *survey, const struct group *group)
{
    uint64_t bytes = group->largest->object.bytes;
    if (bytes <= GUESS_MAX_STRIDE) {
        for (size_t i = 0; i < group->count; i++)
            if (group->targets[i].object.bytes != bytes)
                return 0;
        return bytes % 4 ? 0 : bytes;
    }
    /* The middle is more typical than the front, which is the second choice. */
    struct piece piece = {0};
    for (uint64_t offset = bytes / 2 & ~(uint64_t)(READER_PIECE_BYTES - 1);; offset = 0) {
        struct reader reader = reader_of(survey, group->largest);
        reader.offset = offset;
        reader_next(&reader, survey->piece, STRIDE_SAMPLE_BYTES, &piece);
        if (piece.bytes == STRIDE_SAMPLE_BYTES || !offset)
            break;
    }
    /* A pool that hands out several sorts of objects in turn has a long period, not records. */
    size_t stride = guess_stride(survey->piece, piece.bytes, survey->tools.kernels);
    return stride > LONGEST_POOLED_STRIDE && bytes % stride ? 0 : stride;
}

static void begin_statistics(struct survey *survey, const struct group *group)
{
    struct statistics_plan plan = {.max_width = max_width_of(group->targets, group->count),
                                   .tolerance = settings.tolerance};
    for (size_t i = 0; i < group->count; i++)
        plan.bytes += group->targets[i].object.bytes;
    size_t wanted = plan.bytes < OWN_GUESS_BYTES ? GUESS_MAX_SAMPLE / 4 : GUESS_MAX_SAMPLE;
    size_t bytes = take_sample(survey, group->targets, group->count, wanted);
    plan.guess = guess_element(survey->sample, bytes, plan.max_width, &survey->tools);
    if (plan.guess.kind != GUESS_TEXT && plan.guess.kind != GUESS_BLANK)
        plan.stride = find_stride(survey, group);
    statistics_begin(&survey->statistics, &plan, survey->sample, bytes, &survey->tools);
}

static void add_to_map(struct survey *survey, struct group *group, struct piece piece)
{
    const struct statistics *statistics = &survey->statistics;
    size_t lag =
        statistics->figures.stride ? statistics->figures.stride : statistics->plan.guess.width;
    uint64_t cell_bytes = (group->largest->object.bytes + SURVEY_MAP_CELLS - 1) / SURVEY_MAP_CELLS;
    for (size_t at = lag, bytes; at < piece.bytes; at += bytes) {
        uint64_t cell = (piece.offset + at) / cell_bytes;
        uint64_t rest = (cell + 1) * cell_bytes - (piece.offset + at);
        bytes = rest < piece.bytes - at ? rest : piece.bytes - at;
        group->compared[cell] += bytes;
        group->repeated[cell] +=
            survey->tools.kernels->equal_bytes(survey->piece + at, survey->piece + at - lag, bytes);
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

void survey_add_to_total(struct block_total *total, const struct target *target)
{
    uint64_t blocks = (target->weight + target->object.bytes / 2) / target->object.bytes;
    total->blocks += blocks;
    total->bytes += blocks * target->object.bytes;
    total->resident_bytes += blocks * target->resident_bytes;
}

/* Another thread may have freed it during the read, and what was read is then nobody's data. */
static bool is_still_live(const struct target *target)
{
    struct block block;
    return !target->id || (blocks_read(target->id, &block) && block.serial == target->serial);
}

static void note_uniform(struct group *group, struct target *target, uint64_t word)
{
    target->hash = 0;
    survey_add_to_total(word ? &group->constant : &group->zero, target);
    group->constant_bits = word ? word : group->constant_bits;
}

/* Whether several of the group's next blocks lie close behind it. */
static bool is_in_pool(const struct group *group, const struct target *target)
{
    const size_t neighbours = 4;
    return (size_t)(target - group->targets) + neighbours < group->count &&
           target[neighbours].object.start - target->object.start < READER_PIECE_BYTES / 2;
}

static void read_target(struct survey *survey, struct group *group, struct target *target)
{
    struct reader reader = reader_of(survey, target);
    reader.ahead = is_in_pool(group, target) ? &survey->ahead : NULL;
    reader.stale_cells = stale_cells_of(&reader, target);
    struct piece piece;
    uint64_t word = 0, hash = 0, zero_pages = 0;
    bool uniform = true, first = true;
    for (; reader_next(&reader, survey->piece, sizeof survey->piece, &piece); first = false) {
        if (first)
            memcpy(&word, survey->piece, piece.bytes < 8 ? piece.bytes : 8);
        uniform = uniform && repeats_word(survey->piece, piece.bytes, word);
        zero_pages += zero_page_bytes(survey->piece, piece);
        hash = survey->tools.kernels->hash(survey->piece, piece.bytes, hash + piece.offset);
        if (!statistics_is_open(&survey->statistics))
            continue;
        statistics_add(&survey->statistics, survey->piece, piece.bytes, piece.offset);
        if (target == group->largest && !inventory_is_sampled(target))
            add_to_map(survey, group, piece);
    }
    survey->error = reader.error ? reader.error : survey->error;
    if (!is_still_live(target) || (inventory_is_sampled(target) && !reader.resident_bytes))
        return;
    target->resident_bytes = reader.resident_bytes;
    target->own_bytes = reader.own_bytes;
    bool whole = !reader.stale_bytes && !reader.unseen_bytes && !reader.unreadable_bytes;
    target->hash = whole && !first ? hash | 1 : 0;
    survey_add_to_total(&group->total, target);
    group->untouched_bytes += reader.untouched_bytes;
    group->unreadable_bytes += reader.unreadable_bytes;
    uint64_t zero_bytes = reader.untouched_bytes + reader.doubtful_bytes;
    /* A block with nothing written yet does not speak against what its siblings hold. */
    if (!first)
        statistics_skip(&survey->statistics, zero_bytes, reader.unseen_bytes);
    uniform &= !first && !reader.unseen_bytes &&
               (!word || (!zero_bytes && target->object.bytes >= SMALLEST_CONSTANT_BYTES));
    if (uniform)
        note_uniform(group, target, word);
    else
        group->zero_page_bytes +=
            zero_pages < reader.resident_bytes ? zero_pages : reader.resident_bytes;
    if (target->id)
        blocks_set_note(target->id, target->serial, SURVEY_UNIFORM_NOTE, uniform);
}

static bool looks_wiped(struct survey *survey, const struct target *target)
{
    struct reader reader = reader_of(survey, target);
    reader.stale_cells = stale_cells_of(&reader, target);
    struct piece piece;
    for (size_t capacity = 64; reader_next(&reader, survey->piece, capacity, &piece);
         capacity = sizeof survey->piece)
        if (!repeats_word(survey->piece, piece.bytes, 0))
            return false;
    return reader.resident_bytes != 0;
}

/* Returns how many targets are left. */
static size_t drop_wiped(struct survey *survey, struct target *targets, size_t count)
{
    for (size_t i = 0; i < count && count > 1 && survey->last_serial; i++)
        if (targets[i].serial == survey->last_serial && looks_wiped(survey, &targets[i])) {
            memmove(targets + i, targets + i + 1, (count - i - 1) * sizeof *targets);
            return count - 1;
        }
    return count;
}

void survey_group(struct survey *survey, struct group *group, struct target *targets, size_t count)
{
    count = drop_wiped(survey, targets, count);
    *group = (struct group){.targets = targets, .count = count, .largest = targets};
    for (size_t i = 1; i < count; i++)
        if (targets[i].object.bytes > group->largest->object.bytes)
            group->largest = &targets[i];
    begin_statistics(survey, group);
    survey->ahead.bytes = 0;
    for (size_t i = 0; i < count; i++)
        read_target(survey, group, &targets[i]);
    group->promising = statistics_is_open(&survey->statistics);
    group->figures = *statistics_finish(&survey->statistics);
}
