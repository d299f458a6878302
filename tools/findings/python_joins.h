/*
 * pandas joins the columns of one dtype into a block, by way of a copy. A column that no longer
 * shares its dtype is not joined, so its part of that copy does not shrink, but goes.
 */
#ifndef REDSPY_FINDINGS_PYTHON_JOINS_H
#define REDSPY_FINDINGS_PYTHON_JOINS_H

#include "profile/python.h"

typedef LIST(struct live_site *) site_pieces;

/* Sets `needless_bytes` in the pieces of such a copy, of which each column of a frame has one. */
void python_joins_spare(struct pool *scratch, site_pieces pieces);

#endif
