/* A module's dynamic section, in place. Only at start-up, when nothing is being unloaded. */
#ifndef REDSPY_CONTEXT_DYNAMIC_H
#define REDSPY_CONTEXT_DYNAMIC_H

#include "context/modules.h"

/* Whether the name of any symbol contains `text`. */
bool dynamic_mentions(const struct module *module, const char *text);

/* Whether the name of any library that it needs contains `text`. */
bool dynamic_needs(const struct module *module, const char *text);

/* Hides exports from later look-ups. Only for our own library, whose layout lib/build.mk fixes. */
void dynamic_withdraw(const struct module *library, bool (*is_unwanted)(const char *name));

#endif
