/* What a text report says of several processes. */
#ifndef REDSPY_REPORT_TEXT_PROCESSES_H
#define REDSPY_REPORT_TEXT_PROCESSES_H

#include "findings/memory.h"
#include "report/terminal.h"

/* A line on which processes have a finding and what each would save, if the report has several. */
void text_processes_spread(const struct terminal *terminal, const struct memory_site *finding);

/* The section on blocks that are identical across processes. */
void text_processes_replicas(const struct terminal *terminal);

#endif
