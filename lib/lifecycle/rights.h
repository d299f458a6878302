/*
 * A process that is about to give up rights opens first what it could not open afterwards: its
 * profile, the files of /proc and its symbols. Outside a session.
 */
#ifndef REDSPY_LIFECYCLE_RIGHTS_H
#define REDSPY_LIFECYCLE_RIGHTS_H

#include <sys/types.h>

/* Before it loses capabilities, stops being dumpable, or restricts its view of files. */
void rights_before_loss(void);

/* Before it takes an effective user ID, which may be -1 for no change. */
void rights_before_user(uid_t user);

void rights_before_new_root(void);

/* Before setns, with its second argument. */
void rights_before_namespace(int type);

/* Why a program that it execs could not record, or NULL. In a session. */
const char *rights_obstacle_to_exec(void);

#endif
