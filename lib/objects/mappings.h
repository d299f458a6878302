/* Which anonymous mappings are live. Unlike heap blocks they can lose any of their pages. */
#ifndef REDSPY_OBJECTS_MAPPINGS_H
#define REDSPY_OBJECTS_MAPPINGS_H

#include "objects/blocks.h"

/* Notes a new mapping, completing *mapping. Returns its record, or 0. Lock-free. */
block_id mappings_note(struct block *mapping);

/* Takes the pages of [start, end) out of whatever mappings have them. Outside a session. */
void mappings_forget(uintptr_t start, uintptr_t end);

/* The same for a caller that has not looked yet: a range without mappings costs no session. */
void mappings_forget_if_any(uintptr_t start, uintptr_t end);

/* False in the many programs that never map anonymous memory themselves. */
bool mappings_were_noted(void);

#endif
