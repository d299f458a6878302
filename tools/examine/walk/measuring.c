/* The figures of members, gathered a column at a time. */
#include "examine/walk/layout.h"

#include <math.h>
#include <xxhash.h>

enum { COMPARED_FIELDS = 64, LEAST_SHARED_BYTES = 16, PATIENCE = 1 << 15 };
enum { LONG_ARRAY_BYTES = 16 * PAGE_BYTES }; /* much of it may never have been touched */

#define LARGEST_RECORD_BYTES ((uint64_t)4 << 30) /* the host waits up to a second a GiB */

static inline uint64_t bits_at(const char *bytes, uint64_t size)
{
    uint64_t wide;
    uint32_t middle;
    uint16_t narrow;
    switch (size) {
    case sizeof wide:
        return memcpy(&wide, bytes, sizeof wide), wide;
    case sizeof middle:
        return memcpy(&middle, bytes, sizeof middle), middle;
    case sizeof narrow:
        return memcpy(&narrow, bytes, sizeof narrow), narrow;
    default:
        return (unsigned char)*bytes;
    }
}

static inline void note_integer(struct range *range, int64_t value)
{
    range->minimum = value < range->minimum ? value : range->minimum;
    range->maximum = value > range->maximum ? value : range->maximum;
}

static inline void note_number(struct range *range, const struct declared_member *member,
                               uint64_t bits)
{
    unsigned spare = (64 - 8 * (unsigned)member->element_size) % 64;
    range->nonzero |= bits != 0;
    if (member->kind == DECLARED_SIGNED) {
        note_integer(range, (int64_t)(bits << spare) >> spare);
    } else if (member->kind == DECLARED_UNSIGNED) {
        note_integer(range, bits > INT64_MAX ? INT64_MAX : (int64_t)bits);
    } else if (member->kind == DECLARED_FLOAT) {
        double value;
        float single;
        memcpy(&value, &bits, sizeof value);
        memcpy(&single, &bits, sizeof single);
        value = spare ? single : value;
        range->needs_double |= spare > 32 || (!isnan(value) && (double)(float)value != value);
        range->fractional |=
            spare > 32 || !(fabs(value) < 0x1p53) || (double)(int64_t)value != value;
        note_integer(range, range->fractional ? 0 : (int64_t)value);
    }
}

/* No more values could change the verdict on its elements. */
static bool is_settled(const struct range *range, const struct declared_member *member)
{
    return range->nonzero &&
           (member->kind == DECLARED_FLOAT
                ? range->fractional && (range->needs_double || member->element_size < 8)
                : member->kind > DECLARED_UNSIGNED || member->element_size == 1);
}

static inline void note_value(struct range *range, uint64_t bits)
{
    range->first = range->count++ ? range->first : bits;
    range->varies |= bits != range->first;
}

/* The range of an array of letters is that of its lengths, without the filler at its end. */
static void note_length(struct range *range, char filler, const char *piece, uint64_t start,
                        uint64_t bytes)
{
    uint64_t known = range->maximum > (int64_t)start ? (uint64_t)range->maximum - start : 0;
    while (bytes > known && piece[bytes - 1] == filler)
        bytes--;
    if (bytes > known)
        range->maximum = (int64_t)(start + bytes);
}

ALWAYS_INLINE void note_each(struct range *sum, struct declared_member member, const char *piece,
                             uint64_t bytes)
{
    struct range range = *sum;
    for (size_t at = 0; at < bytes; at += member.element_size)
        note_number(&range, &member, bits_at(piece + at, member.element_size));
    *sum = range;
}

/* The commonest types get loops of their own, as the host waits. */
static void note_numbers(struct range *range, const struct declared_member *member,
                         const char *piece, uint64_t bytes)
{
    static const struct declared_member as_int = {.kind = DECLARED_SIGNED, .element_size = 4},
                                        as_double = {.kind = DECLARED_FLOAT, .element_size = 8};
    if (member->kind == as_int.kind && member->element_size == as_int.element_size)
        note_each(range, as_int, piece, bytes);
    else if (member->kind == as_double.kind && member->element_size == as_double.element_size)
        note_each(range, as_double, piece, bytes);
    else
        note_each(range, *member, piece, bytes);
}

/* The reading of one array. Pieces of zeros are not hashed, as they need not be in RAM. */
struct reading {
    struct field *field;
    uintptr_t address;
    uint64_t hash;
    bool hashes, may_shorten;
};

static void read_piece(struct reading *reading, const char *piece, uint64_t start, uint64_t bytes)
{
    struct field *field = reading->field;
    const struct declared_member *member = &field->declared;
    if (reading->may_shorten)
        note_length(field->range, field->filler, piece, start, bytes);
    if (!*piece && !memcmp(piece, piece + 1, bytes - 1)) {
        note_number(field->range, member, 0);
        return;
    }
    field->filled_bytes += bytes;
    if (reading->hashes)
        reading->hash = XXH3_64bits_withSeed(piece, bytes, reading->hash + start);
    if (!is_settled(field->range, member))
        note_numbers(field->range, member, piece, bytes);
}

