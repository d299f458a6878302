#include "report/text_processes.h"

#include <inttypes.h>
#include <string.h>

#include "findings/replicas.h"
#include "findings/spread.h"
#include "profile/identity.h"

enum { SUMMARY_REPLICAS = 2, REPORT_REPLICAS = 20, RANK_LIST_WIDTH = 30 };

/* Takes processes in the model's order, and names them: "ranks 0-3,8" or "5 processes". */
struct group {
    struct pool *pool;
    struct table seen;
    size_t count;
    const struct process *latest;
    bool unnamed; /* by ranks alone */
    uint64_t run_start;
    struct phrase ranks;
};

static void close_run(struct group *group)
{
    uint64_t last = group->latest->rank;
    group->ranks = phrase_format(
        "%s%s%" PRIu64 "%s", group->ranks.text, *group->ranks.text ? "," : "", group->run_start,
        last > group->run_start ? phrase_format("-%" PRIu64, last).text : "");
    group->unnamed |= strlen(group->ranks.text) > RANK_LIST_WIDTH;
}

static void join(struct group *group, const struct process *process)
{
    if (!identity_note(group->pool, &group->seen, process))
        return;
    const struct process *latest = group->latest;
    group->unnamed |= process->rank == MODEL_UNKNOWN || (latest && latest->rank == process->rank);
    if (!group->unnamed && (!latest || process->rank != latest->rank + 1)) {
        if (latest)
            close_run(group);
        group->run_start = process->rank;
    }
    group->latest = process;
    group->count++;
}

static struct phrase name_of(struct group *group)
{
    if (group->count == 1)
        return identity_in_short(group->latest);
    if (group->count && !group->unnamed)
        close_run(group);
    return group->unnamed ? phrase_plural(group->count, "process")
                          : phrase_format("ranks %s", group->ranks.text);
}

static struct phrase saving_in(const struct history *history)
{
    return phrase_size(history->claim.savable_bytes);
}

void text_processes_spread(const struct terminal *terminal, const struct memory_site *finding)
{
    if (terminal->report->model->process_count < 2)
        return;
    struct group group = {.pool = &terminal->report->model->pool};
    LIST_EACH (history, finding->processes)
        join(&group, (*history)->process);
    struct spread spread = spread_of(finding);
    fprintf(terminal->out, "    in %s", name_of(&group).text);
    if (group.count == 1)
        fputs(" only", terminal->out);
    else if (!strcmp(saving_in(spread.least).text, saving_in(spread.most).text))
        fprintf(terminal->out, ": %s each", saving_in(spread.most).text);
    else
        fprintf(terminal->out, ": from %s (%s) to %s (%s), median %s", saving_in(spread.least).text,
                identity_in_short(spread.least->process).text, saving_in(spread.most).text,
                identity_in_short(spread.most->process).text, saving_in(spread.median).text);
    fputc('\n', terminal->out);
}

static void write_replicas(const struct terminal *terminal, const struct replica_site *replicas)
{
    const struct object *object = replicas->site->object;
    struct group group = {.pool = &terminal->report->model->pool};
    LIST_EACH (holder, replicas->holders)
        join(&group, (*holder)->process);
    fprintf(terminal->out, "    %s%9s%s  %s%-10s%s %s\n", terminal->bold,
            phrase_size(replicas->savable_bytes).text, terminal->plain, terminal->accent,
            "identical", terminal->plain, terminal_title(object).text);
    fprintf(terminal->out, "    the same in %s on %s", name_of(&group).text,
            phrase_cut(replicas->host, 64).text);
    if (replicas->hosts > 1)
        fprintf(terminal->out, ", and likewise on %s",
                phrase_plural(replicas->hosts - 1, "other host").text);
    if (replicas->copied_bytes > replicas->savable_bytes)
        fprintf(terminal->out, "; %s without the site's other change",
                phrase_size(replicas->copied_bytes).text);
    fputc('\n', terminal->out);
    if (replicas->original)
        fprintf(terminal->out, "    a copy of %s\n",
                terminal_title(replicas->original->object).text);
    terminal_advice(terminal, replicas->advice);
    if (!terminal->summary && object->context)
        terminal_stack(terminal, "allocated at", object->context);
}

void text_processes_replicas(const struct terminal *terminal)
{
    const struct replicas *replicas = terminal->report->replicas;
    size_t count = replicas->sites.count;
    size_t shown = terminal_shown(terminal, count, SUMMARY_REPLICAS, REPORT_REPLICAS);
    if (count)
        terminal_heading(terminal, "Sharing between processes would save more, on one host");
    for (size_t i = 0; i < shown; i++) {
        fputs(i && !terminal->summary ? "\n" : "", terminal->out);
        write_replicas(terminal, replicas->sites.items[i]);
    }
    if (shown < count)
        fprintf(terminal->out, "%s... and %s more%s%s\n", terminal->dim,
                phrase_count(count - shown).text,
                terminal->summary ? "" : "; 'redspy report --all' shows every one",
                terminal->plain);
}
