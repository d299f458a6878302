#include "report/text_calls.h"

#include <inttypes.h>
#include <string.h>

#include "findings/register_lines.h"
#include "findings/trends.h"
#include "report/text_memory.h"

enum { SUMMARY_ARRAYS = 3, SUMMARY_REGISTERS = 1, REPORT_ITEMS = 40, TREND_POINTS = 6 };

static size_t items_shown(const struct page *page, size_t count, size_t in_summary)
{
    size_t limit = page->summary ? in_summary : page->report->options.all ? count : REPORT_ITEMS;
    return count < limit ? count : limit;
}

static void write_ranges(const struct page *page, const struct index_ranges *ranges)
{
    size_t limit = page->summary ? 3 : page->report->options.all ? SIZE_MAX : 6;
    for (size_t i = 0; i < ranges->count && i < limit; i++) {
        fprintf(page->out, "%s%" PRIu64, i ? ", " : " at ", ranges->items[i].first);
        if (ranges->items[i].last != ranges->items[i].first)
            fprintf(page->out, "-%" PRIu64, ranges->items[i].last);
    }
    fputs(ranges->truncated || ranges->count > limit ? ", ...\n" : "\n", page->out);
}

static void write_share(const struct page *page, uint64_t count, const struct array_call *call)
{
    fprintf(page->out, "%s (%s)", phrase_plural(count, "element").text,
            phrase_percent((double)count / (double)call->elements).text);
}

static void write_values(const struct page *page, const struct array_call *call)
{
    for (size_t i = 0; i < call->groups.count && !(page->summary && i); i++) {
        const struct value_group *group = &call->groups.items[i];
        /* Nothing else is within a share of zero, whatever its sign. */
        bool is_zero = !(group->bits << (65 - 8 * call->type_size));
        fprintf(page->out, "    %s %s%s%s fills ", call->approx && !is_zero ? "about" : "value",
                page->accent, arrays_short_value(group->bits, call->type_size, call->values).text,
                page->plain);
        write_share(page, group->count, call);
        write_ranges(page, &group->ranges);
    }
    if (call->adjacent && !page->summary) {
        fputs("    same as the one before: ", page->out);
        write_share(page, call->adjacent, call);
        write_ranges(page, &call->adjacent_ranges);
    }
}

/* One process's calls from first to last; over several processes, only the spread means much. */
static void write_trend(const struct page *page, const struct array_trend *trend)
{
    size_t count = trend->calls.count, points = count < TREND_POINTS ? count : TREND_POINTS;
    fprintf(page->out, "    %s", phrase_plural(count, "call").text);
    if (trend->processes > 1)
        fprintf(page->out, " in %s", phrase_plural(trend->processes, "process").text);
    if (trend->least == trend->most)
        fprintf(page->out, ", each %s", phrase_percent(trend->least).text);
    else if (trend->processes > 1)
        fprintf(page->out, ", from %s to %s", phrase_percent(trend->least).text,
                phrase_percent(trend->most).text);
    else
        for (size_t i = 0; i < points; i++)
            fprintf(page->out, "%s%s", i ? " -> " : ": ",
                    phrase_percent(trend->calls.items[i * (count - 1) / (points - 1)]->redundancy)
                        .text);
    if (trend->reported_calls && trend->reported_calls < count)
        fprintf(page->out, " (shown: the last of %s that stood out)",
                phrase_count(trend->reported_calls).text);
    fputc('\n', page->out);
}

static void write_object(const struct page *page, const struct object *object)
{
    struct phrase what = page_object(object);
    if (object->bytes != MODEL_UNKNOWN)
        what = phrase_format("%s of %s", what.text, phrase_size(object->bytes).text);
    if (!object->context || !page->summary)
        fprintf(page->out, "    in %s\n", what.text);
    if (object->context)
        page_stack(page, "allocated at", object->context);
}

