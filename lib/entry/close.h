/* The hooks of close and close_range, for a program that makes those calls through syscall. */
#ifndef REDSPY_ENTRY_CLOSE_H
#define REDSPY_ENTRY_CLOSE_H

#include <stdbool.h>

bool close_is_withheld(int number);
int close_range_but_ours(unsigned first, unsigned last, int flags);

#endif
