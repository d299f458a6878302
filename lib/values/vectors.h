/* Which set of kernels a processor is to run. All sets give the same results. */
#ifndef REDSPY_VALUES_VECTORS_H
#define REDSPY_VALUES_VECTORS_H

#include <sys/platform/x86.h>

enum vectors { VECTORS_NONE, VECTORS_AVX2, VECTORS_AVX512 };

/*
 * Follows GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX512F or -AVX2. VBMI2 rules out the first processors
 * with AVX-512, which slow their clock for it, and so would slow the host.
 */
static inline enum vectors vectors_available(void)
{
    if (!(CPU_FEATURE_ACTIVE(AVX2) && CPU_FEATURE_ACTIVE(BMI1) && CPU_FEATURE_ACTIVE(BMI2) &&
          CPU_FEATURE_ACTIVE(LZCNT) && CPU_FEATURE_ACTIVE(POPCNT)))
        return VECTORS_NONE;
    return CPU_FEATURE_ACTIVE(AVX512F) && CPU_FEATURE_ACTIVE(AVX512BW) &&
                   CPU_FEATURE_ACTIVE(AVX512DQ) && CPU_FEATURE_ACTIVE(AVX512VL) &&
                   CPU_FEATURE_ACTIVE(AVX512_VBMI2)
               ? VECTORS_AVX512
               : VECTORS_AVX2;
}

static inline const char *vectors_name(enum vectors vectors)
{
    return vectors == VECTORS_AVX512 ? "AVX-512" : vectors == VECTORS_AVX2 ? "AVX2" : "scalar";
}

#endif
