/* The file that a module was loaded from. In a session. */
#ifndef REDSPY_CONTEXT_MODULE_FILE_H
#define REDSPY_CONTEXT_MODULE_FILE_H

#include <limits.h>

#include "context/modules.h"

/* Finds its path, and sets the module's file_bytes and modified_ns. */
void module_file_locate(struct module *module, char path[PATH_MAX]);

struct file_image {
    const void *bytes; /* NULL if the file is gone, or is no longer what was loaded */
    size_t length;
};

struct file_image module_file_map(const struct module *module);
void module_file_unmap(struct file_image image);

#endif
