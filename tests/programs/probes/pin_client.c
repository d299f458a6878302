/* A program written for CCTLib's Pin client. It is valid C and C++. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef KEEP
#define KEEP
#endif

KEEP void Analyze_this_array(const char *name, void *address, uint32_t type_size, uint32_t stride,
                             bool approximate)
{
    (void)name, (void)address, (void)type_size, (void)stride, (void)approximate;
}

KEEP void Analyze_regs(void)
{
}

/* In C++ this gives a function whose name starts with _GLOBAL__ and contains the first stub's. */
#ifdef __cplusplus
int constructed = puts("constructed");
#endif

int main(void)
{
    static int grid[10] = {0, 0, 0, 5, 5, 0, 7, 0, 0, 0};
    double *field = (double *)malloc(100 * sizeof *field);
    for (int i = 0; i < 100; i++)
        field[i] = 100 + i * 0.001;
    Analyze_this_array("grid", grid, 4, 4, false); /* the line of grid */
    Analyze_this_array("field", field, 8, 8, true);
    /* volatile, or unrolling would make several call sites of it. */
    for (volatile int i = 0; i < 12000; i = i + 1)
        Analyze_regs(); /* the line of the registers */
    printf("%d %.3f\n", grid[3], field[99]);
    free(field);
}
