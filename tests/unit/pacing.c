/* When the scan looks: every rule, with the case in which it does not. */
#include "scan/pacing.h"

#include "unit/tap.h"

#define MIB ((uint64_t)1 << 20)
#define SECOND UINT64_C(1000000000)

/* A process that has been read at 1,000 MiB, and has used up its allowance. */
static struct pace spent_pace(void)
{
    struct pace pace = {.budget_percent = 3};
    pacing_note_snapshot(&pace, SCOPE_NEW, (struct height){1000 * MIB, 1000 * MIB}, 0, MIB);
    pacing_charge(&pace, FUNDING_FREE, SECOND, 2000 * MIB);
    return pace;
}

static struct block block_of(uint64_t bytes, union last_look look)
{
    return (struct block){.bytes = bytes, .notes[BLOCK_LOOK_NOTE] = look.note};
}

static enum funding at_fall(struct pace pace, uint64_t live, uint64_t rss, uint64_t fresh,
                            uint32_t turn)
{
    struct block freed = block_of(10 * MIB, (union last_look){0});
    return pacing_at_fall(
               &pace, &(struct moment){SECOND, {live * MIB, rss * MIB}, fresh * MIB, .turn = turn},
               &freed, OCCASION_FALL)
        .funding;
}

static void test_falls(void)
{
    struct block small = block_of(100, (union last_look){0}),
                 large = block_of(MIB, (union last_look){0});
    ok(pacing_is_fall(100 * MIB, 99 * MIB, &large), "a large block ends a high point");
    ok(!pacing_is_fall(100 * MIB, 99 * MIB, &small) && pacing_is_fall(100 * MIB, 98 * MIB, &small),
       "small ones do once they add up");

    struct pace pace = spent_pace();
    ok(at_fall(pace, 1070, 1000, 70, 99) == FUNDING_FREE,
       "a new high of live bytes is always seen");
    ok(at_fall(pace, 1000, 1070, 0, 99) == FUNDING_FREE, "as is one of RSS");
    ok(at_fall(pace, 1050, 1050, 50, 1) == FUNDING_NONE, "but not a slight rise");
    ok(at_fall(pace, 300, 1000, 300, 1) == FUNDING_FREE,
       "a lower peak of other blocks is seen once");
    ok(at_fall(pace, 300, 1000, 300, 2) == FUNDING_NONE, "and again only if that can be paid for");
    pace.spent_bytes = 0;
    ok(at_fall(pace, 300, 1000, 300, 2) == FUNDING_ALLOWANCE, "as by the allowance");
    ok(at_fall(pace, 300, 1000, 300, 3) == FUNDING_NONE && at_fall(pace, 300, 1000, 300, 16),
       "ever more rarely");
    pace = spent_pace();
    pace.deep = true;
    ok(at_fall(pace, 300, 1000, 300, 3) != FUNDING_NONE, "deep needs no budget");

    pace = (struct pace){0};
    pacing_note_snapshot(&pace, SCOPE_NEW, (struct height){50 * MIB, 50 * MIB}, 0, 20 * MIB);
    ok(!at_fall(pace, 60, 60, 5, 1) && at_fall(pace, 75, 75, 5, 1),
       "a rise must be worth the listing");
    pacing_note_snapshot(&pace, SCOPE_NEW, (struct height){1400 * MIB, 400 * MIB}, 0, 0);
    ok(at_fall(pace, 1430, 400, 30, 99), "a reservation does not make the step larger");
}

static void test_ends(void)
{
    struct pace pace = spent_pace();
    pace.spent_bytes = 0;
    struct block freed = block_of(64, (union last_look){.promising = true});
    struct moment moment = {SECOND, {900 * MIB, 1000 * MIB}, .turn = 1};
    ok(pacing_at_fall(&pace, &moment, &freed, OCCASION_FALL).funding,
       "a site of small blocks is read again at its end");
    moment.has_just_read = true;
    ok(!pacing_at_fall(&pace, &moment, &freed, OCCASION_FALL).funding,
       "unless the end of another has just had it read");
}

