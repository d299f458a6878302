/* Gives an examination the blocks that its snapshot has listed. */
#ifndef REDSPY_EXAMINE_TARGETS_H
#define REDSPY_EXAMINE_TARGETS_H

#include "examine/examination.h"
#include "measure/request.h"

/* Fills in the blocks, origins, sites and regions. The request's arrays are the holder's. */
void targets_list(struct examination *examination, struct source *holder,
                  const struct request *request);

#endif
