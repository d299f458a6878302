#include "report/text_calls.h"

#include <inttypes.h>
#include <string.h>

#include "findings/register_lines.h"
#include "findings/trends.h"
#include "profile/identity.h"
#include "report/text_memory.h"

enum { SUMMARY_ARRAYS = 3, SUMMARY_REGISTERS = 1, REPORT_ITEMS = 40, TREND_POINTS = 6 };

static void write_ranges(const struct terminal *terminal, const struct index_ranges *ranges)
{
    size_t limit = terminal_shown(terminal, ranges->count, 3, 6);
    for (size_t i = 0; i < limit; i++) {
        fprintf(terminal->out, "%s%" PRIu64, i ? ", " : " at ", ranges->items[i].first);
        if (ranges->items[i].last != ranges->items[i].first)
            fprintf(terminal->out, "-%" PRIu64, ranges->items[i].last);
    }
    fputs(ranges->truncated || ranges->count > limit ? ", ...\n" : "\n", terminal->out);
}

static void write_share(const struct terminal *terminal, uint64_t count,
                        const struct array_call *call)
{
    fprintf(terminal->out, "%s (%s)", phrase_plural(count, "element").text,
            phrase_percent((double)count / (double)call->elements).text);
}

static void write_values(const struct terminal *terminal, const struct array_call *call)
{
    for (size_t i = 0; i < call->groups.count && !(terminal->summary && i); i++) {
        const struct value_group *group = &call->groups.items[i];
        /* Nothing else is within a share of zero, whatever its sign. */
        bool is_zero = !(group->bits << (65 - 8 * call->type_size));
        fprintf(terminal->out, "    %s %s%s%s fills ", call->approx && !is_zero ? "about" : "value",
                terminal->accent,
                arrays_short_value(group->bits, call->type_size, call->values).text,
                terminal->plain);
        write_share(terminal, group->count, call);
        write_ranges(terminal, &group->ranges);
    }
    if (call->adjacent && !terminal->summary) {
        fputs("    same as the one before: ", terminal->out);
        write_share(terminal, call->adjacent, call);
        write_ranges(terminal, &call->adjacent_ranges);
    }
}

/* One process's calls from first to last; over several processes, only the spread means much. */
static void write_trend(const struct terminal *terminal, const struct array_trend *trend)
{
    size_t count = trend->calls.count, points = count < TREND_POINTS ? count : TREND_POINTS;
    fprintf(terminal->out, "    %s", phrase_plural(count, "call").text);
    if (trend->processes > 1)
        fprintf(terminal->out, " in %s", phrase_plural(trend->processes, "process").text);
    if (trend->least == trend->most)
        fprintf(terminal->out, ", each %s", phrase_percent(trend->least).text);
    else if (trend->processes > 1)
        fprintf(terminal->out, ", from %s to %s", phrase_percent(trend->least).text,
                phrase_percent(trend->most).text);
    else
        for (size_t i = 0; i < points; i++)
            fprintf(terminal->out, "%s%s", i ? " -> " : ": ",
                    phrase_percent(trend->calls.items[i * (count - 1) / (points - 1)]->redundancy)
                        .text);
    if (trend->reported_calls && trend->reported_calls < count)
        fprintf(terminal->out, " (shown: the last of %s that stood out)",
                phrase_count(trend->reported_calls).text);
    fputc('\n', terminal->out);
}

static void write_object(const struct terminal *terminal, const struct object *object)
{
    struct phrase what = terminal_object(object);
    if (object->bytes != MODEL_UNKNOWN)
        what = phrase_format("%s of %s", what.text, phrase_size(object->bytes).text);
    if (!object->context || !terminal->summary)
        fprintf(terminal->out, "    in %s\n", what.text);
    if (object->context)
        terminal_stack(terminal, "allocated at", object->context);
}

