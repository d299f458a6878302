/* A finding's place in the formats that show only call paths and weights. */
#ifndef REDSPY_REPORT_PATH_H
#define REDSPY_REPORT_PATH_H

#include "findings/report.h"

/* Root first, never empty, and each frame with a function. It ends where the program asked for the
 * memory, or with --all or --raw-names in the allocator. A static variable is a frame of its own.
 */
frame_list path_of_object(struct pool *pool, const struct report *report,
                          const struct object *object);

#endif
