/* An inventory as the records of a snapshot: redspy-profile(5). */
#ifndef REDSPY_MEASURE_RECORDS_H
#define REDSPY_MEASURE_RECORDS_H

#include "measure/describe.h"
#include "measure/inventory.h"

/* An output that holds several records, and knows how to name things in its profile. */
struct records {
    struct output *output;
    /* Ends the record that is being written and begins another. */
    void (*begin)(struct records *records, const char *type);
    /* Adds the member "object" for one of a site's targets. */
    void (*object)(struct records *records, const struct site *site, const struct target *target);
};

/*
 * Completes a "snapshot" record that has its label and time, and adds the "site" and "contents"
 * records that follow it. The RSS is the account's, if there is one.
 */
void records_of_inventory(struct records *records, const struct inventory *inventory,
                          uint64_t rss_bytes, uint64_t peak_rss_bytes);

#endif
