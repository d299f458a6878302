/* The REDSPY_* variables, read once at start-up, and the run that this process belongs to. */
#ifndef REDSPY_STATE_SETTINGS_H
#define REDSPY_STATE_SETTINGS_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

#include "base/compiler.h"

/* The probes: each one's name in REDSPY_PROBES, and its module in probes/, which is also its member
 * of a "probe_sites" record. */
#define PROBE_ROWS(ROW)                                                                            \
    ROW(PROBE_DIV, "div", divisions)                                                               \
    ROW(PROBE_FENCE, "fence", fences)

#define PROBE_NUMBER(number, name, module) number,
enum probe_kind { PROBE_ROWS(PROBE_NUMBER) PROBE_KINDS };

/* The probes that sample, and their judges in work/. */
#define WORK_ROWS(ROW)                                                                             \
    ROW(WORK_STORES, "stores", stores)                                                             \
    ROW(WORK_LOADS, "loads", loads)                                                                \
    ROW(WORK_CALLS, "calls", calls)
enum work_kind { WORK_ROWS(PROBE_NUMBER) WORK_KINDS };

enum { ALL_PROBES = (int)PROBE_KINDS + (int)WORK_KINDS };
extern HIDDEN const char *const settings_probe_names[ALL_PROBES];

enum { RUN_ID_DIGITS = 16 };

struct settings {
    bool scan, quiet, deep;
    unsigned budget_percent;   /* of the elapsed time, for looks that sizes do not call for */
    double every_seconds;      /* 0: no helper thread */
    unsigned probes, work;     /* 1 << kind for each */
    const char *probe_modules; /* globs separated by ':', or NULL for all */
    double tolerance;
    size_t max_ranges;
    const char *cctlib_prefix; /* absolute, or NULL */
    long rank;                 /* -1 outside a parallel job */

    char output[PATH_MAX]; /* absolute */
    char run[RUN_ID_DIGITS + 1];
    bool founded_run;  /* descendants have yet to be told of the run */
    pid_t printer_pid; /* prints the summary; 0 when `redspy run` does */
    pid_t main_pid;    /* leaves a profile even with nothing to record */
    pid_t command_pid; /* of `redspy run`, or 0 */
};

extern HIDDEN struct settings settings;

/* In place of getenv, which a host may replace. An empty value counts as unset. */
const char *settings_look_up(char *const *environment, const char *name);

/* In a session. A bad value gets a warning and the default. */
void settings_read(char *const *environment);

/* Prefixes a relative path with the working directory. False if that fails or does not fit. */
bool settings_make_absolute(char absolute[PATH_MAX], const char *path);

#endif
