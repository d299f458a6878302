/*
 * Hosts that confine themselves with seccomp. A filter that only makes calls fail needs no care.
 * One that kills or traps must never meet a call of ours.
 */
#ifndef REDSPY_LIFECYCLE_SANDBOX_H
#define REDSPY_LIFECYCLE_SANDBOX_H

#include <linux/filter.h>

/*
 * The host is about to install this filter, or with NULL to enter strict mode. If that could punish
 * a system call of ours, the image is finished now and the library does nothing from here on.
 * Outside a session.
 */
void sandbox_before_filter(const struct sock_fprog *filter);

#endif
