#include "findings/caveats.h"

#include <string.h>

#include "findings/account.h"
#include "findings/probes.h"
#include "findings/work.h"
#include "profile/identity.h"
#include "symbols/python.h"
#include "symbols/runtime.h"
#include "symbols/source_files.h"

/* Code, stacks and runtimes are never inspected, and make up most of a small process. */
enum { USUALLY_UNSEEN_BYTES = 32 << 20 };
enum { LEAST_UNREAD_BYTES = 4 << 20 };
enum { OF_MEMORY = CAVEAT_OF_PEAK | CAVEAT_OF_FINDINGS };

struct collector {
    struct pool *pool;
    const struct report *report;
    caveat_list caveats;
};

static void add(struct collector *collector, const char *code, enum caveat_weight weight,
                unsigned flags, const char *text)
{
    *LIST_ADD(collector->pool, collector->caveats) =
        (struct caveat){code, pool_copy(collector->pool, text), weight, flags};
}

static struct phrase fate_of(const struct process *process)
{
    int number = (int)process->death.signal;
    if (!number)
        return phrase_safe("was killed, still runs, or could not record everything");
    return sigabbrev_np(number) ? phrase_format("died of SIG%s", sigabbrev_np(number))
                                : phrase_format("died of signal %d", number);
}

static void add_incomplete(struct collector *collector)
{
    const struct process *first = NULL;
    size_t count = 0;
    LIST_EACH (process, collector->report->model->processes)
        if (!(*process)->complete && (!count++ || (*process)->death.signal > first->death.signal))
            first = *process;
    if (!first)
        return;
    struct phrase others = phrase_format(" and %zu more", count - 1);
    add(collector, "incomplete", CAVEAT_LACK, OF_MEMORY,
        phrase_format("incomplete profile of %s%s: the process %s", identity_in_full(first).text,
                      count > 1 ? others.text : "", fate_of(first).text)
            .text);
    if (first->scanned)
        add(collector, "end-unseen", CAVEAT_REMARK, 0,
            "memory was not scanned at its end (--every SECONDS scans as it runs)");
    if (first->probed)
        add(collector, "counts-lost", CAVEAT_REMARK, 0, "the probes' counts may be lost");
}

static void add_unscanned(struct collector *collector)
{
    const struct report *report = collector->report;
    unsigned flags = CAVEAT_OF_FINDINGS | (report->memory->leader ? 0 : CAVEAT_OBVIOUS);
    if (report->model->empty_profiles)
        add(collector, "no-profile", CAVEAT_DOUBT, OF_MEMORY, "a process left an empty profile");
    LIST_EACH (process, report->model->processes)
        if (!(*process)->scanned) {
            add(collector, "scan-off", CAVEAT_LACK, flags,
                pool_format(collector->pool, "%s was recorded with the scan off",
                            identity_in_full(*process).text));
            return;
        }
    if (!report->memory->leader)
        add(collector, "no-snapshot", CAVEAT_LACK, flags,
            "no process took a snapshot of its memory");
}

/* Whether nothing is known of the program that it ran by exec. Only a run's outermost process is
 * sure to leave a profile of that; a descendant's may have been too small for one. */
static bool is_lost_at_exec(const struct model *model, const struct process *image)
{
    if (!image->ended_by_exec || !image->run)
        return false;
    LIST_EACH (notice, image->notices)
        if (notice->topic == NOTICE_UNRECORDED)
            return false;
    LIST_EACH (each, model->processes) {
        const struct process *other = *each;
        if (other->first_image == image->first_image
                ? other->index > image->index
                : other->start_ms < image->first_image->start_ms && other->run &&
                      !strcmp(other->run, image->run))
            return false;
    }
    return true;
}

static void add_lost_at_exec(struct collector *collector)
{
    const struct model *model = collector->report->model;
    LIST_EACH (process, model->processes)
        if (is_lost_at_exec(model, *process)) {
            add(collector, "no-profile", CAVEAT_DOUBT, OF_MEMORY,
                phrase_format("there is no profile of the program that %s ran by exec; is that "
                              "static, or was the environment cleared?",
                              identity_in_full(*process).text)
                    .text);
            return;
        }
}

