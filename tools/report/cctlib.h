/* The report of CCTLib's Pin client, for the scripts that read it. */
#ifndef REDSPY_REPORT_CCTLIB_H
#define REDSPY_REPORT_CCTLIB_H

#include <stdio.h>

#include "findings/report.h"

void cctlib_write(FILE *out, const struct report *report);
void cctlib_write_process(FILE *out, const struct process *process);

#endif
