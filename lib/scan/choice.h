/* Which sites a snapshot reads. In a session, one thread at a time. */
#ifndef REDSPY_SCAN_CHOICE_H
#define REDSPY_SCAN_CHOICE_H

#include "measure/inventory.h"
#include "scan/pacing.h"

/* Sets `wanted` on the sites. `freed` is the block that is about to go, or NULL. */
void choice_make(struct inventory *inventory, enum scope scope, const struct pace *pace,
                 const struct block *freed);

/* Keeps what inventory_read has noted of the targets, for later choices. */
void choice_remember(const struct inventory *inventory);

void choice_restart_in_child(void);

#endif
