#include "measure/measure.h"

#include "base/compiler.h"
#include "measure/stale.h"
#include "values/mixer.h"

enum {
    FEWEST_SPOTS = 16,
    MOST_SPOTS = 128,
    STRIDE_SAMPLE_BYTES = 4096,
    LONGEST_POOLED_STRIDE = 128,
    SMALLEST_CONSTANT_BYTES = 32,
    LEAST_TAIL_BYTES = 64 << 10,
    HUGE_PAGE_BYTES = 2 << 20,
    FEWEST_SLOT_BLOCKS = 8,
    LARGE_GROUP_BYTES = 16 << 20,
    LARGE_PROCESS_BYTES = 128 * HUGE_PAGE_BYTES,
};

void measure_begin(struct measure *measure, struct source *source, const struct plan *plan)
{
    measure->plan = *plan;
    measure->plan.tools.scratch = &measure->dictionary;
    measure->error = 0;
    measure->buffers = &measure->own_buffers;
    pages_open(&measure->pages, source);
}

static struct reader reader_of(struct measure *measure, const struct target *target)
{
    return (struct reader){
        .pages = &measure->pages, .block = &target->block, .end = target->block.bytes};
}

static unsigned stale_cells_of(struct reader *reader)
{
    return stale_cells(reader->pages, reader->block, reader->copy);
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
    struct piece piece = {0};
    struct reader reader = reader_of(measure, target);
    if (target->block.bytes < MEASURE_OWN_GUESS_BYTES)
        reader_next(&reader, measure->sample, GUESS_MAX_SAMPLE / 4, &piece);
    else
        piece.bytes = take_sample(measure, target, 1, GUESS_MAX_SAMPLE / 4);
    size_t bytes = piece.bytes;
    struct guess guess =
        guess_element(measure->sample, bytes, max_width_of(target, 1), &measure->plan.tools);
    const char *sample = measure->sample;
    bool repeats =
        bytes > 8 &&
        5 * measure->plan.tools.kernels->equal_bytes(sample, sample + 8, bytes - 8) > 2 * bytes;
    return (uint8_t)(guess.kind << 5 | guess.width << 1 | repeats);
}

static bool are_of_one_size(const struct group *group)
{
    for (size_t i = 0; i < group->count; i++)
        if (group->targets[i].block.bytes != group->largest->block.bytes)
            return false;
    return true;
}

/* Reads a stretch of the largest block. Its middle is more typical than its front. */
static struct piece read_stretch(struct measure *measure, const struct group *group, size_t bytes)
{
    struct piece piece = {0};
    for (uint64_t offset = group->largest->block.bytes / 2 & ~(uint64_t)(READER_PIECE_BYTES - 1);;
         offset = 0) {
        struct reader reader = reader_of(measure, group->largest);
        reader.offset = offset;
        reader_next(&reader, measure->buffers->piece, bytes, &piece);
        if (piece.bytes == bytes || !offset)
            return piece;
    }
}

/* Many buffers of one size are slots by themselves. */
static struct slots find_slots(struct measure *measure, const struct group *group,
                               size_t sample_bytes)
{
    uint64_t bytes = group->largest->block.bytes;
    const char *sample = measure->sample;
    if (sample_bytes <= 8 ||
        4 * measure->plan.tools.kernels->equal_bytes(sample, sample + 8, sample_bytes - 8) <
            sample_bytes)
        return (struct slots){0};
    struct piece piece = bytes >= BLOCK_LARGE_BYTES
                             ? read_stretch(measure, group, sizeof measure->buffers->piece)
                             : (struct piece){0};
    struct slots slots = slots_guess(measure->buffers->piece, piece.bytes, piece.offset);
    if (!slots.size && group->count >= FEWEST_SLOT_BLOCKS && bytes >= SLOTS_LEAST_BYTES &&
        bytes <= READER_PIECE_BYTES && are_of_one_size(group))
        return (struct slots){.size = bytes};
    return slots;
}

