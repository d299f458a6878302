/*
 * A program or a preloaded library may replace any function of libc: a mock clock, a counting
 * strlen. Ours must not call those, which would show in the host's state, and which may allocate,
 * lock or not have started yet.
 */
#ifndef REDSPY_BASE_IMPORTS_H
#define REDSPY_BASE_IMPORTS_H

#include <stdbool.h>
#include <stdint.h>

/* Leads each call of a function that we import from libc to libc's own. At start-up. */
void imports_bind_to_libc(void);

/* The function of that name in the library that holds an address, or NULL. */
void *imports_find(const void *inside, const char *name);

/*
 * Whoever finds `function` under that name from now on gets what `resolver` returns. Does nothing
 * if it is diverted already, or cannot be. At start-up, while there is one thread.
 */
void imports_divert(const void *function, const char *name, void *(*resolver)(void));

/* After the last of them. */
void imports_end_diversions(void);

/*
 * Leads the calls that the library at `inside` makes of a function to another; unless `bound` is 0,
 * only if they go there now. At start-up.
 */
void imports_replace(const void *inside, const char *name, uintptr_t bound, uintptr_t function);

/* Whether the code at that address, which must stay mapped, was linked with -lredspy. Lock-free. */
bool imports_name_us(uintptr_t address);

#endif
