#include "findings/course.h"

#include <inttypes.h>

#include "findings/peak.h"

static void add(struct phrase *words, const char *separator, const char *clause)
{
    *words = phrase_format("%s%s%s", words->text, *words->text ? separator : "", clause);
}

static uint64_t saving_at_peak(const struct history *history)
{
    const struct snapshot *peak = peak_snapshot(history->process);
    LIST_EACH (point, history->trend)
        if (peak && point->snapshot == peak)
            return point->savable_bytes;
    return 0;
}

struct phrase course_in_words(const struct history *history)
{
    const struct claim *claim = &history->claim;
    struct phrase words = {0};
    bool of_values = pattern_table[claim->pattern]->judge;
    if (of_values)
        words = history->snapshots_held
                    ? phrase_format("in %" PRIu64 " of %s", history->snapshots_held,
                                    phrase_plural(history->snapshots_live, "snapshot").text)
                    : phrase_safe("when it was freed");
    if (history->fading)
        add(&words, ", ", "but not in the end");
    if (of_values && claim->writes != WRITES_UNKNOWN)
        add(&words, "; ",
            claim->writes == WRITES_SEEN ? "still being written" : "unchanged once filled");
    if (claim->total.blocks < history->site_blocks && !claim->contents->estimated)
        add(&words, "; ",
            phrase_format("the site has %s", phrase_plural(history->site_blocks, "block").text)
                .text);
    uint64_t at_peak = saving_at_peak(history);
    if (at_peak && at_peak < claim->savable_bytes - claim->savable_bytes / 10)
        add(&words, "; ", phrase_format("it saves %s at the peak", phrase_size(at_peak).text).text);
    return words;
}
