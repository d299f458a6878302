#include "scan/pacing.h"

enum {
    ALLOWANCE_BYTES = 48 << 20, /* and as much again as the peak */
    LEAST_CHARGE_BYTES = 1 << 20,
    BYTES_PER_NS = 3, /* to foresee a look's cost */
    SHORTEST_INTERVAL_NS = 25000000,
    INTERVALS_PER_RUN = 6,  /* an interval is at least this part of the time so far */
    HELPER_INTERVALS = 256, /* likewise, with a helper thread */
    LEAST_PEAK_BYTES = 256 << 10,
    MOST_PERIODIC_BYTES = 128 << 20, /* to read more would stall a server for too long */

    LEAST_LOOK_BYTES = 64 << 10,
    LEAST_GROWTH_BYTES = 4 << 20,
    GROWTH_PAUSE_NS = 100000000,
    CHANCE_SAMPLES = 3, /* so many may go in a row while their blocks are as many as ever */
    FREE_TURNS = 2,
    DEEP_FREE_TURNS = 64,
    LEAST_EXAMINED_BYTES = 12 << 20,
    LEAST_DEEPLY_EXAMINED_BYTES = 2 << 20,
    EXAMINATION_NS = 100000000, /* to foresee its cost, with so many blocks */
    EXAMINATION_BLOCKS = 50000,
    NS_PER_BLOCK = 2000,
};