/* Small blocks of one size are records by themselves. */
static size_t find_stride(struct measure *measure, const struct group *group)
{
    uint64_t bytes = group->largest->block.bytes;
    if (bytes <= GUESS_MAX_STRIDE)
        return bytes % 4 || !are_of_one_size(group) ? 0 : bytes;
    struct piece piece = read_stretch(measure, group, STRIDE_SAMPLE_BYTES);
    /* A pool that hands out several sorts of objects in turn has a long period, not records. */
    size_t stride = guess_stride(measure->buffers->piece, piece.bytes, measure->plan.tools.kernels);
    return stride > LONGEST_POOLED_STRIDE && bytes % stride ? 0 : stride;
}

static void begin_statistics(struct measure *measure, struct group *group)
{
    struct statistics_plan plan = {.max_width = max_width_of(group->targets, group->count),
                                   .tolerance = measure->plan.tolerance};
    for (size_t i = 0; i < group->count; i++)
        plan.bytes += group->targets[i].block.bytes;
    size_t wanted = plan.bytes < MEASURE_OWN_GUESS_BYTES ? GUESS_MAX_SAMPLE / 4 : GUESS_MAX_SAMPLE;
    size_t bytes = take_sample(measure, group->targets, group->count, wanted);
    plan.type_is_known = measure->plan.element.width;
    plan.guess = plan.type_is_known
                     ? measure->plan.element
                     : guess_element(measure->sample, bytes, plan.max_width, &measure->plan.tools);
    if (!plan.type_is_known && plan.guess.kind != GUESS_TEXT && plan.guess.kind != GUESS_BLANK)
        plan.stride = find_stride(measure, group);
    group->slots = find_slots(measure, group, bytes);
    statistics_begin(&measure->statistics, &plan, measure->sample, bytes, &measure->plan.tools);
}

static void add_to_map(struct measure *measure, struct group *group, struct piece piece,
                       bool is_zero)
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
        group->repeated[cell] += is_zero ? bytes
                                         : measure->plan.tools.kernels->equal_bytes(
                                               piece.data + at, piece.data + at - lag, bytes);
    }
}

static bool repeats_word(const char *piece, size_t bytes, uint64_t word)
{
    return !memcmp(piece, &word, bytes < 8 ? bytes : 8) &&
           (bytes <= 8 || !memcmp(piece, piece + 8, bytes - 8));
}

/* The page-sized parts that hold only zeros, as the unused end of a cleared pool does. */
static uint64_t zero_page_bytes(struct piece piece, bool is_zero)
{
    uint64_t found = 0;
    for (size_t at = -piece.offset % PAGE_BYTES; at + PAGE_BYTES <= piece.bytes; at += PAGE_BYTES)
        found += is_zero || repeats_word(piece.data + at, PAGE_BYTES, 0) ? PAGE_BYTES : 0;
    return found;
}

/* The length of a part of a block without the zeros at its end, in whole words. */
static uint64_t strip_zeros(struct measure *measure, const struct block *block, uint64_t start,
                            uint64_t end)
{
    while (end > start) {
        size_t bytes = end - start < sizeof measure->buffers->piece
                           ? end - start
                           : sizeof measure->buffers->piece;
        if (source_copy(measure->pages.source, measure->buffers->piece, block->start + end - bytes,
                        bytes) != (long)bytes)
            break;
        for (; bytes && !measure->buffers->piece[bytes - 1]; bytes--)
            end--;
        if (bytes)
            break;
    }
    return (end + 7) & ~(uint64_t)7;
}

/*
 * Where the program stopped writing a block from malloc, if it left a long tail untouched. What
 * malloc did not clear it may not count on, so those zeros are no values. The rest of the last page
 * that it wrote belongs to the tail, and the next block's header may bring in the tail's last page.
 */
