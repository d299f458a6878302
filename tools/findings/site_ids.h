/* Names sites in a way that survives a rebuild. */
#ifndef REDSPY_FINDINGS_SITE_IDS_H
#define REDSPY_FINDINGS_SITE_IDS_H

#include "findings/memory.h"

/*
 * An id is a hash of the functions and call places on the site's path, or of its variable's name
 * and ordinal, so it does not depend on what else was recorded. Sites that even those do not tell
 * apart, as in code without a file, are numbered in order. Reorders `sites`.
 */
void site_ids_assign(struct memory_site **sites, size_t count);

/*
 * The normalized frames of a context that make its site. In an OpenMP region they end at the
 * region's own function, since the first thread gets there by another path than the rest.
 */
size_t site_ids_depth(const struct context *context);

/* The same for sites whose ids differ only by the order of their calls, or of their variables. */
uint64_t site_ids_family(const struct memory_site *site);

int site_ids_order(const struct memory_site *a, const struct memory_site *b);

#endif