static uint64_t greater(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* Roughly what a snapshot would have to read. */
static uint64_t size_of(struct height height)
{
    return height.live_bytes < height.peak_rss_bytes ? height.live_bytes : height.peak_rss_bytes;
}

static struct height highest_of(struct height a, struct height b)
{
    return (struct height){greater(a.live_bytes, b.live_bytes),
                           greater(a.peak_rss_bytes, b.peak_rss_bytes)};
}

/* By a 16th of a size, which a reservation is no part of, and by enough to be worth a snapshot. */
static bool is_a_step_above(uint64_t bytes, uint64_t base, uint64_t size, uint64_t least_bytes)
{
    return bytes > base + greater(size / 16, least_bytes);
}

/* A site that frees over and over gets a turn the first few times, and then ever more rarely. */
static bool has_turn(const struct pace *pace, uint32_t turn)
{
    bool is_power_of_two = !(turn & (turn - 1));
    return pace->deep ? turn <= DEEP_FREE_TURNS || is_power_of_two
                      : turn <= FREE_TURNS || (is_power_of_two && __builtin_ctz(turn) % 2 == 0);
}

static bool allowance_covers(const struct pace *pace, uint64_t bytes)
{
    return pace->deep || pace->spent_bytes + bytes <= ALLOWANCE_BYTES + size_of(pace->listed);
}

static bool budget_covers(const struct pace *pace, uint64_t bytes, uint64_t now_ns)
{
    return pace->budget_percent &&
           pace->spent_ns + bytes / BYTES_PER_NS <= now_ns / 100 * pace->budget_percent;
}

static enum funding funding_for(const struct pace *pace, uint64_t bytes, uint64_t now_ns)
{
    return allowance_covers(pace, bytes)        ? FUNDING_ALLOWANCE
           : budget_covers(pace, bytes, now_ns) ? FUNDING_BUDGET
                                                : FUNDING_NONE;
}

static struct decision decide(const struct pace *pace, enum scope scope, enum funding funding)
{
    return (struct decision){!funding                           ? SCOPE_NONE
                             : pace->deep && scope == SCOPE_NEW ? SCOPE_ALL
                                                                : scope,
                             funding};
}

/* Large enough to be read by itself as it is freed. */
static bool is_weighty(const struct pace *pace, const struct block *block)
{
    return block->bytes >= LEAST_LOOK_BYTES &&
           (pace->deep || block->bytes >= size_of(pace->listed) / 256);
}

bool pacing_is_fall(uint64_t high_bytes, uint64_t rest_bytes, const struct block *freed)
{
    return high_bytes >= LEAST_PEAK_BYTES &&
           (rest_bytes < high_bytes - high_bytes / 64 ||
            (freed->bytes >= LEAST_LOOK_BYTES && freed->bytes >= high_bytes / 100));
}

struct decision pacing_at_fall(const struct pace *pace, const struct moment *moment,
                               const struct block *freed, enum occasion occasion)
{
    struct height height = moment->height;
    /* While an interpreter loads its libraries, each little rise would cost more than it shows. */
    uint64_t least_bytes =
        greater(LEAST_PEAK_BYTES,
                pace->deep || 4 * freed->bytes >= size_of(height) ? 0 : pace->listing_bytes);
    /* Samples come and go. If small blocks are really ebbing, a deeper fall will follow. */
    if (occasion == OCCASION_CHANCE)
        least_bytes = greater(least_bytes, pace->read.peak_rss_bytes / 4);
    if ((is_a_step_above(height.live_bytes, pace->read.live_bytes, size_of(pace->read),
                         least_bytes) &&
         moment->new_bytes) ||
        is_a_step_above(height.peak_rss_bytes, pace->read.peak_rss_bytes, pace->read.peak_rss_bytes,
                        greater(least_bytes, pace->listing_bytes)))
        return decide(pace, SCOPE_NEW, FUNDING_FREE);
    if (!has_turn(pace, moment->turn))
        return decide(pace, SCOPE_NONE, FUNDING_NONE);

    /* Another high point, made of other blocks: it is what remains if the highest is lowered. */
    uint64_t peak = size_of(highest_of(height, pace->listed));
    if (moment->new_bytes >= greater(peak / (pace->deep ? 32 : 4), least_bytes) &&
        moment->turn == 1)
        return decide(pace, SCOPE_NEW, FUNDING_FREE);
    bool is_distinct = moment->new_bytes >= greater(peak / 8, least_bytes);
    /* Or the end of a site of many blocks, on which there may be advice. */
    bool ends_promise = moment->turn == 1 && block_last_look(freed).promising &&
                        !moment->has_just_read && !is_weighty(pace, freed) &&
                        size_of(height) >= greater(peak / 4, least_bytes);
    return decide(pace, SCOPE_NEW,
                  is_distinct || ends_promise
                      ? funding_for(pace,
                                    greater(moment->new_bytes, ends_promise * size_of(height)),
                                    moment->now_ns)
                      : FUNDING_NONE);
}

enum funding pacing_at_free(const struct pace *pace, const struct moment *moment,
                            const struct block *freed)
{
    union last_look look = block_last_look(freed);
    bool weighty = is_weighty(pace, freed);
    if (look.promising && weighty)
        return FUNDING_FREE;
    bool was_read_full = (uint64_t)look.resident_words * 8 >= freed->bytes - freed->bytes / 4;
    if (!has_turn(pace, moment->turn) || !(look.promising || (weighty && !was_read_full)))
        return FUNDING_NONE;
    if (moment->turn == 1 && (look.promising || freed->bytes >= size_of(pace->listed) / 16))
        return FUNDING_FREE;
    return funding_for(pace, freed->bytes, moment->now_ns);
}

bool pacing_has_grown(const struct pace *pace, uint64_t live_bytes)
{
    return live_bytes >=
           pace->grown.live_bytes + greater(pace->grown.live_bytes / 8, LEAST_GROWTH_BYTES);
}

/* Arrays that are allocated in a row, and only then filled, need one snapshot between them. */
struct decision pacing_at_growth(const struct pace *pace, const struct moment *moment,
                                 uint64_t block_bytes)
{
    uint64_t before = pace->grown.peak_rss_bytes;
    bool has_worked =
        moment->height.peak_rss_bytes >= before + greater(before / 8, LEAST_GROWTH_BYTES) ||
        (pace->budget_percent && moment->now_ns >= pace->grown_ns + GROWTH_PAUSE_NS);
    /* Growth by small steps gets one for each doubling. */
    bool is_steep = (pace->deep && block_bytes >= LEAST_LOOK_BYTES) ||
                    4 * block_bytes >= moment->height.live_bytes ||
                    moment->height.live_bytes >= 2 * pace->grown.live_bytes;
    return decide(pace, SCOPE_LIST, has_worked && is_steep ? FUNDING_FREE : FUNDING_NONE);
}

bool pacing_watches(const struct pace *pace, uint64_t bytes, uint64_t rss_bytes, uint64_t now_ns)
{
    return pace->budget_percent && /* being idle is a matter of time */
           (pace->deep || bytes >= rss_bytes / 8 || budget_covers(pace, rss_bytes, now_ns));
}

struct decision pacing_when_due(const struct pace *pace, const struct moment *moment)
{
    bool is_left = pace->is_watched && !pace->deep && size_of(moment->height) > MOST_PERIODIC_BYTES;
    return decide(pace, is_left ? SCOPE_LIST : SCOPE_ALL,
                  budget_covers(pace, size_of(moment->height), moment->now_ns) ? FUNDING_BUDGET
                                                                               : FUNDING_NONE);
}

struct decision pacing_at_tick(const struct pace *pace, const struct moment *moment,
                               uint64_t last_ns)
{
    bool too_soon = !pace->deep && moment->now_ns - last_ns < moment->now_ns / HELPER_INTERVALS;
    return decide(pace, SCOPE_ALL,
                  too_soon ? FUNDING_NONE
                           : funding_for(pace, size_of(moment->height), moment->now_ns));
}

uint64_t pacing_next_due_ns(uint64_t now_ns, bool has_looked)
{
    return now_ns + greater(has_looked ? now_ns / INTERVALS_PER_RUN : 0, SHORTEST_INTERVAL_NS);
}

/* They leave half of the budget to the looks that are needed. */
uint64_t pacing_rest_ns(const struct pace *pace, uint64_t took_ns)
{
    return pace->deep || !pace->budget_percent ? 0 : took_ns * 200 / pace->budget_percent;
}

bool pacing_reads_new_site(const struct pace *pace, uint32_t turn)
{
    return has_turn(pace, turn) || allowance_covers(pace, 0);
}

enum occasion pacing_occasion_of_fall(const struct pace *pace, uint64_t top_bytes,
                                      uint64_t rest_bytes, const struct block *freed)
{
    if (pace->deep || pace->falls < FREE_TURNS || rest_bytes + top_bytes / 16 < top_bytes)
        return OCCASION_FALL;
    return block_is_small(freed) && rest_bytes + CHANCE_SAMPLES * freed->weight >= top_bytes &&
                   rest_bytes + top_bytes / 24 >= top_bytes
               ? OCCASION_CHANCE
               : OCCASION_DIP;
}

bool pacing_lists_for_examination(const struct pace *pace, enum occasion occasion,
                                  const struct moment *moment)
{
    uint64_t peak = moment->height.peak_rss_bytes;
    return occasion == OCCASION_FALL && peak > pace->offered_bytes + pace->offered_bytes / 8 &&
           pacing_examination_effort(pace, occasion, peak, peak, moment->now_ns);
}

void pacing_note_fall(struct pace *pace, struct height height)
{
    pace->falls++;
    pace->offered_bytes = height.peak_rss_bytes;
}

uint64_t pacing_examination_effort(const struct pace *pace, enum occasion occasion,
                                   uint64_t rss_bytes, uint64_t peak_bytes, uint64_t now_ns)
{
    uint64_t last = pace->examined_bytes;
    uint64_t time_ns = now_ns / 100 * pace->budget_percent / (pace->examinations + 1);
    bool has_time = time_ns >= EXAMINATION_NS, is_near_peak = rss_bytes >= peak_bytes / 2;
    bool wanted = occasion == OCCASION_DEMAND && (pace->deep || has_time || pace->examinations < 4);
    if (occasion == OCCASION_STATEMENT || occasion == OCCASION_MOVING)
        wanted = occasion == OCCASION_STATEMENT;
    else if (occasion == OCCASION_PASSING || occasion == OCCASION_DUE ||
             occasion == OCCASION_CHANCE || occasion == OCCASION_DIP)
        wanted = has_time && rss_bytes > last + last / 2;
    else if (pace->deep)
        wanted |= is_near_peak && rss_bytes > last + last / 16;
    else if (has_time && occasion == OCCASION_END) /* members may have changed since */
        wanted = is_near_peak;
    else if (has_time || pace->examinations < 2 || occasion == OCCASION_END)
        wanted |= is_near_peak && rss_bytes > last + last / 8;
    else
        wanted |= is_near_peak && rss_bytes > 2 * last;
    if (!wanted || rss_bytes < (pace->deep ? LEAST_DEEPLY_EXAMINED_BYTES : LEAST_EXAMINED_BYTES))
        return 0;
    return pace->deep ? UINT64_MAX : greater(EXAMINATION_BLOCKS, time_ns / NS_PER_BLOCK);
}

void pacing_note_examination(struct pace *pace, uint64_t rss_bytes)
{
    pace->examined_bytes = greater(pace->examined_bytes, rss_bytes);
    pace->examinations++;
}

void pacing_charge(struct pace *pace, enum funding funding, uint64_t ns, uint64_t effort_bytes)
{
    pace->spent_ns += ns;
    if (funding != FUNDING_BUDGET)
        pace->spent_bytes += greater(effort_bytes, LEAST_CHARGE_BYTES);
}

void pacing_note_snapshot(struct pace *pace, enum scope scope, struct height height,
                          uint64_t now_ns, uint64_t listing_bytes)
{
    pace->listing_bytes = listing_bytes;
    pace->listed = highest_of(pace->listed, height);
    if (scope == SCOPE_LIST) {
        pace->grown = highest_of(pace->grown, height);
        pace->grown_ns = now_ns;
    } else {
        pace->read = highest_of(pace->read, height);
    }
}
