#include "examine/python/makers.h"

enum {
    REACH = 16,       /* so many arenas before one and after it speak for it */
    LONGEST_TURN = 2, /* arenas in a row, on average */
    OUTWEIGHS = 4,    /* a first block may have been freed since, and used for another kind */
};

/* Neighbours, in the order in which they were opened. */
struct window {
    struct arena *const *first, *const *end;
};

static int compare_serials(const void *left, const void *right)
{
    return ORDER((*(struct arena *const *)left)->serial, (*(struct arena *const *)right)->serial);
}

static unsigned count_samples(struct window window, uint16_t site, unsigned kind)
{
    unsigned count = 0;
    for (struct arena *const *each = window.first; each < window.end; each++)
        count += (*each)->site == site && (*each)->first_kind == kind;
    return count;
}

/* Lines that each fill several arenas before the other's turn do not share them. */
static bool take_turns(struct window window, uint16_t one, uint16_t other)
{
    unsigned runs[2] = {0}, arenas[2] = {0};
    const struct arena *last = NULL;
    for (struct arena *const *each = window.first; each < window.end; each++)
        if ((*each)->site == one || (*each)->site == other) {
            runs[(*each)->site == one] += !last || last->site != (*each)->site;
            arenas[(*each)->site == one]++;
            last = *each;
        }
    return runs[0] + runs[1] > 2 &&
           (arenas[0] <= LONGEST_TURN * runs[0] || arenas[1] <= LONGEST_TURN * runs[1]);
}

static void choose(struct arena *arena, struct window window, size_t unlisted)
{
    unsigned most[ARENA_KINDS] = {0};
    for (size_t i = 0; i < ARENA_KINDS; i++)
        arena->makers[i] = arena->site;
    for (struct arena *const *each = window.first; each < window.end && !arena->is_import; each++) {
        const struct arena *sample = *each;
        unsigned kind = sample->first_kind;
        if (sample->site == arena->site || sample->site >= unlisted || sample->is_import ||
            !take_turns(window, arena->site, sample->site))
            continue;
        unsigned count = count_samples(window, sample->site, kind);
        if (count > most[kind] && count > OUTWEIGHS * count_samples(window, arena->site, kind)) {
            most[kind] = count;
            arena->makers[kind] = sample->site;
        }
    }
}

void makers_find(struct pool *pool, arena_list arenas, size_t unlisted)
{
    LIST(struct arena *) by_time = {0};
    LIST_EACH (arena, arenas)
        *LIST_ADD(pool, by_time) = arena;
    LIST_SORT(by_time, compare_serials);
    for (size_t i = 0; i < by_time.count; i++) {
        size_t first = i > REACH ? i - REACH : 0;
        size_t end = by_time.count - i > REACH ? i + REACH + 1 : by_time.count;
        choose(by_time.items[i], (struct window){by_time.items + first, by_time.items + end},
               unlisted);
    }
}
