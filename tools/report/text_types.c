#include "report/text_types.h"

#include "findings/account.h"
#include "findings/types.h"
#include "symbols/python.h"

enum { REPORT_TYPES = 12, LEAST_PART = 200, NAME_WIDTH = 72 };

void text_types(const struct terminal *terminal)
{
    const struct report *report = terminal->report;
    const struct account *account = report->accounts->largest;
    size_t count = 0;
    LIST_EACH (row, report->types->rows)
        count += account && (report->options.all || (*row)->figures.resident_bytes >=
                                                        account->snapshot->rss_bytes / LEAST_PART);
    size_t shown = terminal_shown(terminal, count, 0, REPORT_TYPES);
    if (!shown || !account)
        return;
    uint64_t heap_bytes = account->snapshot->account[ACCOUNT_HEAP];
    uint64_t typed_bytes = report->types->typed_bytes[account->process->index];
    /* Python's objects are in arenas, and not in the heap. */
    if (heap_bytes > account->snapshot->rss_bytes / LEAST_PART &&
        !python_interpreter(report->model))
        terminal_heading(terminal, "By type (%s of the heap has one)",
                         phrase_percent((double)typed_bytes / (double)heap_bytes).text);
    else
        terminal_heading(terminal, "By type");
    for (size_t i = 0; i < shown; i++) {
        const struct type_figures *type = &report->types->rows.items[i]->figures;
        fprintf(
            terminal->out, "%13s  %19s  %s\n", phrase_size(type->resident_bytes).text,
            phrase_format("%s%s", type->estimated ? "about " : "", phrase_count(type->objects).text)
                .text,
            phrase_cut(type->name, NAME_WIDTH).text);
    }
}
