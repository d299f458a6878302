#include "findings/budget.h"

#include <fnmatch.h>
#include <string.h>

#include "findings/functions.h"
#include "profile/identity.h"

static bool matches_path(const char *glob, const char *path)
{
    for (const char *tail = path; tail; tail = strchr(tail, '/') ? strchr(tail, '/') + 1 : NULL)
        if (!fnmatch(glob, tail, 0))
            return true;
    return false;
}

static bool matches_frame(struct pool *pool, const char *glob, const struct frame *frame)
{
    if (frame->function && functions_match(pool, glob, frame->function))
        return true;
    if (frame->file && (matches_path(glob, frame->file) ||
                        matches_path(glob, pool_format(pool, "%s:%u", frame->file, frame->line))))
        return true;
    /* The executable is on every path, and "solve*" is not meant to match "solver". */
    return frame->binary && !frame->binary->executable && !frame->fake &&
           matches_path(glob, frame->binary->path);
}

/* Brackets are no glob here, and `orders` stands for `orders["month"]` and `orders.next` too. */
static bool matches_expression(const char *glob, const char *expression)
{
    size_t length = strlen(glob);
    return !fnmatch(glob, expression, 0) ||
           (length && !strncmp(glob, expression, length) && strchr("[.-%", expression[length]));
}

static bool matches_site(const char *glob, const struct memory_site *site)
{
    const struct variable *variable = site->object->variable;
    const struct context *context = site->object->context;
    struct pool pool = {0};
    bool matches =
        !strcmp(glob, site->id) || (site->object->name && matches_path(glob, site->object->name));
    if (model_expression(site->object))
        matches |= matches_expression(glob, model_expression(site->object));
    if (variable)
        matches |= matches_frame(&pool, glob,
                                 &(struct frame){.function = variable->name,
                                                 .file = variable->file,
                                                 .line = variable->line,
                                                 .binary = variable->binary});
    for (size_t i = 0; context && i < context->stack.count && !matches; i++)
        matches = matches_frame(&pool, glob, &context->stack.items[i]);
    pool_release(&pool);
    return matches;
}

static bool is_accepted(struct budget *budget, const struct memory_site *site)
{
    bool accepted = false;
    LIST_EACH (sites, budget->accepted)
        if (matches_site(sites->glob, site)) {
            sites->matches++;
            accepted = true;
        }
    return accepted;
}

static uint64_t allowance(const struct budget *budget, const struct process *process)
{
    return budget->relative ? (uint64_t)((double)process->peak_rss_bytes * budget->percent / 100)
                            : budget->bytes;
}

static void find_worst(struct pool *pool, struct budget_result *result, const struct model *model,
                       const struct budget *budget, const struct memory_totals *totals)
{
    double worst = 0;
    struct table over = {0};
    LIST_EACH (process, model->processes) {
        uint64_t savable = totals[(*process)->index].most_savable_bytes;
        uint64_t allowed = allowance(budget, *process);
        /* Among those within the budget, a tiny helper has the least room but matters least. */
        double excess = savable > allowed ? (double)(savable - allowed)
                                          : (double)savable / ((double)allowed + 1) - 1;
        result->processes_over += savable > allowed && identity_note(pool, &over, *process);
        if (result->process && excess <= worst)
            continue;
        worst = excess;
        result->process = *process;
        result->savable_bytes = savable;
        result->allowed_bytes = allowed;
    }
}

static void judge_peaks(struct pool *pool, struct budget_result *result, const struct model *model,
                        const struct budget *budget)
{
    struct table over = {0};
    LIST_EACH (process, model->processes) {
        uint64_t peak = (*process)->peak_rss_bytes;
        result->peaks_over += peak > budget->peak_bytes && identity_note(pool, &over, *process);
        if (!result->highest || peak > result->highest->peak_rss_bytes)
            result->highest = *process;
    }
}

static int compare_entries(const void *left, const void *right)
{
    const struct budget_entry *a = left, *b = right;
    int order = ORDER(b->history->claim.savable_bytes, a->history->claim.savable_bytes);
    return order ? order : strcmp(a->site->id, b->site->id);
}

struct budget_result budget_judge(struct pool *pool, const struct report *report,
                                  struct budget *budget)
{
    struct budget_result result = {0};
    judge_peaks(pool, &result, report->model, budget);
    if (!budget->limits_savable)
        return result;
    struct memory_totals *totals = memory_totals_new(pool, report->model);
    LIST(struct budget_entry) counted = {0};
    LIST_EACH (site, report->memory->findings) {
        if (is_accepted(budget, *site)) {
            *LIST_ADD(pool, result.ignored) = *site;
            continue;
        }
        LIST_EACH (history, (*site)->processes)
            if (memory_totals_add(totals, *history, report->options.all))
                *LIST_ADD(pool, counted) =
                    (struct budget_entry){.site = *site, .history = *history};
    }
    find_worst(pool, &result, report->model, budget, totals);
    LIST_EACH (entry, counted)
        if (entry->history->process == result.process)
            *LIST_ADD(pool, result.entries) = *entry;
    LIST_EACH (entry, result.entries)
        entry->advice = memory_advise_site(pool, entry->site, entry->history);
    LIST_SORT(result.entries, compare_entries);
    return result;
}
