/* Stacks of our own to run on, shared by all threads. Lock-free. */
#ifndef REDSPY_BASE_STACK_H
#define REDSPY_BASE_STACK_H

#include <stdbool.h>

/* Calls `work` on a 256 KiB stack. False if there is none to be had. Block signals first. */
bool stack_run(void (*work)(void *), void *argument);

#endif
