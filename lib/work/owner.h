/* Whose code an instruction is. Lock-free. */
#ifndef REDSPY_WORK_OWNER_H
#define REDSPY_WORK_OWNER_H

#include <stdbool.h>

#include "base/compiler.h"

/* The host's allocator counts as redspy's. A trampoline is a division or fence probe's. */
enum owner { OWNER_PROGRAM = 1, OWNER_LIBC, OWNER_REDSPY, OWNER_TRAMPOLINE };

/* Before the program has loaded anything itself. */
void owner_start(void);

enum owner owner_of(uintptr_t ip);

/* Whether it lies in a module that was there at the start, and so cannot be unloaded. */
bool owner_is_permanent(uintptr_t ip);

#endif
