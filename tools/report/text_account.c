#include "report/text_account.h"

#include <string.h>

#include "findings/account.h"
#include "profile/identity.h"

enum { SUMMARY_SITES = 5, REPORT_SITES = 20, SUMMARY_PARTS = 40, REPORT_PARTS = 200 };
enum { NEAR_PEAK_PARTS = 50 };

static struct phrase label_of(const struct account_row *row)
{
    if (!row->entry)
        return phrase_safe(row->label);
    const struct object *object = row->entry->object;
    uint64_t blocks = row->entry->total.blocks;
    struct phrase place = object->context && !object->merged ? terminal_frame(object->context->own)
                                                             : terminal_place(object);
    place = terminal_named(object, place);
    return blocks > 1 ? phrase_format("%s, %s%s", place.text, row->entry->estimated ? "about " : "",
                                      phrase_plural(blocks, "block").text)
                      : place;
}

/* Sites that one function allocates for several callers are told apart by those. */
static struct phrase distinct_label(const account_row_list *rows, const struct account_row *row)
{
    const struct context *context = row->entry ? row->entry->object->context : NULL;
    LIST_EACH (other, *rows) {
        const struct context *rival =
            other != row && other->entry ? other->entry->object->context : NULL;
        if (context && rival && context->own->function == rival->own->function &&
            context->own->line == rival->own->line &&
            (context->own->line || context->own->offset == rival->own->offset))
            return terminal_title(row->entry->object);
    }
    return label_of(row);
}

/* The first line gives the peak, so a snapshot that is near it does not give a second figure. */
static struct phrase moment_of(const struct report *report, const struct account *account)
{
    const struct snapshot *snapshot = account->snapshot;
    uint64_t rss = snapshot->rss_bytes, peak = account->process->peak_rss_bytes;
    if (account->process->subject)
        return phrase_size(rss);
    struct phrase when =
        phrase_format("at %.2f s, snapshot %zu", snapshot->time_ms / 1000, snapshot->index);
    if (report->options.snapshot)
        return phrase_format("%s %s", phrase_size(rss).text, when.text);
    if (rss >= peak - peak / NEAR_PEAK_PARTS)
        return when;
    return phrase_format("%.0f%% of it, %s", 100 * (double)rss / (double)peak, when.text);
}

static void write_heading(const struct terminal *terminal, const struct account *account)
{
    const struct report *report = terminal->report;
    fprintf(terminal->out, "\n%sWhere %s is%s", terminal->bold,
            report->options.snapshot || account->process->subject ? "the memory" : "the peak",
            terminal->plain);
    if (report->model->process_count > 1)
        fprintf(terminal->out, ", in %s", identity_in_short(account->process).text);
    fprintf(terminal->out, " %s(%s)%s\n", terminal->dim, moment_of(report, account).text,
            terminal->plain);
}

void text_account(const struct terminal *terminal)
{
    const struct report *report = terminal->report;
    const struct account *account = report->accounts->largest;
    if (!account)
        return;
    uint64_t least =
        account->snapshot->rss_bytes / (terminal->summary ? SUMMARY_PARTS : REPORT_PARTS);
    account_row_list rows =
        account_rows(&report->model->pool, report, account,
                     terminal_shown(terminal, SIZE_MAX, SUMMARY_SITES, REPORT_SITES),
                     report->options.all ? 0 : least);
    size_t width = 0;
    LIST_EACH (row, rows) {
        size_t length = row->status ? strlen(distinct_label(&rows, row).text) : 0;
        width = length > width ? length : width;
    }
    write_heading(terminal, account);
    LIST_EACH (row, rows) {
        fprintf(terminal->out, "%13s  %-*s", phrase_size(row->bytes).text,
                row->status ? (int)width : 0, distinct_label(&rows, row).text);
        if (row->status)
            fprintf(terminal->out, "  %s%s%s",
                    *row->status == '#' ? terminal->accent : terminal->dim, row->status,
                    terminal->plain);
        fputc('\n', terminal->out);
    }
}

static void write_snapshots(const struct terminal *terminal, const struct process *process)
{
    const struct snapshot *peak = terminal->report->at_peak->of[process->index].snapshot;
    const uint64_t *savable = terminal->report->memory->totals[process->index].savable_bytes;
    terminal_heading(terminal, "Snapshots of %s", identity_in_full(process).text);
    fprintf(terminal->out, "%5s %11s %12s %12s %12s  %s\n", "N", "time", "RSS", "read", "savable",
            "label");
    LIST_EACH (each, process->scan->snapshots) {
        const struct snapshot *snapshot = *each;
        fprintf(terminal->out, "%5zu %9.3f s %12s %12s %12s  %s%s\n", snapshot->index,
                snapshot->time_ms / 1000,
                snapshot->rss_bytes ? phrase_size(snapshot->rss_bytes).text : "?",
                phrase_size(snapshot->inspected_bytes).text,
                phrase_size(savable[snapshot->index]).text, phrase_safe(snapshot->label).text,
                snapshot == peak ? "  <- the peak" : "");
    }
}

void text_account_snapshots(const struct terminal *terminal)
{
    LIST_EACH (process, terminal->report->model->processes)
        if ((*process)->scan && (*process)->scan->snapshots.count)
            write_snapshots(terminal, *process);
    if (!terminal->report->memory->leader)
        fputs("No snapshot was taken\n", terminal->out);
}
