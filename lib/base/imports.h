/*
 * A program or a preloaded library may replace any function of libc: a mock clock, a counting
 * strlen. Ours must not call those, which would show in the host's state, and which may allocate,
 * lock or not have started yet.
 */
#ifndef REDSPY_BASE_IMPORTS_H
#define REDSPY_BASE_IMPORTS_H

/* Leads each call of a function that we import from libc to libc's own. At start-up. */
void imports_bind_to_libc(void);

#endif
