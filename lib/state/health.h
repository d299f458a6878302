/* Whether the profile still tells the whole story. */
#ifndef REDSPY_STATE_HEALTH_H
#define REDSPY_STATE_HEALTH_H

#include <stdbool.h>

/*
 * Says that something which should have been recorded was not, for want of memory as a rule. The
 * first reason, a string literal, is shown once and marks the profile incomplete. Lock-free.
 */
void health_report_loss(const char *reason);

const char *health_first_loss(void); /* or NULL */

#endif
