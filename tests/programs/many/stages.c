/* A program to rebuild: with EDITED, other sizes, and lines inserted at the marks. */
#include "programs/many/arrays.h"

#ifndef EDITED
#define GRID_MIB 4
#define CODES_MIB 8
#endif

static double weights[MIB / 4];

/* mark */
KEPT void make_grid(size_t bytes)
{
    /* mark */
    fill_constant(malloc(bytes), bytes, 1.5);
}

KEPT void make_codes(size_t bytes)
{
    fill_small(malloc(bytes), bytes, 1);
}

KEPT void make_rows(size_t bytes)
{
    /* mark */
    fill_constant(malloc(bytes), bytes, 2.5);
}

KEPT void make_mask(size_t bytes)
{
    fill_constant(malloc(bytes), bytes, 3.5);
}

KEPT void make_cache(size_t bytes)
{
    fill_constant(malloc(bytes), bytes, 4.5);
}

int main(void)
{
    /* mark */
    fill_constant(weights, sizeof weights, 0.25);
    make_grid(GRID_MIB * (size_t)MIB);
    make_codes(CODES_MIB * (size_t)MIB);
    make_rows(3 * (size_t)MIB);
#ifdef EDITED
    make_cache(5 * (size_t)MIB);
#else
    make_mask(MIB);
#endif
    return 0;
}