static void add_signalled(struct collector *collector)
{
    LIST_EACH (process, collector->report->model->processes)
        if ((*process)->signal) {
            add(collector, "signal", CAVEAT_REMARK, OF_MEMORY | CAVEAT_MINOR,
                phrase_format("%s was ended by signal %d, perhaps before its peak",
                              identity_in_short(*process).text, (int)(*process)->signal)
                    .text);
            return;
        }
}

static void add_unknown_peak(struct collector *collector)
{
    LIST_EACH (each, collector->report->model->processes) {
        const struct process *process = *each;
        if (process->complete && process->death.time_ms > 0 &&
            process->death.peak_rss_bytes == MODEL_UNKNOWN) {
            add(collector, "peak-unknown", CAVEAT_REMARK, OF_MEMORY,
                phrase_format("%s exited by the system call itself, and may have grown after it "
                              "was last read",
                              identity_in_short(process).text)
                    .text);
            return;
        }
    }
}

static void add_notices(struct collector *collector)
{
    static const struct caveat kinds[NOTICE_TOPICS] = {
        [NOTICE_SCAN] = {"notice", NULL, CAVEAT_DOUBT, CAVEAT_OF_FINDINGS},
        [NOTICE_PROBES] = {"probes", NULL, CAVEAT_REMARK, 0},
        [NOTICE_PACING] = {"pacing", NULL, CAVEAT_REMARK, CAVEAT_OF_FINDINGS},
        [NOTICE_TYPES] = {"types", NULL, CAVEAT_REMARK, CAVEAT_OF_FINDINGS},
        [NOTICE_SUBJECT] = {"subject", NULL, CAVEAT_REMARK, CAVEAT_OF_FINDINGS},
        [NOTICE_UNRECORDED] = {"no-profile", NULL, CAVEAT_DOUBT, OF_MEMORY},
    };
    LIST_EACH (notice, collector->report->notices) {
        const struct caveat *kind = &kinds[notice->topic];
        add(collector, kind->code, kind->weight, kind->flags, notice->message);
    }
}

/* Over all processes, since a forked child's RSS includes what only its parent inspects. */
static uint64_t most_inspected(const struct model *model)
{
    uint64_t most = 0;
    LIST_EACH (process, model->processes)
        if ((*process)->scan)
            LIST_EACH (snapshot, (*process)->scan->snapshots)
                most = (*snapshot)->inspected_bytes > most ? (*snapshot)->inspected_bytes : most;
    return most;
}

/* All that can be said without an account. */
static void add_uninspected(struct collector *collector)
{
    const struct report *report = collector->report;
    uint64_t inspected = most_inspected(report->model), peak = report->peak_rss_bytes;
    if (report->memory->leader && inspected < peak / 2 && peak - inspected > USUALLY_UNSEEN_BYTES)
        add(collector, "unread", CAVEAT_DOUBT, CAVEAT_OF_FINDINGS,
            phrase_format("the scan inspected only %s of a peak RSS of %s",
                          phrase_size(inspected).text, phrase_size(peak).text)
                .text);
    else if (report->memory->missed_peak_bytes)
        add(collector, "peak-unseen", CAVEAT_REMARK, CAVEAT_OF_FINDINGS,
            phrase_format("the peak was %s above every snapshot; --every SECONDS takes more",
                          phrase_size(report->memory->missed_peak_bytes).text)
                .text);
}

/* Beside the largest process, since a script's small helpers are mostly stack and scraps. */
static bool matters(const struct report *report, uint64_t bytes)
{
    uint64_t peak = report->peak_rss_bytes;
    return (bytes >= LEAST_UNREAD_BYTES && bytes >= peak / 4) ||
           (bytes >= LEAST_UNREAD_BYTES / 4 && bytes > peak / 2);
}

static struct phrase whose_peak(const struct report *report, const struct process *process)
{
    return report->model->process_count > 1
               ? phrase_format("the peak of %s", identity_in_short(process).text)
               : phrase_safe("the peak");
}

