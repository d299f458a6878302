#include "analysis/machine.h"

#include <cpuid.h>
#include <sys/platform/x86.h>

#include "base/heap.h"

struct kernel_tools machine_kernel_tools = {heap_acquire_scratch, heap_release_scratch,
                                            VECTORS_NONE};
struct register_layout machine_register_layout;

/* CPUID traps in a virtual machine, so ask it only what glibc has not asked already. */
static void plan_register_layout(void)
{
    enum { XSAVE_LEAF = 0xd, FIRST_EXTENDED_COMPONENT = 2 };
    struct xsave_component components[XSAVE_COMPONENTS] = {0};
    uint32_t enabled = 0, unused;
    if (CPU_FEATURE_PRESENT(OSXSAVE))
        __asm__("xgetbv" : "=a"(enabled), "=d"(unused) : "c"(0));
    for (unsigned i = FIRST_EXTENDED_COMPONENT; i < XSAVE_COMPONENTS; i++)
        if (enabled >> i & 1)
            __cpuid_count(XSAVE_LEAF, i, components[i].bytes, components[i].offset, unused, unused);
    machine_register_layout = registers_plan_layout(enabled, components);
}

void machine_start(void)
{
    machine_kernel_tools.vectors = vectors_available();
    plan_register_layout();
}
