/* Joins the pure pieces that gather and describe figures to this process and its profile. */
#ifndef REDSPY_ANALYSIS_FIGURES_H
#define REDSPY_ANALYSIS_FIGURES_H

#include "analysis/array_record.h"
#include "measure/describe.h"
#include "profile/record.h"

/* For this processor and this address space. In a session. */
struct plan figures_plan(void);

/* Adds members to a record that has been begun. */
struct record_output {
    struct output output;
    struct record *record;
};

struct record_output figures_output(struct record *record);

/* Adds the member "contents", if a pattern may hold for the array. In a session. */
void figures_describe_array(struct record *record, const struct analysed_array *array);

#endif