static uint64_t written_bytes_of(struct measure *measure, const struct block *block)
{
    if (block->kind != BLOCK_HEAP || block->origin == BLOCK_ZEROED ||
        block->bytes < 2 * LEAST_TAIL_BYTES)
        return block->bytes;
    uintptr_t last_page = page_floor(block->start + block->bytes - 1), written_end = block->start;
    for (uintptr_t at = block->start, end = last_page; at < last_page; at = end, end = last_page)
        if (pages_run(&measure->pages, at, &end) != PAGE_ABSENT)
            written_end = end;
    uint64_t written = written_end - block->start, last = last_page - block->start;
    struct page_counts at_end = pages_count(&measure->pages, last_page, block->bytes - last);
    if (last - written < LEAST_TAIL_BYTES || written <= PAGE_BYTES || at_end.bytes[PAGE_UNKNOWN] ||
        (!at_end.bytes[PAGE_ABSENT] && strip_zeros(measure, block, last, block->bytes) > last + 7))
        return block->bytes;

    uint64_t page_bytes = written_end % HUGE_PAGE_BYTES ? PAGE_BYTES : HUGE_PAGE_BYTES;
    uint64_t page = written > page_bytes ? written - page_bytes : 0;
    struct page_counts counts = pages_count(&measure->pages, block->start + page, written - page);
    uint64_t stripped = counts.bytes[PAGE_ABSENT] || counts.bytes[PAGE_UNKNOWN]
                            ? written
                            : strip_zeros(measure, block, page, written);
    return stripped > page + 7 ? stripped : written;
}

static void note_uniform(struct group *group, struct target *target, uint64_t word)
{
    target->hash = 0;
    target_add_to_total(word ? &group->constant : &group->zero, target);
    group->constant_bits = word ? word : group->constant_bits;
}

/* What the pieces of one block have in common. */
struct contents {
    uint64_t word; /* the first */
    uint64_t hash, zero_page_bytes;
    bool is_empty, is_uniform;
};

static void add_piece(struct measure *measure, struct group *group, const struct reader *reader,
                      struct piece piece, struct contents *contents)
{
    uint64_t word = 0, seed = contents->hash + piece.offset;
    memcpy(&word, piece.data, piece.bytes < 8 ? piece.bytes : 8);
    bool repeats = repeats_word(piece.data, piece.bytes, word), is_zero = repeats && !word;
    contents->word = contents->is_empty ? word : contents->word;
    contents->is_empty = false;
    contents->is_uniform &=
        repeats && !memcmp(&word, &contents->word, piece.bytes < 8 ? piece.bytes : 8);
    contents->zero_page_bytes += zero_page_bytes(piece, is_zero);
    contents->hash = repeats ? mixer_scramble(mixer_scramble(seed + piece.bytes) ^ word)
                             : measure->plan.tools.kernels->hash(piece.data, piece.bytes, seed);
    slots_add(&group->slots, piece.data, piece.bytes, piece.offset);
    if (!statistics_is_open(&measure->statistics))
        return;
    bool has_more = reader->pages->source->is_local && !reader->copy &&
                    reader->end - reader->offset >= piece.bytes;
    measure->statistics.upcoming = has_more ? reader->block->start + reader->offset : 0;
    statistics_add(&measure->statistics, piece.data, piece.bytes, piece.offset);
    if (reader->block == &group->largest->block && !block_is_small(reader->block))
        add_to_map(measure, group, piece, is_zero);
}

/* `copy` is all of the block, or NULL. */
static void read_target(struct measure *measure, struct group *group, struct target *target,
                        const char *copy)
{
    struct reader reader = reader_of(measure, target);
    reader.copy = copy;
    reader.stale_cells = stale_cells_of(&reader);
    reader.end = written_bytes_of(measure, &target->block);

    struct contents contents = {.is_empty = true, .is_uniform = true};
    for (struct piece piece;
         reader_next(&reader, measure->buffers->piece, sizeof measure->buffers->piece, &piece);)
        add_piece(measure, group, &reader, piece, &contents);
    slots_end_block(&group->slots);
    if (reader.unseen_bytes || (group->slots.filler && reader.untouched_bytes))
        group->slots.size = 0;
    measure->error = reader.error ? reader.error : measure->error;
    if (!target_is_live(measure->pages.source, target) ||
        (block_is_small(&target->block) && !reader.resident_bytes))
        return;
    target->resident_bytes = reader.resident_bytes;
    target->own_bytes = reader.own_bytes;
    bool whole = !reader.stale_bytes && !reader.unseen_bytes && !reader.unreadable_bytes;
    target->hash = whole && !contents.is_empty ? contents.hash | 1 : 0;
    target_add_to_total(&group->total, target);
    group->read_bytes += reader.resident_bytes;
    group->members += mixer_scramble(target_identity(target));
    group->digest += mixer_scramble(contents.hash + target_identity(target));
    group->tail_bytes += target->block.bytes - reader.end;
    group->untouched_bytes += reader.untouched_bytes + target->block.bytes - reader.end;
    group->unreadable_bytes += reader.unreadable_bytes;
    uint64_t zero_bytes = reader.untouched_bytes + reader.doubtful_bytes;
    /* A block with nothing written yet does not speak against what its siblings hold. */
    if (!contents.is_empty)
        statistics_skip(&measure->statistics, zero_bytes, reader.unseen_bytes);
    if (contents.is_uniform && !contents.is_empty && !reader.unseen_bytes &&
        (!contents.word || (!zero_bytes && target->block.bytes >= SMALLEST_CONSTANT_BYTES)))
        note_uniform(group, target, contents.word);
    else
        group->zero_page_bytes += contents.zero_page_bytes < reader.resident_bytes
                                      ? contents.zero_page_bytes
                                      : reader.resident_bytes;
}

