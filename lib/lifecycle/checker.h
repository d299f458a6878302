/*
 * Sanitizers and valgrind own the allocator and judge every access, ours too. Beside one the
 * library only forwards, by tail calls: they excuse some blocks by who called malloc.
 */
#ifndef REDSPY_LIFECYCLE_CHECKER_H
#define REDSPY_LIFECYCLE_CHECKER_H

#include <stdbool.h>

/* Calls nothing that a sanitizer intercepts, as it may not have started yet. */
bool checker_is_present(void);

/* Says that nothing is recorded, unless this is a descendant. After libraries' constructors. */
void checker_explain(void);

#endif
