#include "report/text_probes.h"

#include "findings/probes.h"

enum { SUMMARY_SITES = 3, REPORT_SITES = 20, SHOWN_DIVISORS = 4 };

static size_t shown_of(const struct terminal *terminal, size_t count)
{
    return terminal_shown(terminal, count, SUMMARY_SITES, REPORT_SITES);
}

static struct phrase share(uint64_t part, uint64_t whole)
{
    return phrase_percent(part < whole ? (double)part / (double)whole : whole > 0);
}

static struct phrase executions(uint64_t count, bool exact)
{
    return phrase_format("%s%s", exact ? "" : "at least ", phrase_plural(count, "execution").text);
}

static void write_coverage(const struct terminal *terminal, const struct probe_coverage *coverage,
                           size_t ran)
{
    if (ran && !coverage->found) /* the process died before it had listed its sites */
        return;
    const uint64_t *placed = coverage->sites.placed;
    fprintf(terminal->out, "  %s%s found: %s patched by jump, %s trapped, %s skipped",
            terminal->dim, phrase_plural(coverage->found, "site").text,
            phrase_count(placed[PLACED_JUMP]).text, phrase_count(placed[PLACED_BREAKPOINT]).text,
            phrase_count(coverage->skipped).text);
    for (enum placement placement = SKIPPED_DOUBTFUL; placement < PLACEMENTS; placement++)
        if (placed[placement])
            fprintf(terminal->out, " (%s %s)", phrase_count(placed[placement]).text,
                    probes_skip_reasons[placement]);
    fprintf(terminal->out, "; %s ran", phrase_count(ran).text);
    if (shown_of(terminal, ran) < ran)
        fprintf(terminal->out, ", %zu shown%s", shown_of(terminal, ran),
                terminal->summary ? "" : " (--all)");
    fprintf(terminal->out, "%s\n", terminal->plain);
}

static void write_advice(const struct terminal *terminal, const char *advice)
{
    if (advice)
        fprintf(terminal->out, "    %s%s%s\n", terminal->accent, advice, terminal->plain);
}

static void write_divisors(const struct terminal *terminal, const struct division_finding *finding)
{
    const struct division *division = &finding->division;
    size_t shown = 0;
    /* Among many different divisors, those that happen to be held say nothing. */
    while (shown < division->divisors.count && shown < SHOWN_DIVISORS &&
           (finding->divisors_exact ||
            division->divisors.items[shown].count >= division->count.executions / 100))
        shown++;
    fputs("    divisors", terminal->out);
    for (size_t i = 0; i < shown; i++) {
        const struct divisor *divisor = &division->divisors.items[i];
        fprintf(terminal->out, "%s %s (%s%s)", i ? "," : "",
                probes_divisor_text(division, divisor->bits).text,
                finding->divisors_exact ? "" : "at least ",
                share(divisor->count, division->count.executions).text);
    }
    if (shown < division->divisors.count)
        fputs(shown ? " and others" : " vary widely", terminal->out);
    fputc('\n', terminal->out);
}

static void write_division(const struct terminal *terminal, const struct division_finding *finding)
{
    const struct division *division = &finding->division;
    fprintf(terminal->out, "%s  %s%s%s of %u-bit %s, %s by a power of two\n",
            terminal->summary ? "" : "\n", terminal->bold,
            executions(division->count.executions, division->count.exact).text, terminal->plain,
            division->bits, division->is_signed ? "idiv" : "div",
            share(division->power_of_two, division->count.executions).text);
    if (division->count.context)
        terminal_stack(terminal, "at", division->count.context);
    if (!terminal->summary || !finding->advice)
        write_divisors(terminal, finding);
    write_advice(terminal, finding->advice);
}

void text_probes_write_divisions(const struct terminal *terminal)
{
    const struct probe_findings *findings = terminal->report->probes;
    const struct probe_coverage *coverage = &findings->coverage[PROBE_DIV];
    if (!coverage->sites.searched)
        return;
    terminal_heading(terminal, "Divisions: %s, %s by a power of two (%s)",
                     executions(coverage->executions, coverage->exact).text,
                     phrase_count(findings->power_of_two).text,
                     share(findings->power_of_two, coverage->executions).text);
    write_coverage(terminal, coverage, findings->divisions.count);
    for (size_t i = 0; i < shown_of(terminal, findings->divisions.count); i++)
        write_division(terminal, findings->divisions.items[i]);
}

static void write_fence(const struct terminal *terminal, const struct fence_finding *finding)
{
    const struct fence *fence = &finding->fence;
    fprintf(terminal->out, "%s  %s%s%s", terminal->summary ? "" : "\n",
            finding->flagged ? terminal->warning : terminal->bold, probes_verdicts[fence->verdict],
            terminal->plain);
    if (fence->reason != REASON_NONE)
        fprintf(terminal->out, " (%s)", probes_reasons[fence->reason]);
    fprintf(terminal->out, ": %s, %s\n", probes_instructions[fence->instruction],
            executions(fence->count.executions, fence->count.exact).text);
    if (fence->count.context)
        terminal_stack(terminal, "at", fence->count.context);
    fprintf(terminal->out, "    %s\n", finding->evidence);
    if (!terminal->summary)
        write_advice(terminal, finding->advice);
}

void text_probes_write_fences(const struct terminal *terminal)
{
    const struct probe_findings *findings = terminal->report->probes;
    const struct probe_coverage *coverage = &findings->coverage[PROBE_FENCE];
    if (!coverage->sites.searched)
        return;
    terminal_heading(terminal, "Fences: %s, %s of flagged fences",
                     executions(coverage->executions, coverage->exact).text,
                     phrase_count(findings->flagged_executions).text);
    write_coverage(terminal, coverage, findings->fences.count);
    for (size_t i = 0; i < shown_of(terminal, findings->fences.count); i++)
        write_fence(terminal, findings->fences.items[i]);
}
