/* The changes between two runs, for people and for scripts. */
#ifndef REDSPY_REPORT_DIFF_H
#define REDSPY_REPORT_DIFF_H

#include <stdio.h>

#include "findings/changes.h"

void diff_write_text(FILE *out, const struct changes *changes);
void diff_write_json(FILE *out, const struct changes *changes);

#endif
