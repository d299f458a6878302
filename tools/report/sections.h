/* The parts of a report, which text and JSON both walk. */
#ifndef REDSPY_REPORT_SECTIONS_H
#define REDSPY_REPORT_SECTIONS_H

#include "report/json_values.h"
#include "report/terminal.h"

struct section {
    /* Prints nothing when it has nothing to say. NULL if another section's text covers it. */
    void (*write_text)(const struct terminal *terminal);
    const char *name; /* of its list in JSON; NULL if it has none */
    void (*add_json)(json_t *list, struct json_document *document);
};

/* In order. */
extern const struct section section_table[];
extern const size_t section_count;

#endif
