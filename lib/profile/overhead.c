#include "profile/overhead.h"

#include "base/heap.h"
#include "base/usage.h"
#include "state/ledger.h"
#include "state/thread.h"

static void describe_time(struct record *record)
{
    static const char *const names[LEDGER_ACCOUNTS] = {
        [LEDGER_APPLICATION] = "application",
        [LEDGER_SETUP] = "setup",
        [LEDGER_INSTRUMENTATION] = "instrumentation",
        [LEDGER_CHANNEL] = "channel",
        [LEDGER_DETECTION] = "detection",
    };
    ledger_switch(LEDGER_CHANNEL); /* to book what this thread has spent so far */
    uint64_t elapsed = this_thread.account_since_ns - ledger_started_ns();
    record_open_object(record, "time_ms");
    for (enum ledger_account account = 0; account < LEDGER_ACCOUNTS; account++)
        record_milliseconds(record, names[account], ledger_spent_ns(account));
    record_milliseconds(record, "end_to_end", elapsed);
    record_close_object(record);
}

static void describe_memory(struct record *record, struct usage process)
{
    static const char *const names[HEAP_ACCOUNTS] = {"objects", "contexts", "probes", "sampling"};
    record_open_object(record, "memory_bytes");
    for (enum heap_account account = 0; account < HEAP_ACCOUNTS; account++)
        record_count(record, names[account], heap_usage(account).peak_bytes);
    record_count(record, "application", process.peak_rss_bytes);
    record_close_object(record);
}

void overhead_describe(struct record *record)
{
    struct usage process = usage_measure();
    record_count(record, "peak_rss_bytes", process.peak_rss_bytes);
    describe_time(record);
    describe_memory(record, process);
    ledger_collect_hooks();
    record_count(record, "untimed_hooks", ledger_untimed_hooks());
}
