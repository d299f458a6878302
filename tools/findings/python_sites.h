/*
 * Makes each array and column of a Python process a site of its own, in every snapshot, in place of
 * the blocks that hold it. The usual patterns then judge it.
 */
#ifndef REDSPY_FINDINGS_PYTHON_SITES_H
#define REDSPY_FINDINGS_PYTHON_SITES_H

#include "profile/model.h"

/* Rewrites the records of the scan. Symbols must be resolved. */
void python_sites_apply(struct model *model);

#endif
