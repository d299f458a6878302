/* The formats of a report. */
#ifndef REDSPY_REPORT_FORMAT_H
#define REDSPY_REPORT_FORMAT_H

#include <stdio.h>

#include "findings/report.h"

struct format {
    const char *name;
    void (*write)(FILE *out, const struct report *report);
    bool is_binary;
};

/* Ends with a NULL name. */
extern const struct format format_table[];

#endif
