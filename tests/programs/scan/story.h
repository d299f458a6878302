/* What the programs share that tell one of several stories, by name. */
#ifndef REDSPY_PROGRAMS_SCAN_STORY_H
#define REDSPY_PROGRAMS_SCAN_STORY_H

#include <stdlib.h>
#include <string.h>

#include "unit/tap.h"

#define MIB ((size_t)1 << 20)
#define NOINLINE __attribute__((noinline))

static uint64_t seed = 1;

static inline void *kept(void *block)
{
    __asm__ volatile("" : : "r"(block) : "memory");
    return block;
}

static inline void *fill_noise(void *block, size_t bytes)
{
    for (size_t i = 0; i < bytes / 8; i++)
        ((uint64_t *)block)[i] = next_random(&seed);
    return kept(block);
}

#define FILL_BELOW(array, count, limit)                                                            \
    do {                                                                                           \
        for (size_t at = 0; at < (count); at++)                                                    \
            (array)[at] = next_random(&seed) % (limit);                                            \
        kept(array);                                                                               \
    } while (0)

/* Reads every page. */
static inline void use(const void *block, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += 4096)
        (void)((const volatile char *)block)[at];
}

#define STORY_ROW(name) {#name, name},
#define TELL(STORIES)                                                                              \
    int main(int count, char **arguments)                                                          \
    {                                                                                              \
        static const struct {                                                                      \
            const char *name;                                                                      \
            void (*tell)(void);                                                                    \
        } stories[] = {STORIES(STORY_ROW)};                                                        \
        for (size_t i = 0; i < sizeof stories / sizeof *stories && count == 2; i++)                \
            if (!strcmp(arguments[1], stories[i].name))                                            \
                return stories[i].tell(), 0;                                                       \
        return 2;                                                                                  \
    }

#endif
