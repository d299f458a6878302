/* A module's dynamic section, read in place. Only at start-up, when nothing is being unloaded. */
#ifndef REDSPY_CONTEXT_DYNAMIC_H
#define REDSPY_CONTEXT_DYNAMIC_H

#include "context/modules.h"

/* They end with DT_NULL. */
const Elf64_Dyn *dynamic_entries(const struct module *module);

/* The value of the first entry with that tag, or 0. Addresses are as in memory. */
uintptr_t dynamic_value(const struct module *module, int64_t tag);

/* Whether the name of any symbol contains `text`. */
bool dynamic_mentions(const struct module *module, const char *text);

#endif