static uint64_t unread_in(const struct account *account)
{
    const uint64_t *unread = account->snapshot->unread;
    return account->unread_bytes + unread[UNREAD_STACKS] + unread[UNREAD_DEVICES] +
           unread[UNREAD_SCATTERED] + unread[UNREAD_STATICS] + unread[UNREAD_RESERVATIONS];
}

static void add_unread(struct collector *collector)
{
    const struct report *report = collector->report;
    const struct account *worst = report->at_peak->largest;
    LIST_EACH (process, report->model->processes) {
        const struct account *account = &report->at_peak->of[(*process)->index];
        if (account->snapshot && unread_in(account) > unread_in(worst))
            worst = account;
    }
    bool is_doubt = matters(report, unread_in(worst));
    /* Beside findings, a little more is no news. */
    if (!is_doubt && (report->memory->findings.count || unread_in(worst) < LEAST_UNREAD_BYTES ||
                      unread_in(worst) < report->peak_rss_bytes / 100))
        return;
    const uint64_t *unread = worst->snapshot->unread;
    const struct {
        uint64_t bytes;
        const char *where;
        bool for_lack_of_time;
    } causes[] = {
        {worst->unread_bytes, "sites that no snapshot read", true},
        {unread[UNREAD_SCATTERED], "small blocks scattered over many call paths", true},
        {unread[UNREAD_STATICS], "small static variables", true},
        {unread[UNREAD_STACKS], "stacks", false},
        {unread[UNREAD_DEVICES], "mappings of devices, or without the right to read", false},
        {unread[UNREAD_RESERVATIONS], "reservations too large to search", false},
    };
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        if (causes[i].bytes >= unread_in(worst) / 8)
            add(collector, "unread", is_doubt ? CAVEAT_DOUBT : CAVEAT_REMARK, CAVEAT_OF_FINDINGS,
                phrase_format(
                    "%s of %s was not read: it is in %s%s", phrase_size(causes[i].bytes).text,
                    whose_peak(report, worst->process).text, causes[i].where,
                    causes[i].for_lack_of_time && !worst->process->deep ? "; try --deep" : "")
                    .text);
}

static void add_unseen_peak(struct collector *collector)
{
    const struct report *report = collector->report;
    const struct process *process = report->at_peak->largest->process;
    struct peak_outlook outlook = peak_outlook(process, &report->memory->totals[process->index]);
    const char *remedy = process->deep || process->death.time_ms > 0 ? "" : "; try --deep";
    if (matters(report, outlook.missed_bytes))
        add(collector, "peak-unseen", CAVEAT_DOUBT, CAVEAT_OF_FINDINGS,
            phrase_format("%s was %s above every snapshot%s", whose_peak(report, process).text,
                          phrase_size(outlook.missed_bytes).text, remedy)
                .text);
    else if (outlook.unseen_bytes)
        add(collector, "peak-unseen", CAVEAT_REMARK, CAVEAT_OF_FINDINGS,
            phrase_format("between two snapshots RSS was %s above both; only what both hold counts "
                          "as saved there%s",
                          phrase_size(outlook.unseen_bytes).text, remedy)
                .text);
}

static void add_sampled(struct collector *collector)
{
    size_t count = 0;
    LIST_EACH (site, collector->report->memory->findings)
        count += (*site)->shown->claim.contents->estimated && !(*site)->object->python;
    const struct process *leader = collector->report->memory->leader;
    if (count)
        add(collector, "sampled", CAVEAT_REMARK, CAVEAT_OF_FINDINGS,
            phrase_format("%s %s on %s", phrase_plural(count, "finding").text,
                          count > 1 ? "rest" : "rests",
                          leader && leader->deep
                              ? "an estimate, of many distinct values or of a site that "
                                "grew after it was read"
                              : "a sample of small blocks; --deep reads them all, more slowly")
                .text);
}

static void add_native_python(struct collector *collector)
{
    bool is_known = python_interpreter(collector->report->model);
    uint64_t peak = collector->report->peak_rss_bytes;
    LIST_EACH (site, collector->report->memory->sites)
        if ((*site)->object->bytes >= peak / 100 &&
            python_frames_are_missing((*site)->object->context,
                                      (*site)->object->bytes < peak / 4) &&
            !(is_known && python_is_starting((*site)->object->context))) {
            add(collector, "python", CAVEAT_REMARK, CAVEAT_OF_FINDINGS,
                "some Python code has native frames only: its interpreter was "
                "finalizing, is free-threaded, was loaded late, or is not CPython 3.10 to 3.14");
            return;
        }
}