static bool looks_wiped(struct measure *measure, const struct target *target)
{
    struct reader reader = reader_of(measure, target);
    reader.stale_cells = stale_cells_of(&reader);
    struct piece piece;
    for (size_t capacity = 64; reader_next(&reader, measure->buffers->piece, capacity, &piece);
         capacity = sizeof measure->buffers->piece)
        if (!repeats_word(measure->buffers->piece, piece.bytes, 0))
            return false;
    return reader.resident_bytes != 0;
}

/* Returns how many targets are left. */
static size_t drop_wiped(struct measure *measure, struct target *targets, size_t count)
{
    for (size_t i = 0; i < count && count > 1 && measure->plan.last_serial; i++)
        if (targets[i].block.serial == measure->plan.last_serial &&
            looks_wiped(measure, &targets[i])) {
            struct target wiped = targets[i];
            memmove(targets + i, targets + i + 1, (count - i - 1) * sizeof *targets);
            targets[count - 1] = wiped;
            return count - 1;
        }
    return count;
}

/*
 * The kernel pins each page that it copies into, and those of a huge page at once, which saves a
 * quarter of the copy's time. Returns NULL where that would not pay, or would show in the RSS.
 */
static struct measure_buffers *acquire_huge_buffers(const struct measure *measure,
                                                    const struct group *group)
{
    const struct kernel_tools *memory = measure->plan.memory;
    uint64_t bytes = 0, rss_bytes = 0;
    for (size_t i = 0; i < group->count; i++)
        bytes += group->targets[i].resident_bytes;
    for (size_t i = 0; i < measure->pages.regions.count && bytes >= LARGE_GROUP_BYTES; i++)
        rss_bytes += measure->pages.regions.items[i].rss_bytes;
    return memory && rss_bytes >= LARGE_PROCESS_BYTES ? memory->acquire(HUGE_PAGE_BYTES) : NULL;
}

static void read_targets(struct measure *measure, struct group *group)
{
    struct measure_buffers *huge = acquire_huge_buffers(measure, group);
    measure->buffers = huge ? huge : &measure->own_buffers;
    struct batch *batch = &measure->buffers->batch;
    for (size_t first = 0, taken; first < group->count; first += taken) {
        struct target *targets = group->targets + first;
        taken = reader_fill_batch(batch, &measure->pages, targets, group->count - first);
        for (size_t i = 0; i < taken; i++)
            read_target(measure, group, &targets[i], batch->copies[i]);
    }
    measure->buffers = &measure->own_buffers;
    if (huge)
        measure->plan.memory->release(huge, HUGE_PAGE_BYTES);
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
    read_targets(measure, group);
    group->has_open_reading = statistics_is_open(&measure->statistics);
    group->figures = *statistics_finish(&measure->statistics);
}

uint64_t measure_redundant_bytes(const struct group *group)
{
    const struct figures *figures = &group->figures;
    uint64_t resident = group->total.resident_bytes;
    if (figures->readings[__builtin_ctzl(figures->guess.width)].open ||
        slots_have_room(&group->slots))
        return resident;
    /* Nearly all records have some column that could be narrow, such as half of a pointer. */
    return group->zero.resident_bytes + group->constant.resident_bytes +
           group->copies.resident_bytes + group->zero_page_bytes +
           (figures->stride ? resident / 2 : 0);
}
