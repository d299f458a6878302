/* Which pattern a site's history comes to. */
#include "unit/command_story.h"

static void start(uint64_t rss)
{
    begin();
    take_snapshot(rss);
}

static void test_history(void)
{
    start(100), integers(1, 64, 200);
    finds("narrow 48", "small integers");
    ok(advises("last read it at 0.00 s"), "say when they were seen, if not at their end");
    take_snapshot(100), integers(1, 64, 60000)->at_free = true;
    finds("narrow 32", "the widest moment decides");
    ok(advises("uint16_t") && !advises("last read"), "and a look at the free is the last word");
    take_snapshot(100), noise(1, 64);
    finds("", "one wide moment defeats it");

    start(100), integers(1, 64, 200)->object.merged = true;
    struct contents *other = noise(1, 8);
    other->object.merged = true;
    finds("", "in a merged site, blocks that look alike share a type");
    other->figures.kind = CONTENT_FLOAT;
    finds("narrow 48", "and others do not");

    start(100);
    struct contents *small = integers(1, 64, 200);
    small->object.bytes = 16, small->total.blocks = MIB(64) / 16;
    finds("", "the smallest chunks cannot shrink, even where all were read");
    small->object.bytes = 1024, small->total.blocks = MIB(64) / 1024;
    small->estimated = true, small->sampled_blocks = 40;
    finds("narrow 48", "larger ones can");
    ok(advises("(40 of about 65,536 blocks)") && has_caveat("sampled", "--deep"),
       "a sample says so");

    start(100);
    struct contents *front = zeros(1, 32);
    front->total.bytes = MIB(128), front->written_bytes = MIB(32);
    finds("zero 32", "the written front of a block");
    is(report->memory->findings.items[0]->advice.shape, "int32[8,388,608] (guessed)",
       "is what is counted");
    is(report->memory->findings.items[0]->advice.evidence,
       "all zero (the other 96.0 MiB was never touched)", "beside the rest");
}

static void slots(uint64_t least, uint64_t most)
{
    noise(1, 64)->figures.slots = (struct slot_figures){512, most, least, MIB(64) / 512};
}

static void test_capacity(void)
{
    start(100), slots(64, 128);
    finds("capacity 48", "slots that are a quarter used");
    ok(advises("room for 32 elements"), "in elements");
    take_snapshot(100), slots(64, 256), take_snapshot(100), slots(64, 128);
    finds("capacity 32", "the fullest moment decides");
    take_snapshot(100), noise(1, 64);
    finds("", "and one without spare room defeats it");
    start(100), slots(128, 128);
    finds("", "slots that all use the same are records");
    start(100), slots(64, 400);
    finds("", "under a quarter is not worth it");
}

static void idle_story(uint64_t later_rss, double until_ms, int64_t maximum)
{
    start(130), integers(1, 96, maximum), take_snapshot(later_rss), listed(1, 96);
    snapshot->time_ms = 100;
    struct idle_block *idle = POOL_NEW(&model.pool, struct idle_block);
    *idle = (struct idle_block){object_of(1, MIB(96)), MIB(96), 0, until_ms};
    *LIST_ADD(&model.pool, process->scan->idle) = idle;
}

static void test_idle(void)
{
    idle_story(260, 2000, INT32_MAX);
    finds("idle 96", "a block that is idle while memory grows");
    falls_by(96, "comes off the peak");
    idle_story(190, 2000, INT32_MAX);
    falls_by(60, "down to the last moment at which it may have been in use");
    idle_story(140, 2000, INT32_MAX);
    finds("", "not if memory hardly grows");
    idle_story(260, 150, INT32_MAX);
    finds("", "nor if it ends soon");
    idle_story(260, 2000, 60000);
    finds("idle 96", "it leads a lesser change");
    idle_story(160, 2000, 60000);
    finds("narrow 48", "unless it comes too late to do as much for the peak");
}

static void test_allocator(void)
{
    start(200), take_snapshot(400);
    snapshot->free_page_bytes = MIB(180), snapshot->allocator = ALLOCATOR_GLIBC;
    finds("retained 180", "free pages at the peak");
    ok(advises("malloc_trim") && report->memory->findings.items[0]->object->kind == OBJECT_UNKNOWN,
       "are the allocator's");
    falls_by(180, "and come off it");
    snapshot->free_page_bytes = MIB(40);
    finds("", "a tenth is usual");
    start(390), take_snapshot(400), snapshot->free_page_bytes = MIB(180);
    finds("", "nor does it help where as much was in use before");

    start(100);
    struct live_site *tiny = listed(1, 48);
    tiny->total.blocks = MIB(2), tiny->overhead_bytes = MIB(16);
    finds("overhead 16", "headers that are a quarter of the cost");
    tiny->overhead_bytes = MIB(15);
    finds("", "and less");
}

static void watch(uint64_t block, uint64_t zero_looks, uint64_t changes)
{
    scan_add_activity(
        &model.pool, process,
        (struct activity){block, 20, zero_looks, zero_looks, changes, 0, 1000, changes ? 10 : NAN});
}

static void digest(struct contents *contents, uint64_t value)
{
    contents->has_digest = true, contents->members = 7, contents->digest = value;
}

static enum writes writes(void)
{
    conclude();
    return report->memory->findings.items[0]->shown->claim.writes;
}

static void test_writes(void)
{
    start(100), digest(zeros(1, 64), 0), take_snapshot(100), digest(zeros(1, 64), 0);
    ok(writes() == WRITES_UNKNOWN && advises("unless it is cleared"),
       "zeros in every snapshot keep their hedge");
    watch(1, 20, 0);
    ok(writes() == WRITES_NONE && !advises("unless it is cleared"),
       "until looks at other moments agree");
    watch(1, 12, 2);
    finds("", "and are no finding where those do not");

    start(200), noise(1, 64), copy_of(1, 2, 64), watch(2, 0, 1);
    finds("duplicate 64", "a copy that is filled once");
    watch(1, 0, 9);
    finds("", "but not of a block that keeps changing");

    start(200), noise(1, 64), digest(copy_of(1, 2, 64), 1);
    take_snapshot(200), noise(1, 64), digest(copy_of(1, 2, 64), 2);
    ok(writes() == WRITES_SEEN && advises("written again"), "a copy that was made again says so");
    take_snapshot(200), noise(1, 64), digest(copy_of(1, 2, 64), 3);
    finds("", "and one that is made at every step is a work array");

    start(100), digest(integers(1, 64, 9), 1), take_snapshot(100), digest(integers(1, 64, 9), 1);
    ok(writes() == WRITES_NONE, "equal digests show that values are only read");
    watch(1, 0, 9);
    ok(writes() == WRITES_SEEN, "narrow holds for a block that keeps changing");
}

int main(void)
{
    test_history();
    test_capacity();
    test_idle();
    test_allocator();
    test_writes();
    model_release(&model);
    return done_testing();
}
