#include "report/text_memory.h"

#include <inttypes.h>
#include <string.h>

#include "findings/memory.h"
#include "report/text_processes.h"

enum { WORRYING_BYTES = 64 << 20 };
enum { SUMMARY_FINDINGS = 4, REPORT_FINDINGS = 40, REPORT_UNTOUCHED = 5 };

void text_memory_coverage(const struct page *page)
{
    const struct memory_findings *memory = page->report->memory;
    if (memory->leader)
        fprintf(page->out, ", %.0f%% inspected in %s", 100 * memory->inspected_share,
                phrase_plural(memory->leader->scan->snapshots.count, "snapshot").text);
}

static void write_evidence(const struct page *page, const struct memory_site *site)
{
    const struct history *history = site->shown;
    const struct claim *claim = &history->claim;
    fprintf(page->out, "    %s, %s, ", phrase_cut(site->advice.shape, 100).text,
            phrase_safe(site->advice.evidence).text);
    if (history->snapshots_live)
        fprintf(page->out, "in %" PRIu64 " of %s", history->snapshots_held,
                phrase_plural(history->snapshots_live, "snapshot").text);
    else
        fputs("when it was freed", page->out);
    if (history->fading)
        fprintf(page->out, ", %sbut not in the end%s", page->warning, page->plain);
    if (claim->total.blocks < history->site_blocks && !claim->contents->estimated)
        fprintf(page->out, "; the site has %s", phrase_plural(history->site_blocks, "block").text);
    fputc('\n', page->out);
    if (site->original)
        fprintf(page->out, "    a copy of %s\n", page_place(site->original).text);
}

static void write_details(const struct page *page, const struct memory_site *site)
{
    const struct claim *claim = &site->shown->claim;
    fprintf(page->out, "    %s%s resident of %s", page->dim,
            phrase_size(claim->total.resident_bytes).text, phrase_size(claim->total.bytes).text);
    const char *separator = "; also ";
    for (enum pattern pattern = 0; pattern < PATTERN_COUNT; pattern++)
        if (site->shown->patterns >> pattern & 1 && pattern != claim->pattern) {
            fprintf(page->out, "%s%s", separator, pattern_names[pattern]);
            separator = ", ";
        }
    fprintf(page->out, "; id %s%s\n", site->id, page->plain);
    if (site->object->context)
        page_stack(page, "allocated at", site->object->context);
}

static void write_finding(const struct page *page, const struct memory_site *site, size_t rank)
{
    const struct claim *claim = &site->shown->claim;
    fprintf(page->out, "%s#%-2zu %s%9s%s  %s%-10s%s %s%s\n", page->summary && rank > 1 ? "" : "\n",
            rank, page->bold, phrase_size(site->savable_bytes).text, page->plain, page->accent,
            pattern_names[claim->pattern], page->plain, page_place(site->object).text,
            claim->contents->estimated ? " (estimated)" : "");
    write_evidence(page, site);
    text_processes_spread(page, site);
    page_advice(page, site->advice.change);
    if (!page->summary)
        write_details(page, site);
}

static void write_headline(const struct page *page)
{
    const struct memory_findings *memory = page->report->memory;
    const struct process *leader = memory->leader;
    if (!memory->savable_bytes || !leader) {
        fputs(memory->findings.count
                  ? "No sure saving: what follows loses precision, or did not last\n"
                  : "The scan found nothing that would save 1% of peak RSS\n",
              page->out);
        return;
    }
    fprintf(page->out, "%sCould save %s%s", page->bold, phrase_size(memory->savable_bytes).text,
            page->plain);
    if (leader->peak_rss_bytes >= memory->savable_bytes)
        fprintf(page->out, " (%.0f%% of peak)",
                100 * (double)memory->savable_bytes / (double)leader->peak_rss_bytes);
    if (page->report->model->processes.count > 1)
        fprintf(page->out, " in %s (%s), the most of any", page_process(leader).text,
                phrase_cut(leader->command.count ? leader->command.items[0] : NULL, 40).text);
    if (memory->peak_is_elsewhere)
        fprintf(page->out, ", %sbut not when RSS was highest%s", page->warning, page->plain);
    fputc('\n', page->out);
}

/* Small processes are mostly code, which is no cause for a warning. */
static void write_blind_share(const struct page *page)
{
    const struct memory_findings *memory = page->report->memory;
    if (memory->inspected_share < 0.5 && memory->unseen_bytes > WORRYING_BYTES)
        fprintf(page->out,
                "%s%s of the peak was not inspected%s: code, stacks, mapped files, scattered small "
                "blocks, or memory freed between snapshots\n",
                page->warning, phrase_size(memory->unseen_bytes).text, page->plain);
}

static void write_untouched(const struct page *page)
{
    const struct memory_findings *memory = page->report->memory;
    if (memory->untouched_bytes)
        fprintf(page->out, "%sReserved but never touched (no RAM): up to %s at a time, at %s\n",
                page->summary ? "" : "\n", phrase_size(memory->untouched_bytes).text,
                phrase_plural(memory->untouched.count, "site").text);
    size_t limit = page->summary ? 0 : page->report->options.all ? SIZE_MAX : REPORT_UNTOUCHED;
    for (size_t i = 0; i < memory->untouched.count && i < limit; i++)
        fprintf(page->out, "    %9s  %s\n",
                phrase_size(memory->untouched.items[i]->untouched_bytes).text,
                page_place(memory->untouched.items[i]->object).text);
    if (memory->unreadable_bytes)
        fprintf(page->out, "Skipped as unreadable (guard pages, say): %s\n",
                phrase_size(memory->unreadable_bytes).text);
}

void text_memory(const struct page *page)
{
    const struct memory_findings *memory = page->report->memory;
    size_t count = memory->findings.count;
    if (!memory->leader && !count)
        return;
    write_headline(page);
    write_blind_share(page);
    size_t limit = page->summary               ? SUMMARY_FINDINGS
                   : page->report->options.all ? count
                                               : REPORT_FINDINGS;
    size_t shown = count < limit ? count : limit;
    for (size_t i = 0; i < shown; i++)
        write_finding(page, memory->findings.items[i], i + 1);
    if (page->summary && shown < count)
        fprintf(page->out, "%s... and %s more%s\n", page->dim, phrase_count(count - shown).text,
                page->plain);
    else if (!page->summary && (shown < count || memory->hidden_findings))
        fprintf(page->out, "\n%s%s more not shown; 'redspy report --all' shows every one%s\n",
                page->dim, phrase_count(count - shown + memory->hidden_findings).text, page->plain);
    write_untouched(page);
}

void text_memory_array_advice(const struct page *page, const struct array_call *call,
                              bool one_of_many)
{
    struct pool *pool = &page->report->model->pool;
    struct claim claim;
    struct memory_advice advice;
    if (memory_advise_array(pool, call, &claim, &advice))
        page_advice(page,
                    pool_format(pool, "%s%s, could save %s: %s; %s",
                                one_of_many ? "in the call shown: " : "",
                                pattern_names[claim.pattern], phrase_size(claim.savable_bytes).text,
                                advice.evidence, advice.change));
}