static void write_array(const struct terminal *terminal, const struct array_trend *trend)
{
    const struct array_call *call = trend->shown;
    fprintf(terminal->out, "%s  %s%s%s: %s%s redundant%s, %s distinct in %s of %" PRIu64 " B (%s)",
            terminal->summary ? "" : "\n", terminal->bold, phrase_cut(call->name, 60).text,
            terminal->plain, terminal->accent, phrase_percent(call->redundancy).text,
            terminal->plain, phrase_count(call->distinct).text,
            phrase_plural(call->elements, "element").text, call->type_size,
            phrase_size(call->elements * call->type_size).text);
    if (call->stride > call->type_size)
        fprintf(terminal->out, ", stride %" PRIu64, call->stride);
    if (call->approx)
        fprintf(terminal->out, ", within %g%%", call->tolerance * 100);
    fputc('\n', terminal->out);
    write_values(terminal, call);
    text_memory_array_advice(terminal, call, trend->calls.count > 1);
    if (trend->calls.count > 1)
        write_trend(terminal, trend);
    write_object(terminal, &call->object);
    terminal_stack(terminal, " analysed at", call->context);
}

void text_arrays(const struct terminal *terminal)
{
    const struct array_trends *arrays = terminal->report->arrays;
    if (!arrays->calls)
        return;
    terminal_heading(
        terminal, "Arrays: %s of %s analysed %s redundant (%s)",
        phrase_count(arrays->reported_trends).text, phrase_count(arrays->trends.count).text,
        arrays->reported_trends == 1 ? "is" : "are", phrase_plural(arrays->calls, "call").text);
    size_t wanted = terminal->report->options.all ? arrays->trends.count : arrays->reported_trends;
    size_t shown = terminal_shown(terminal, wanted, SUMMARY_ARRAYS, REPORT_ITEMS);
    for (size_t i = 0; i < shown; i++)
        write_array(terminal, arrays->trends.items[i]);
    if (shown < arrays->trends.count && !(terminal->summary && shown == wanted))
        fprintf(terminal->out, "%s  %s%s more not shown; 'redspy report --all' shows every one%s\n",
                terminal->summary ? "" : "\n", terminal->dim,
                phrase_count(arrays->trends.count - shown).text, terminal->plain);
}

/* All eight are equal while the stack is unused, as it is in nearly every program. */
static bool is_x87_stack(const register_names *names)
{
    return names->count == X87_REGISTERS && !strcmp(names->items[0], "st0");
}

static void write_registers(const struct terminal *terminal, const struct register_line *line)
{
    const struct register_site *site = &line->sum;
    fprintf(terminal->out, "%s  general %s%s%s, x87 %s%s%s, SIMD %s%s%s redundant in %s, ",
            terminal->summary ? "" : "\n", terminal->accent, phrase_percent(site->general).text,
            terminal->plain, terminal->accent, phrase_percent(site->x87).text, terminal->plain,
            terminal->accent, phrase_percent(site->simd).text, terminal->plain,
            phrase_plural(site->calls, "call").text);
    if (line->threads > 1)
        fputs(phrase_plural(line->threads, "thread").text, terminal->out);
    else
        fprintf(terminal->out, "thread %" PRIu64, site->thread);
    if (line->threads == 1 && terminal->report->model->process_count > 1)
        fprintf(terminal->out, " of %s", identity_in_short(line->process).text);
    fputc('\n', terminal->out);
    LIST_EACH (names, site->equal) {
        if (terminal->summary || (is_x87_stack(names) && !terminal->report->options.all))
            continue;
        fputs("    always equal:", terminal->out);
        LIST_EACH (name, *names)
            fprintf(terminal->out, " %s", phrase_safe(*name).text);
        fputc('\n', terminal->out);
    }
    if (line->one_path)
        terminal_stack(terminal, " analysed at", site->context);
    else
        fprintf(terminal->out, "     analysed at %s, by several paths\n",
                terminal_frame(site->context->own).text);
}

void text_registers(const struct terminal *terminal)
{
    const struct register_lines *registers = terminal->report->registers;
    size_t count = registers->lines.count;
    if (!count)
        return;
    terminal_heading(terminal, "Registers: %s", phrase_plural(count, "site").text);
    size_t shown = terminal_shown(terminal, count, SUMMARY_REGISTERS, REPORT_ITEMS);
    for (size_t i = 0; i < shown; i++)
        write_registers(terminal, registers->lines.items[i]);
    if (shown < count && !terminal->summary)
        fprintf(terminal->out, "\n  %s%s more not shown; 'redspy report --all' shows every one%s\n",
                terminal->dim, phrase_count(count - shown).text, terminal->plain);
}
