/* Tries the library's one ioctl under the seccomp filters that the program will inherit. */
#ifndef REDSPY_COMMANDS_SECCOMP_H
#define REDSPY_COMMANDS_SECCOMP_H

/* Sets REDSPY_TRIED_FILTERS to their number, if there are any and the call does not kill. */
void seccomp_try_filters(void);

#endif
