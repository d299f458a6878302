/* How far the peak would fall, and what the verdict says. */
#include "unit/command_story.h"

static void test_moments(void)
{
    begin(), take_snapshot(100), integers(1, 64, 200), noise(2, 30);
    falls_by(48, "a finding at the peak");
    is(report->verdict->headline, "Peak could fall by 48.0 MiB (48%)", "leads the headline");
    take_snapshot(80), noise(3, 78);
    falls_by(20, "down to the next high point");
    take_snapshot(100), noise(3, 98);
    falls_by(0, "which may be as high");
    is(report->verdict->headline, "Could save 48.0 MiB, but the peak would not fall",
       "as the headline says");

    begin(), take_snapshot(70), integers(1, 64, 200), take_snapshot(200), listed(1, 64),
        noise(2, 130);
    falls_by(48, "a site that is only listed saves what it did when read");
    for (int i = 0; i < 5; i++)
        take_snapshot(200), listed(1, 64), listed(2, 130);
    falls_by(48, "however many snapshots there are");
    ok(report->at_peak->largest->snapshot->index == 1, "the account is of the earliest");
    ok(report->verdict->conclusive, "and a block that was read at another time is read");

    begin(), take_snapshot(100), zeros(1, 64), take_snapshot(100), integers(1, 64, 200);
    take_snapshot(100), integers(1, 64, 200);
    falls_by(48, "a new type saves before the block is filled");

    begin(), take_snapshot(100), zeros(1, 64), take_snapshot(100), zeros(1, 64), take_snapshot(70),
        noise(1, 64);
    falls_by(0, "what fades saves nothing");

    begin(), take_snapshot(130), noise(1, 64), copy_of(1, 2, 64);
    take_snapshot(200), listed(1, 64), listed(2, 64);
    falls_by(64, "a copy saves while its original is live");
    take_snapshot(190), listed(2, 64);
    falls_by(10, "and no longer");
}

static void alike_blocks(uint64_t size)
{
    struct contents *contents = noise(1, size);
    contents->block = MODEL_UNKNOWN;
    contents->total.blocks = size;
    contents->copies = (struct block_total){size - 1, MIB(size - 1), MIB(size - 1)};
    contents->original_item = contents->item;
}

static void test_growth(void)
{
    begin(), take_snapshot(20), alike_blocks(10);
    take_snapshot(400), listed(1, 390)->total.blocks = 390;
    for (int i = 0; i < 2; i++)
        take_snapshot(410), listed(1, 400)->total.blocks = 400;
    take_snapshot(410), alike_blocks(400);
    falls_by(399, "copies in a site that has grown go by the look that saw them all");
}

static void interpreted(uint64_t block, uint64_t size)
{
    begin(), take_snapshot(70), integers(1, 64, 200), take_snapshot(200),
        listed(1, size)->block = block;
    LIST_ADD(&model.pool, model_location(&model, NULL, 1)->frames)->function =
        "_PyEval_EvalFrameDefault";
}

static void test_likeness(void)
{
    begin(), take_snapshot(70), integers(1, 64, 200), take_snapshot(200), listed(1, 32)->block = 9;
    falls_by(24, "another block of the site saves the same share");
    interpreted(9, 32);
    falls_by(0, "but not under an interpreter");
    interpreted(9, 64);
    falls_by(48, "unless it has the same size");
}

static void hidden_peak(uint64_t mark)
{
    begin(), take_snapshot(100), integers(1, 64, 200), zeros(2, 20);
    process->peak_rss_bytes = MIB(mark);
    take_snapshot(80), listed(1, 64);
}

static void test_hidden_peaks(void)
{
    hidden_peak(104);
    falls_by(68, "a peak just above a snapshot has its savings");
    ok(!report->verdict->caveats.count, "and needs no caveat");
    hidden_peak(112);
    falls_by(68, "as has one that rose too little for another snapshot");
    hidden_peak(120);
    falls_by(48, "a higher one has those that are live on both sides");
    ok(has_caveat("peak-unseen", "20.0 MiB") && report->verdict->conclusive, "with a caveat");
    hidden_peak(200);
    ok(!conclude()->conclusive && has_caveat("peak-unseen", "100.0 MiB"),
       "and a far higher one is inconclusive");

    begin(), process->pid = 7, take_snapshot(100), zeros(1, 90);
    add_process(), process->parent_pid = 7, take_snapshot(120), noise(2, 20);
    falls_by(0, "a higher process without findings keeps the peak");
    snapshot->unread[UNREAD_INHERITED] = MIB(100);
    falls_by(90, "unless it inherited them");

    begin(), take_snapshot(100), zeros(1, 90), add_process(), take_snapshot(70), noise(2, 68);
    falls_by(30, "the next process bounds the fall");
    LIST_EACH (each, model.processes)
        (*each)->scan->snapshots.items[0]->has_account = false;
    ok(conclude()->peak_savable_bytes == MODEL_UNKNOWN, "without an account it is unknown");
}

static void test_conclusive(void)
{
    begin(), take_snapshot(100), noise(1, 76), listed(2, 20);
    ok(conclude()->conclusive, "a fifth may go unread");
    is(conclude()->headline, "Nothing to save in the 76% of the peak that was read",
       "if that is said");
    snapshot->unread[UNREAD_INHERITED] = MIB(50);
    *LIST_ADD(&model.pool, process->notices) = (struct notice){"slower", NOTICE_PACING};
    ok(conclude()->conclusive && has_caveat("pacing", "slower"),
       "as may the parent's memory, and pacing is a remark");
    snapshot->unread[UNREAD_STACKS] = MIB(10);
    ok(!conclude()->conclusive, "more may not");
    ok(has_caveat("unread", "20.0 MiB") && has_caveat("unread", "stacks"), "each cause is named");
    ok(!strstr(report->verdict->headline, "found nothing"),
       "and the headline does not say that nothing is there");

    begin(), take_snapshot(6), snapshot->unread[UNREAD_SCATTERED] = MIB(3);
    ok(conclude()->conclusive, "a few MiB never matter");
    process->complete = false;
    ok(!conclude()->conclusive && has_caveat("incomplete", ""), "an incomplete profile does");
    process->complete = true, model.empty_profiles = 1;
    ok(!conclude()->conclusive && has_caveat("no-profile", ""), "as does a missing one");
}

int main(void)
{
    test_moments();
    test_growth();
    test_likeness();
    test_hidden_peaks();
    test_conclusive();
    model_release(&model);
    return done_testing();
}
