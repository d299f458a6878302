/* Register analyses, folded over the threads and processes that ran one source line. */
#ifndef REDSPY_FINDINGS_REGISTER_LINES_H
#define REDSPY_FINDINGS_REGISTER_LINES_H

#include "findings/report.h"
#include "profile/registers.h"

struct register_line {
    struct register_site sum;      /* its thread and context are the first's */
    const struct process *process; /* likewise */
    size_t threads;
    bool one_path; /* all came by that context */
};

struct register_lines {
    LIST(struct register_line *) lines; /* in the order first met */
};

/* With --all, nothing is folded. */
const struct register_lines *register_lines_build(const struct report *report);

#endif
