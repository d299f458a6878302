#include "values/slots.h"

#include <string.h>

enum { MOST_STARTS = 64, FEWEST_STARTS = 4, LEAST_FILLER_BYTES = 16 };

/* Where data resumes after filler, in units of `unit` bytes. */
static size_t find_starts(const uint8_t *sample, size_t bytes, uint8_t filler, size_t unit,
                          size_t starts[MOST_STARTS])
{
    uint8_t run[LEAST_FILLER_BYTES];
    memset(run, filler, sizeof run);
    size_t count = 0;
    for (const uint8_t *at = sample, *end = sample + bytes;
         count < MOST_STARTS && (at = memmem(at, (size_t)(end - at), run, sizeof run));) {
        while (end - at >= 8 && !memcmp(at, run, 8))
            at += 8;
        while (at < end && *at == filler)
            at++;
        if (at < end)
            starts[count++] = (size_t)(at - sample) / unit * unit;
    }
    return count;
}

/* The value that occurs most often, and in *votes how often. */
static size_t mode_of(const size_t *values, size_t count, size_t *votes)
{
    size_t mode = 0;
    *votes = 0;
    for (size_t i = 0; i < count; i++) {
        size_t equal = 0;
        for (size_t other = 0; other < count; other++)
            equal += values[other] == values[i];
        if (equal > *votes || (equal == *votes && values[i] < mode)) {
            mode = values[i];
            *votes = equal;
        }
    }
    return mode;
}

/* Slots may be empty, or start with what looks like filler, so the starts only vote. */
static struct slots guess_by_starts(const size_t *starts, size_t count, uint64_t offset)
{
    size_t values[MOST_STARTS], votes;
    if (count < FEWEST_STARTS)
        return (struct slots){0};
    for (size_t i = 1; i < count; i++)
        values[i - 1] = starts[i] - starts[i - 1];
    size_t size = mode_of(values, count - 1, &votes);
    if (size < SLOTS_LEAST_BYTES || votes < 2)
        return (struct slots){0};
    for (size_t i = 0; i < count; i++)
        values[i] = (offset + starts[i]) % size;
    size_t phase = mode_of(values, count, &votes);
    return (struct slots){.size = 4 * votes >= 3 * count ? size : 0, .phase = phase};
}

struct slots slots_guess(const void *sample, size_t bytes, uint64_t offset)
{
    static const size_t units[] = {8, 4, 1};
    for (unsigned filler = 0; filler <= UINT8_MAX; filler += UINT8_MAX) {
        size_t starts[MOST_STARTS], count = MOST_STARTS;
        for (size_t i = 0; i < sizeof units / sizeof *units && count >= FEWEST_STARTS; i++) {
            count = find_starts(sample, bytes, (uint8_t)filler, units[i], starts);
            struct slots slots = guess_by_starts(starts, count, offset);
            slots.filler = (uint8_t)filler;
            if (slots.size)
                return slots;
        }
    }
    return (struct slots){0};
}

/* The length without the filler at the end. */
static size_t used_of(const uint8_t *part, size_t bytes, uint8_t filler)
{
    const uint64_t fillers = UINT64_MAX / UINT8_MAX * filler;
    const uint64_t line[] = {fillers, fillers, fillers, fillers};
    while (bytes >= sizeof line && !memcmp(part + bytes - sizeof line, line, sizeof line))
        bytes -= sizeof line;
    while (bytes >= sizeof fillers &&
           !memcmp(part + bytes - sizeof fillers, &fillers, sizeof fillers))
        bytes -= sizeof fillers;
    while (bytes && part[bytes - 1] == filler)
        bytes--;
    return bytes;
}

void slots_end_block(struct slots *slots)
{
    if (!slots->is_open)
        return;
    size_t used = (slots->used + 7) / 8 * 8;
    slots->most_used = used > slots->most_used ? used : slots->most_used;
    slots->least_used = used < slots->least_used || !slots->count ? used : slots->least_used;
    slots->count++;
    slots->is_open = false;
    if (4 * slots->most_used > 3 * slots->size)
        slots->size = 0;
}

void slots_add(struct slots *slots, const void *piece, size_t bytes, uint64_t offset)
{
    size_t at = offset < slots->phase ? slots->phase - offset : 0;
    while (at < bytes && slots->size) {
        uint64_t number = (offset + at - slots->phase) / slots->size;
        size_t within = (offset + at - slots->phase) % slots->size;
        size_t length = slots->size - within < bytes - at ? slots->size - within : bytes - at;
        if (number != slots->number)
            slots_end_block(slots);
        size_t used = used_of((const uint8_t *)piece + at, length, slots->filler);
        slots->used = used ? within + used : slots->is_open ? slots->used : 0;
        slots->number = number;
        slots->is_open = true;
        at += length;
    }
}

bool slots_have_room(const struct slots *slots)
{
    return slots->size && slots->least_used < slots->most_used;
}
