/* redspy check */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "commands/commands.h"
#include "commands/load.h"
#include "findings/verdict.h"
#include "report/check.h"

/* K, KB and KiB are all 1,024 bytes, and so on. 0 if it is no unit. */
static double bytes_in(const char *unit)
{
    static const char prefixes[] = "KMGT";
    if (!*unit || !strcasecmp(unit, "B"))
        return 1;
    const char *prefix = strchr(prefixes, toupper((unsigned char)*unit++));
    if (!prefix || (*unit && strcasecmp(unit, "B") != 0 && strcasecmp(unit, "iB") != 0))
        return 0;
    return (double)((uint64_t)1024 << 10 * (prefix - prefixes));
}

/* The number that `text` starts with, or else -1; and the unit that follows. */
static double parse_number(const char *text, const char **unit)
{
    char *end;
    double number = strtod(text, &end);
    *unit = end + strspn(end, " ");
    return end > text && end == text + strspn(text, "0123456789.") ? number : -1;
}

static uint64_t parse_size(const struct arguments *arguments, const char *flag, const char *or_else)
{
    const char *text = command_flag(arguments, flag), *unit;
    double number = parse_number(text, &unit);
    if (number < 0 || bytes_in(unit) == 0 || number * bytes_in(unit) >= 0x1p63)
        command_refuse(arguments, "--%s takes a size, such as 4096, 500K, 64M or 1.5G, %snot '%s'",
                       flag, or_else, text);
    return (uint64_t)(number * bytes_in(unit));
}

static struct budget parse_budget(const struct arguments *arguments)
{
    const char *savable = command_flag(arguments, "max-savable"), *unit = "";
    struct budget budget = {
        .bytes = MODEL_UNKNOWN, .peak_bytes = MODEL_UNKNOWN, .limits_savable = savable};
    if (command_flag(arguments, "max-peak"))
        budget.peak_bytes = parse_size(arguments, "max-peak", "");
    else if (!savable)
        command_refuse(
            arguments,
            "give a budget, as in --max-savable 64M, --max-savable 10%% or --max-peak 2G");
    if (!savable && command_flag(arguments, "ignore"))
        command_refuse(arguments, "--ignore narrows --max-savable, which is not given");
    budget.percent = savable ? parse_number(savable, &unit) : 0;
    budget.relative = !strcmp(unit, "%") && budget.percent >= 0 && budget.percent <= 100;
    if (savable && !budget.relative)
        budget.bytes = parse_size(arguments, "max-savable", "or a share of peak RSS up to 100%, ");
    return budget;
}

static const char *lack_of_peak(struct pool *pool, const struct model *model)
{
    LIST_EACH (process, model->processes)
        if (!(*process)->peak_rss_bytes)
            return pool_format(pool, "%s does not give its peak RSS", (*process)->file_name);
    return NULL;
}

/* Part of a run can break a budget, but cannot keep it. */
static int judge(const struct arguments *arguments, const struct report *report,
                 struct budget *budget)
{
    struct pool *pool = arguments->pool;
    const char *no_peak = budget->relative || budget->peak_bytes != MODEL_UNKNOWN
                              ? lack_of_peak(pool, report->model)
                              : NULL;
    const char *lack = NULL;
    bool in_doubt = false;
    caveat_list notes = {0};
    LIST_EACH (caveat, report->verdict->caveats) {
        if (!(caveat->flags & (budget->limits_savable ? CAVEAT_OF_FINDINGS : CAVEAT_OF_PEAK)))
            continue;
        bool hides_peak =
            budget->peak_bytes != MODEL_UNKNOWN && !strcmp(caveat->code, "peak-unknown");
        in_doubt |= (caveat->weight == CAVEAT_DOUBT || hides_peak) &&
                    !command_flag(arguments, "allow-partial");
        if (caveat->weight == CAVEAT_LACK && !lack)
            lack = caveat->text;
        else
            *LIST_ADD(pool, notes) = *caveat;
    }
    lack = lack ? lack : no_peak;
    struct budget_result result = budget_judge(pool, report, budget);
    bool failed = result.peaks_over || (result.processes_over && !(budget->relative && no_peak));
    bool passed = !failed && !lack && !in_doubt;
    if (failed || passed)
        check_write(stdout, report, budget, &result);
    int status = command_close_output(arguments, stdout);
    LIST_EACH (note, notes)
        message_print("note: %s", note->text);
    if (passed)
        return status;
    if (lack)
        message_print("%s: %s; profile again",
                      failed ? "there may be more" : "cannot tell whether the budget is kept",
                      lack);
    else if (!failed)
        message_print(
            "cannot tell whether the budget is kept; --allow-partial judges what was seen");
    return failed ? STATUS_CHECK_FAILED : STATUS_TROUBLE;
}

static int check(const struct arguments *arguments)
{
    struct budget budget = parse_budget(arguments);
    LIST_EACH (flag, arguments->flags)
        if (!strcmp(flag->name, "ignore"))
            LIST_ADD(arguments->pool, budget.accepted)->glob = flag->value;
    /* The newest run might be an old one, left by an earlier build. */
    if (!arguments->operand_count)
        command_refuse(arguments, "name the profiles to check, or their folder");

    struct report *report = load_report(arguments, arguments->operands, arguments->operand_count);
    int status = judge(arguments, report, &budget);
    model_release(report->model);
    return status;
}

static const struct flag flags[] = {
    {"max-savable", 0, "LIMIT", "the budget of each process: 64M, say, or 10% of its peak RSS"},
    {"max-peak", 0, "SIZE", "the most that the peak RSS of each process may be"},
    {"ignore", 0, "GLOB", "accept sites by id, function, variable or file; may be repeated"},
    {"all", 0, NULL, "also count findings below 1% of peak RSS"},
    {"allow-partial", 0, NULL, "pass even if only a part of memory was seen"},
    LOAD_FLAG_DEBUGINFOD,
    {0},
};

const struct command check_command = {
    .name = "check",
    .operands = "[--max-savable LIMIT] [--max-peak SIZE] PATH...",
    .summary = "Fail if a process uses, or could save, more memory than a budget allows",
    .flags = flags,
    .run = check,
};
