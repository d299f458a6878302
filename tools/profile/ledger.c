#include "profile/ledger.h"

#include <math.h>

const char *const ledger_time_names[] = {"setup",   "instrumentation", "application",
                                         "channel", "detection",       "end_to_end"};
const char *const ledger_memory_names[] = {"application", "objects", "contexts", "probes",
                                           "sampling"};

const char *const ledger_time_meanings[LEDGER_TIMES] = {
    "starting redspy",        "hooks and probes, where they are timed",
    "the program itself",     "writing records",
    "scanning and analysing", "all of it"};
const char *const ledger_memory_meanings[LEDGER_MEMORIES] = {
    "the program's own", "tracking blocks", "call paths", "probes", "scanning and analysing"};

void ledger_parse(struct record record)
{
    struct ledger *ledger = POOL_NEW(record.pool, struct ledger);
    record.process->ledger = ledger;
    model_raise_peak(record.process, record_unsigned(record, "peak_rss_bytes"));
    ledger->untimed_hooks = record_unsigned(record, "untimed_hooks");

    struct record times = record_child(record, "time_ms");
    for (size_t i = 0; i < LEDGER_TIMES; i++)
        ledger->time_ms[i] = record_number(times, ledger_time_names[i]);

    struct record memories = record_child(record, "memory_bytes");
    double own = 0;
    for (size_t i = 0; i < LEDGER_MEMORIES; i++) {
        ledger->memory_bytes[i] = record_unsigned(memories, ledger_memory_names[i]);
        own += i == LEDGER_APPLICATION_MEMORY ? 0 : (double)ledger->memory_bytes[i];
    }
    uint64_t application = ledger->memory_bytes[LEDGER_APPLICATION_MEMORY];
    ledger->memory_ratio = application ? own / (double)application : NAN;
}
