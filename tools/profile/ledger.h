/* What profiling cost a process. */
#ifndef REDSPY_PROFILE_LEDGER_H
#define REDSPY_PROFILE_LEDGER_H

#include "profile/record.h"

enum { LEDGER_APPLICATION = 2, LEDGER_END_TO_END = 5, LEDGER_TIMES };
enum { LEDGER_APPLICATION_MEMORY = 0, LEDGER_MEMORIES = 5 };

extern const char *const ledger_time_names[LEDGER_TIMES];
extern const char *const ledger_memory_names[LEDGER_MEMORIES];
/* What each is spent on, in words. */
extern const char *const ledger_time_meanings[LEDGER_TIMES];
extern const char *const ledger_memory_meanings[LEDGER_MEMORIES];

struct ledger {
    double time_ms[LEDGER_TIMES];
    uint64_t memory_bytes[LEDGER_MEMORIES];
    double memory_ratio; /* redspy's to the application's; NaN if that is unknown */
    uint64_t untimed_hooks;
};

void ledger_parse(struct record record);

#endif
