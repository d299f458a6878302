/* The sampler behind --probe stores, loads and calls: what the life cycle tells it. */
#ifndef REDSPY_WORK_WORK_H
#define REDSPY_WORK_WORK_H

#include <stdbool.h>

/* Outside a session: in the library's constructor, and in the fork handler of a child. */
void work_start(void);
void work_restart_in_child(void);

/* In a session, as the image ends. */
void work_write(void);

/* Outside a session, before a seccomp filter. If it is dangerous, sampling stops for good. */
void work_before_filter(bool is_dangerous);

#endif
