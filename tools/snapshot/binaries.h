/* The executable and libraries that a subject has loaded, and their static data. */
#ifndef REDSPY_SNAPSHOT_BINARIES_H
#define REDSPY_SNAPSHOT_BINARIES_H

#include "examine/examination.h"
#include "snapshot/subject.h"

struct loaded_binaries {
    extent_list extents;        /* whose pointers are ours */
    LIST(const char *) records; /* a line for each */
    uintptr_t tables;           /* the library's, if it is loaded */
    bool has_other_malloc, have_debug_information, have_python;
};

/*
 * Adds them to the examination's modules, and tells the subject's mappings their files. Returns
 * NULL, or else why `subject->executable` cannot be the process's.
 */
const char *binaries_find(struct subject *subject, struct examination *examination,
                          struct loaded_binaries *binaries);

#endif
