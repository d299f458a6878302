/* Short pieces of text for people, returned by value: printf("%s", phrase_size(n).text).
 * A phrase lasts until the end of the expression, unless it is kept in a variable. */
#ifndef REDSPY_BASE_PHRASE_H
#define REDSPY_BASE_PHRASE_H

#include <stdint.h>
#include <stdio.h>

#include "base/pool.h"

struct phrase {
    char text[512];
};

/* Anything from a profile or a binary, made fit for a terminal: control characters and invalid
 * UTF-8 become \xNN, and what is too long ends in "...". NULL is "?". */
struct phrase phrase_safe(const char *text);
/* The same, cut to `width` bytes. */
struct phrase phrase_cut(const char *text, size_t width);
/* The same, of any length, to a stream. */
void phrase_write(FILE *out, const char *text);
/* The same, of any length, as a copy. */
char *phrase_whole(struct pool *pool, const char *text);
/* printf, then phrase_safe. */
__attribute__((format(printf, 1, 2))) struct phrase phrase_format(const char *format, ...);

/* A copy in which only invalid UTF-8 becomes \xNN. NULL stays NULL. */
char *phrase_as_utf8(struct pool *pool, const char *text);

struct phrase phrase_size(uint64_t bytes);                     /* "12.5 MiB", "3.9 KiB", "80 B" */
struct phrase phrase_count(uint64_t count);                    /* "1,048,576" */
struct phrase phrase_plural(uint64_t count, const char *noun); /* "1 call", "2 processes" */
/* "99.2%". Only 0 and 1 are shown as "0%" and "100%". */
struct phrase phrase_percent(double fraction);

#endif