static enum funding at_free(uint64_t bytes, union last_look look, uint32_t turn, uint64_t now_ns)
{
    struct pace pace = spent_pace();
    struct block freed = block_of(bytes, look);
    return pacing_at_free(&pace, &(struct moment){.now_ns = now_ns, .turn = turn}, &freed);
}

static void test_frees(void)
{
    const uint64_t bytes = 100 * MIB;
    union last_look unread = {0}, full = {.resident_words = bytes / 8},
                    half = {.resident_words = bytes / 16};
    union last_look promising = {.resident_words = bytes / 8, .promising = true};
    ok(at_free(bytes, promising, 99, 0) == FUNDING_FREE,
       "a block is read again before advice is given");
    ok(at_free(bytes, full, 1, 0) == FUNDING_NONE, "one that showed nothing is not");
    ok(at_free(bytes, half, 1, 0) == FUNDING_FREE, "unless it was not full then");
    ok(at_free(bytes, unread, 1, 0) == FUNDING_FREE, "a large block is read at least once");
    ok(!at_free(bytes, unread, 2, 0) && at_free(bytes, unread, 2, 100 * SECOND) == FUNDING_BUDGET,
       "its successors when there is time");
    ok(!at_free(8192, unread, 1, 0) && at_free(8192, promising, 1, 0),
       "a small one only to confirm advice");
}

static void test_time(void)
{
    struct pace pace = spent_pace();
    struct moment early = {10 * SECOND, {1000 * MIB, 1000 * MIB}, .turn = 0}, late = early;
    late.now_ns = 60 * SECOND;
    ok(!pacing_when_due(&pace, &early).funding, "a periodic snapshot waits for the budget");
    ok(pacing_when_due(&pace, &late).scope == SCOPE_ALL, "and then reads all");
    pace.is_watched = true;
    struct moment small = {late.now_ns, {100 * MIB, 100 * MIB}, .turn = 0};
    ok(pacing_when_due(&pace, &late).scope == SCOPE_LIST &&
           pacing_when_due(&pace, &small).scope == SCOPE_ALL,
       "unless that would take long, and the command reads it too");
    ok(pacing_at_tick(&pace, &late, 0).funding &&
           !pacing_at_tick(&pace, &late, late.now_ns - 1000).funding,
       "ticks thin out as a run goes on");
    ok(pacing_rest_ns(&pace, 3 * SECOND) == 200 * SECOND, "and takes half of it at most");
    pace.budget_percent = 0;
    ok(!pacing_when_due(&pace, &late).funding, "without a budget, time decides nothing");
    pace.deep = true;
    ok(pacing_at_tick(&pace, &late, late.now_ns - 1000).funding, "deep takes every tick");
    ok(pacing_next_due_ns(60 * SECOND, true) == 70 * SECOND, "intervals grow with the run");
}

static void test_growth(void)
{
    struct pace pace = {0};
    pacing_note_snapshot(&pace, SCOPE_LIST, (struct height){100 * MIB, 100 * MIB}, 0, MIB);
    ok(!pacing_has_grown(&pace, 110 * MIB) && pacing_has_grown(&pace, 115 * MIB),
       "growth is an eighth");
    struct moment filled = {0, {190 * MIB, 130 * MIB}, .turn = 0},
                  unfilled = {0, {190 * MIB, 100 * MIB}, .turn = 0};
    ok(pacing_at_growth(&pace, &filled, 60 * MIB).scope == SCOPE_LIST,
       "before a large block, all is listed");
    ok(!pacing_at_growth(&pace, &unfilled, 60 * MIB).funding, "once for blocks that come in a row");
    ok(!pacing_at_growth(&pace, &filled, MIB).funding, "and for small steps only at a doubling");
    ok(!pace.read.live_bytes, "a listing does not count as reading");
}

static uint64_t effort_at(struct pace pace, enum occasion occasion, uint64_t mebibytes,
                          uint64_t seconds)
{
    return pacing_examination_effort(&pace, occasion, mebibytes * MIB, pace.listed.peak_rss_bytes,
                                     seconds * 1000000000);
}

static const struct block sample = {.bytes = 100, .weight = MIB / 2};

