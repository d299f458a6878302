/* Tells, before a program runs, what a preloaded library will not see of it. */
#ifndef REDSPY_SYMBOLS_BLIND_H
#define REDSPY_SYMBOLS_BLIND_H

#include <stdbool.h>

struct blind_spot {
    const char *reason;   /* follows the program's name; NULL if all will be seen */
    bool forbids_preload; /* the program would not run as it does alone */
};

struct blind_spot blind_spot_of(const char *program);

#endif
