#include "analysis/figures.h"

#include "analysis/machine.h"
#include "base/system.h"
#include "state/settings.h"

struct plan figures_plan(void)
{
    const struct module *executable = module_executable();
    struct guess_tools tools = {.kernels = passes_for(machine_kernel_tools.vectors)};
    tools.addresses[0] = guess_addresses_near((uintptr_t)figures_plan);
    uint64_t heap_end = (uint64_t)system_call(SYS_brk, 0);
    if (executable && heap_end - executable->start < GUESS_REACH_BYTES)
        tools.addresses[1] = (struct address_range){executable->start, heap_end};
    return (struct plan){
        .tools = tools, .tolerance = settings.tolerance, .memory = &machine_kernel_tools};
}

static void write_members(struct output *output, const char *text)
{
    record_members(((struct record_output *)output)->record, text);
}

struct record_output figures_output(struct record *record)
{
    return (struct record_output){{write_members}, record};
}
