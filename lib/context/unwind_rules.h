/* Asks libunwind how to step from one instruction's frame to its caller's. */
#ifndef REDSPY_CONTEXT_UNWIND_RULES_H
#define REDSPY_CONTEXT_UNWIND_RULES_H

#include <stdbool.h>
#include <stdint.h>

enum place_base { BASE_UNKNOWN, BASE_SP, BASE_BP, BASE_CALLER_SP };

/* A value: base + offset, or if `load`, the word stored there plus `addend`. */
struct place {
    int32_t offset;
    int16_t addend;
    uint8_t base; /* enum place_base */
    bool load;
};

enum rule_kind {
    RULE_NONE, /* there is no way to go on */
    RULE_OUTERMOST,
    RULE_CALL,
    RULE_SIGNAL, /* the "caller" was interrupted: its ip is exact, and its stack may be another */
};

struct unwind_rule {
    enum rule_kind kind;
    struct place sp, ip, bp; /* the caller's */
    uint32_t function; /* the low half of its first address, unless there is no way to go on */
};

/* Loads libunwind. Only at start-up, since it takes the loader's lock. Returns an error or NULL. */
const char *unwind_rules_start(void);

/* Few programs read their own unwind tables, so a large one's pages are in RAM for our sake. */
void unwind_own_tables(uintptr_t eh_frame_header);

/* In a session, one caller at a time. The module must stay loaded meanwhile. */
struct unwind_rule unwind_rule_at(uintptr_t ip, uintptr_t eh_frame_header);

#endif
