/* What this processor offers, from CPUID, and the tools that kernels get on it. */
#ifndef REDSPY_ANALYSIS_MACHINE_H
#define REDSPY_ANALYSIS_MACHINE_H

#include "base/compiler.h"
#include "values/kernel.h"
#include "values/registers.h"

/* Both are constant after machine_start. */
extern HIDDEN struct kernel_tools machine_kernel_tools; /* for use in a session */
extern HIDDEN struct register_layout machine_register_layout;

void machine_start(void);

#endif
