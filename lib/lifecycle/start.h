/*
 * Start-up, in three steps:
 *
 *   1. the library's constructor, which the loader runs before every other, libc's too;
 *   2. the other libraries' constructors, whose allocations are therefore tracked;
 *   3. start_program, before the program's own constructors.
 *
 * Only one library of a process can ask to be first. Where another has, hooks may be called
 * before step 1: they resolve the host's functions and track blocks without contexts.
 */
#ifndef REDSPY_LIFECYCLE_START_H
#define REDSPY_LIFECYCLE_START_H

#include <stdbool.h>

/*
 * False while the loader runs the IFUNC resolvers of libraries that it relocates before ours. Until
 * then nothing may use thread-local data, errno or a function of another library.
 */
bool start_is_relocated(void);

/* Makes base/host.h usable, if it is not yet. */
void start_resolve_host(void);

/* Step 1. `in_session` is the entry layer's share, which may use the loader. */
void start_library(int argument_count, char **arguments, char **environment,
                   void (*in_session)(void));

void start_program(void);

/* Whether what libc allocates inside redspy is still being served; see entry/bootstrap.h. */
bool start_is_under_way(void);

#endif