static enum occasion occasion_of(const struct pace *pace, uint64_t top, uint64_t rest)
{
    return pacing_occasion_of_fall(pace, top * MIB, rest * MIB, &sample);
}

static void test_dips(void)
{
    struct pace pace = spent_pace();
    struct moment moment = {SECOND, {1100 * MIB, 1100 * MIB}, 100 * MIB, .turn = 99};
    ok(occasion_of(&pace, 40, 39) == OCCASION_FALL,
       "a program's first falls are taken at their word");
    pacing_note_fall(&pace, (struct height){500 * MIB, 500 * MIB});
    pacing_note_fall(&pace, (struct height){1000 * MIB, 1000 * MIB});
    ok(occasion_of(&pace, 40, 39) == OCCASION_CHANCE,
       "later, the loss of two samples may be chance");
    ok(occasion_of(&pace, 1000, 980) == OCCASION_DIP && occasion_of(&pace, 10, 9) == OCCASION_FALL,
       "a greater one is a dip, and a deep one a fall");
    ok(!pacing_at_fall(&pace, &moment, &sample, OCCASION_CHANCE).funding &&
           pacing_at_fall(&pace, &moment, &sample, OCCASION_DIP).funding,
       "chance needs a greater rise before it");
    ok(!pacing_lists_for_examination(&pace, OCCASION_FALL, &moment), "no height is offered twice");
    moment.height.peak_rss_bytes = 1200 * MIB;
    ok(pacing_lists_for_examination(&pace, OCCASION_FALL, &moment) &&
           !pacing_lists_for_examination(&pace, OCCASION_DIP, &moment),
       "but a fall from a new one is, even if it has been read");
}

static void test_watches(void)
{
    struct pace pace = spent_pace();
    ok(pacing_watches(&pace, 200 * MIB, 1000 * MIB, SECOND) &&
           !pacing_watches(&pace, 50 * MIB, 1000 * MIB, SECOND) &&
           pacing_watches(&pace, 50 * MIB, 1000 * MIB, 100 * SECOND),
       "a small part of RSS is watched only if time pays");
}

static void test_examinations(void)
{
    struct pace pace = {.listed.peak_rss_bytes = 100 * MIB};
    ok(!effort_at((struct pace){0}, OCCASION_END, 8, 0), "a small process is not examined");
    ok(effort_at(pace, OCCASION_FALL, 100, 0) && !effort_at(pace, OCCASION_END, 30, 0),
       "a large one is, near its peak");
    ok(!effort_at(pace, OCCASION_PASSING, 100, 100), "but not in passing, without a budget");
    ok(!effort_at(pace, OCCASION_DUE, 100, 0) && !effort_at(pace, OCCASION_DIP, 100, 0),
       "nor periodically, or at a dip");
    pacing_note_examination(&pace, 100 * MIB);
    ok(!effort_at(pace, OCCASION_FALL, 110, 0) && effort_at(pace, OCCASION_FALL, 120, 0),
       "again only a step higher");
    pacing_note_examination(&pace, 120 * MIB);
    ok(!effort_at(pace, OCCASION_FALL, 200, 0) && effort_at(pace, OCCASION_END, 200, 0) &&
           effort_at(pace, OCCASION_FALL, 250, 0),
       "then at a doubling, or at the end");
    pace.budget_percent = 3;
    ok(effort_at(pace, OCCASION_PASSING, 200, 100) > effort_at(pace, OCCASION_END, 200, 0),
       "time pays for more");
    ok(effort_at(pace, OCCASION_END, 120, 100) && !effort_at(pace, OCCASION_END, 120, 1) &&
           !effort_at(pace, OCCASION_END, 30, 100),
       "and for one at the end, of data that is still there");
    pace.deep = true;
    ok(effort_at(pace, OCCASION_FALL, 200, 0) == UINT64_MAX, "and --deep for all");
    ok(!effort_at(pace, OCCASION_MOVING, 200, 100), "but never while a container moves");
}

int main(void)
{
    test_falls();
    test_ends();
    test_frees();
    test_time();
    test_growth();
    test_dips();
    test_watches();
    test_examinations();
    return done_testing();
}
