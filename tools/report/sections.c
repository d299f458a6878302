#include "report/sections.h"

#include "profile/probes.h"
#include "report/json_account.h"
#include "report/json_calls.h"
#include "report/json_memory.h"
#include "report/json_probes.h"
#include "report/json_replicas.h"
#include "report/json_run.h"
#include "report/json_types.h"
#include "report/json_work.h"
#include "report/text_account.h"
#include "report/text_calls.h"
#include "report/text_data.h"
#include "report/text_memory.h"
#include "report/text_probes.h"
#include "report/text_processes.h"
#include "report/text_run.h"
#include "report/text_types.h"
#include "report/text_work.h"

#define PROBE_SECTION(number, name, type, list)                                                    \
    {text_probes_write_##list, #list, json_probes_add_##list},

// clang-format off
const struct section section_table[] = {
    {text_overview, "processes", json_run_add_processes},
    {text_verdict, NULL, NULL},
    {text_account, "sites", json_account_add_sites},
    {text_types, "types", json_types_add},
    {text_memory, "findings", json_memory_add_findings},
    {text_memory_untouched, "untouched", json_memory_add_untouched},
    {text_processes_replicas, "shareable", json_replicas_add},
    {text_arrays, "arrays", json_calls_add_arrays},
    {text_registers, "registers", json_calls_add_registers},
    PROBE_ROWS(PROBE_SECTION)
    {NULL, "probe_sites", json_probes_add_sites},
    {text_work, "work", json_work_add},
    {text_datacentric, NULL, NULL},
    {text_overhead, NULL, NULL},
    {text_caveats, "symbol_gaps", json_run_add_gaps},
};
// clang-format on

const size_t section_count = COUNT_OF(section_table);
