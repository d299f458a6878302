/* The examiner of CPython's objects, numpy's arrays and pandas's columns: redspy-python(7). */
#ifndef REDSPY_EXAMINE_PYTHON_H
#define REDSPY_EXAMINE_PYTHON_H

#include "examine/examination.h"

void python_examine(struct examination *examination);

#endif
