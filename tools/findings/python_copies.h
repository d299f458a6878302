/* Finds the sites that hold temporary copies of a column, which shrink with it. */
#ifndef REDSPY_FINDINGS_PYTHON_COPIES_H
#define REDSPY_FINDINGS_PYTHON_COPIES_H

#include "findings/python_origins.h"

/* Fills in `copied` of their origins, once all breakdowns are known. */
void python_copies_link(struct splitter *splitter);

#endif