static void write_array(const struct page *page, const struct array_trend *trend)
{
    const struct array_call *call = trend->shown;
    fprintf(page->out, "%s  %s%s%s: %s%s redundant%s, %s distinct in %s of %" PRIu64 " B (%s)",
            page->summary ? "" : "\n", page->bold, phrase_cut(call->name, 60).text, page->plain,
            page->accent, phrase_percent(call->redundancy).text, page->plain,
            phrase_count(call->distinct).text, phrase_plural(call->elements, "element").text,
            call->type_size, phrase_size(call->elements * call->type_size).text);
    if (call->stride > call->type_size)
        fprintf(page->out, ", stride %" PRIu64, call->stride);
    if (call->approx)
        fprintf(page->out, ", within %g%%", call->tolerance * 100);
    fputc('\n', page->out);
    write_values(page, call);
    text_memory_array_advice(page, call, trend->calls.count > 1);
    if (trend->calls.count > 1)
        write_trend(page, trend);
    write_object(page, &call->object);
    page_stack(page, " analysed at", call->context);
}

void text_arrays(const struct page *page)
{
    const struct array_trends *arrays = page->report->arrays;
    if (!arrays->calls)
        return;
    page_heading(
        page, "Arrays: %s of %s analysed %s redundant (%s)",
        phrase_count(arrays->reported_trends).text, phrase_count(arrays->trends.count).text,
        arrays->reported_trends == 1 ? "is" : "are", phrase_plural(arrays->calls, "call").text);
    size_t wanted = page->report->options.all ? arrays->trends.count : arrays->reported_trends;
    size_t shown = items_shown(page, wanted, SUMMARY_ARRAYS);
    for (size_t i = 0; i < shown; i++)
        write_array(page, arrays->trends.items[i]);
    if (shown < arrays->trends.count && !(page->summary && shown == wanted))
        fprintf(page->out, "%s  %s%s more not shown; 'redspy report --all' shows every one%s\n",
                page->summary ? "" : "\n", page->dim,
                phrase_count(arrays->trends.count - shown).text, page->plain);
}

/* All eight are equal while the stack is unused, as it is in nearly every program. */
static bool is_x87_stack(const register_names *names)
{
    return names->count == X87_REGISTERS && !strcmp(names->items[0], "st0");
}

static void write_registers(const struct page *page, const struct register_line *line)
{
    const struct register_site *site = &line->sum;
    fprintf(page->out, "%s  general %s%s%s, x87 %s%s%s, SIMD %s%s%s redundant in %s, ",
            page->summary ? "" : "\n", page->accent, phrase_percent(site->general).text,
            page->plain, page->accent, phrase_percent(site->x87).text, page->plain, page->accent,
            phrase_percent(site->simd).text, page->plain, phrase_plural(site->calls, "call").text);
    if (line->threads > 1)
        fputs(phrase_plural(line->threads, "thread").text, page->out);
    else
        fprintf(page->out, "thread %" PRIu64, site->thread);
    if (line->threads == 1 && page->report->model->processes.count > 1)
        fprintf(page->out, " of %s", page_process(line->process).text);
    fputc('\n', page->out);
    LIST_EACH (names, site->equal) {
        if (page->summary || (is_x87_stack(names) && !page->report->options.all))
            continue;
        fputs("    always equal:", page->out);
        LIST_EACH (name, *names)
            fprintf(page->out, " %s", phrase_safe(*name).text);
        fputc('\n', page->out);
    }
    if (line->one_path)
        page_stack(page, " analysed at", site->context);
    else
        fprintf(page->out, "     analysed at %s, by several paths\n",
                page_frame(site->context->own).text);
}

void text_registers(const struct page *page)
{
    const struct register_lines *registers = page->report->registers;
    size_t count = registers->lines.count;
    if (!count)
        return;
    page_heading(page, "Registers: %s", phrase_plural(count, "site").text);
    size_t shown = items_shown(page, count, SUMMARY_REGISTERS);
    for (size_t i = 0; i < shown; i++)
        write_registers(page, registers->lines.items[i]);
    if (shown < count && !page->summary)
        fprintf(page->out, "\n  %s%s more not shown; 'redspy report --all' shows every one%s\n",
                page->dim, phrase_count(count - shown).text, page->plain);
}