static void add_idle_probes(struct collector *collector)
{
    const struct report *report = collector->report;
    for (enum probe_kind kind = 0; kind < PROBE_KINDS; kind++)
        if (report->probes->coverage[kind].sites.searched)
            return;
    LIST_EACH (process, report->model->processes)
        if ((*process)->probed && (*process)->complete && !(*process)->notices.count) {
            add(collector, "probes", CAVEAT_REMARK, 0,
                "no module was probed; does --probe-module match one?");
            return;
        }
}

/* Nobody rebuilds the system's binaries with -g, so they share one caveat. */
static void add_gaps(struct collector *collector)
{
    size_t packaged = 0;
    const struct binary *python = python_interpreter(collector->report->model);
    LIST_EACH (binary, collector->report->model->binaries) {
        if (!(*binary)->gap)
            continue;
        if ((runtime_is_packaged(*binary) || python_came_with(python, *binary)) &&
            !collector->report->options.all)
            packaged++;
        else
            add(collector, "symbols", CAVEAT_REMARK,
                (*binary)->executable ? CAVEAT_OF_NAMES : CAVEAT_MINOR,
                phrase_format("%s %s", phrase_cut((*binary)->name, 100).text, (*binary)->gap).text);
    }
    if (packaged)
        add(collector, "symbols", CAVEAT_REMARK, CAVEAT_MINOR,
            phrase_format(
                "names or lines are missing for %zu of the system's binaries; --all lists them",
                packaged)
                .text);
}

struct changed_sources {
    struct source_files files;
    struct table seen;
    const char *first, *since;
};

static void note_source(struct changed_sources *changed, const char *path)
{
    const char *since = path ? source_files_changed_since(&changed->files, path) : NULL;
    if (!since)
        return;
    table_slot(&changed->files.pool, &changed->seen, path, strlen(path));
    if (!changed->first) {
        changed->first = path;
        changed->since = since;
    }
}

/* Of the files that places are titled by. */
static void add_changed_sources(struct collector *collector)
{
    const struct model *model = collector->report->model;
    struct changed_sources changed = {.files = source_files_open(model)};
    LIST_EACH (context, model->contexts)
        note_source(&changed, (*context)->own ? (*context)->own->file : NULL);
    LIST_EACH (binary, model->binaries)
        LIST_EACH (variable, (*binary)->variables)
            note_source(&changed, (*variable)->file);
    size_t count = changed.seen.count;
    if (count)
        add(collector, "source", CAVEAT_REMARK, 0,
            phrase_format("%s%s%s changed after %s: lines may have moved, and are not quoted",
                          phrase_cut(basename(changed.first), 100).text, count > 1 ? " and " : "",
                          count > 1 ? phrase_plural(count - 1, "other file").text : "",
                          changed.since)
                .text);
    source_files_close(&changed.files);
}

caveat_list caveats_of(const struct report *report)
{
    struct collector collector = {.pool = &report->model->pool, .report = report};
    add_incomplete(&collector);
    add_unscanned(&collector);
    add_lost_at_exec(&collector);
    add_notices(&collector);
    if (report->at_peak->largest) {
        add_unread(&collector);
        add_unseen_peak(&collector);
    } else {
        add_uninspected(&collector);
    }
    add_sampled(&collector);
    add_native_python(&collector);
    add_signalled(&collector);
    add_unknown_peak(&collector);
    add_idle_probes(&collector);
    LIST_EACH (caveat, report->work->caveats)
        *LIST_ADD(collector.pool, collector.caveats) = *caveat;
    add_changed_sources(&collector);
    add_gaps(&collector);
    caveat_list sorted = {0};
    for (int weight = CAVEAT_LACK; weight >= CAVEAT_REMARK; weight--)
        LIST_EACH (caveat, collector.caveats)
            if ((int)caveat->weight == weight)
                *LIST_ADD(collector.pool, sorted) = *caveat;
    return sorted;
}