static void read_pieces(struct reading *reading, struct cache *cache, uint64_t start, uint64_t end)
{
    bool streams = end - start >= LONG_ARRAY_BYTES;
    for (uint64_t at = start, bytes; at < end; at += bytes) {
        if (streams && (at - start) % CACHE_WINDOW_BYTES == 0)
            cache_stream(cache, reading->address + at,
                         end - at < CACHE_WINDOW_BYTES ? end - at : CACHE_WINDOW_BYTES);
        bytes = end - at < CACHE_VIEW_BYTES ? end - at : CACHE_VIEW_BYTES;
        read_piece(reading, cache_view(cache, reading->address + at, bytes), at, bytes);
    }
}

/* Pages that stand alone would be as many if the elements were smaller, so they count as absent. */
static void read_long_array(struct reading *reading, struct cache *cache)
{
    struct field *field = reading->field;
    uint64_t size = field->declared.size, done = 0;
    for (uintptr_t at = reading->address, end; at - reading->address < size; at = end) {
        end = reading->address + size;
        bool is_present = page_is_present(pages_run(&cache->pages, at, &end));
        field->absent_bytes += !is_present || end - at < LONG_ARRAY_BYTES ? end - at : 0;
        if (!is_present) {
            note_number(field->range, &field->declared, 0);
            continue;
        }
        uint64_t start = page_floor(at - reading->address),
                 stop = page_ceiling(end - reading->address);
        start = start > done ? start : done;
        done = stop < size ? stop : size;
        read_pieces(reading, cache, start, done);
    }
}

static void measure_array(struct field *field, struct pool *pool, struct cache *cache,
                          uintptr_t address)
{
    const struct declared_member *member = &field->declared;
    struct repeats *repeats = &field->repeats;
    bool compares = member->size >= LEAST_SHARED_BYTES &&
                    (repeats->count < PATIENCE ||
                     repeats_distinct(repeats) < repeats->count - repeats->count / 64);
    struct reading reading = {field, address, GOLDEN_FACTOR, compares || !field->range->varies,
                              member->kind == DECLARED_CHAR &&
                                  field->range->maximum <= (int64_t)member->size / 2};
    if (!reading.hashes && !reading.may_shorten && is_settled(field->range, member))
        return;
    if (member->size >= LONG_ARRAY_BYTES)
        read_long_array(&reading, cache);
    else
        read_pieces(&reading, cache, 0, member->size);
    note_value(field->range, reading.hash);
    if (compares)
        repeats_add(repeats, pool,
                    (struct repeat){reading.hash, 1, address, (uint32_t)member->size,
                                    .cost = (uint32_t)member->size});
}

static void measure_vacancy(struct field *field, struct cache *cache, uintptr_t address)
{
    const struct vacancy *vacancy = &field->vacancy;
    field->range->nonzero |=
        cache_number(cache, address + vacancy->offset, vacancy->size) != vacancy->value;
    field->range->count++;
}

static void compare_with_earlier(struct layout *layout, size_t index, const char *objects,
                                 uint64_t count)
{
    struct field *field = &layout->fields.items[index];
    const struct declared_member *own = &field->declared;
    uint64_t open =
        ~field->differs_from & (index < COMPARED_FIELDS ? ((uint64_t)1 << index) - 1 : UINT64_MAX);
    for (; open; open &= open - 1) {
        const struct field *earlier = &layout->fields.items[__builtin_ctzll(open)];
        const struct declared_member *other = &earlier->declared;
        bool same = earlier->range && !earlier->vacancy.size && other->size == own->size &&
                    other->kind == own->kind && other->element_size == own->size;
        for (const char *object = objects; same && object < objects + count * layout->size;
             object += layout->size)
            same = bits_at(object + own->offset, own->size) ==
                   bits_at(object + other->offset, own->size);
        field->differs_from |= same ? 0 : open & -open;
    }
}

void layout_measure(struct layout *layout, struct pool *pool, struct cache *cache,
                    uintptr_t address, uint64_t count)
{
    bool fits = layout->size <= CACHE_VIEW_BYTES;
    const char *objects = NULL;
    if (layout->size > LARGEST_RECORD_BYTES ||
        !cache_has_values(cache, address, count * layout->size))
        return;
    layout->read_objects += count;
    for (size_t index = 0; index < layout->fields.count; index++) {
        struct field *field = &layout->fields.items[index];
        const struct declared_member *member = &field->declared;
        if (!field->range)
            continue;
        if (!field->range->count)
            *field->range = (struct range){.minimum = INT64_MAX, .maximum = INT64_MIN};
        if (field->vacancy.size) {
            field->differs_from = UINT64_MAX;
            for (uint64_t i = 0; i < count && !field->range->nonzero; i++, objects = NULL)
                measure_vacancy(field, cache, address + i * layout->size + member->offset);
            continue;
        }
        if (member->size > member->element_size) {
            field->differs_from = UINT64_MAX;
            for (uint64_t i = 0; i < count; i++)
                measure_array(field, pool, cache, address + i * layout->size + member->offset);
            objects = NULL;
            continue;
        }
        if (fits && !objects)
            objects = cache_view(cache, address, count * layout->size);
        struct range range = *field->range;
        for (uint64_t i = 0, at = member->offset;
             i < count && !(range.varies && is_settled(&range, member)); i++, at += layout->size) {
            uint64_t bits = fits ? bits_at(objects + at, member->size)
                                 : cache_number(cache, address + at, member->size);
            note_value(&range, bits);
            note_number(&range, member, bits);
        }
        *field->range = range;
        if (fits)
            compare_with_earlier(layout, index, objects, count);
        else
            field->differs_from = UINT64_MAX;
    }
}
