/* Says which kernels a run has left untested. */
#ifndef REDSPY_TESTS_MISSING_VECTORS_H
#define REDSPY_TESTS_MISSING_VECTORS_H

#include "unit/tap.h"
#include "values/vectors.h"

static inline void skip_missing_vectors(void)
{
    for (enum vectors vectors = VECTORS_AVX512; vectors > vectors_available(); vectors--)
        printf("ok %d # SKIP this processor has no %s\n", ++tap_count, vectors_name(vectors));
}

#endif
