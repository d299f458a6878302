/* Matches the paths in debug information to the files of a repository. */
#ifndef REDSPY_REPORT_CHECKOUT_H
#define REDSPY_REPORT_CHECKOUT_H

#include "profile/model.h"

struct checkout {
    struct pool *pool;
    const char *root;   /* absolute, and ending in a slash */
    struct table paths; /* what has been looked up */
};

/* The git work tree that holds the current folder, or else that folder. */
struct checkout checkout_open(struct pool *pool);

/* The path of a frame's file from the root; NULL if it has none, or that is not in the checkout. */
const char *checkout_path(struct checkout *checkout, const struct frame *frame);

#endif
