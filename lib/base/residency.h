/* Which pages are in RAM, told without touching them. In a session. */
#ifndef REDSPY_BASE_RESIDENCY_H
#define REDSPY_BASE_RESIDENCY_H

#include <stdbool.h>

#include "base/compiler.h"

enum page_state {
    PAGE_ABSENT,
    PAGE_OWN,
    PAGE_SHARED, /* with another process, or the kernel's page of zeros */
    PAGE_SWAPPED,
};

enum { RESIDENCY_WINDOW_PAGES = 512, RESIDENCY_WINDOWS = 256 };

/* Answers are remembered until it is closed. */
struct residency {
    bool has_pagemap;                            /* without it, every page in RAM is PAGE_SHARED */
    uintptr_t window_numbers[RESIDENCY_WINDOWS]; /* plus 1 */
    uint8_t states[RESIDENCY_WINDOWS][RESIDENCY_WINDOW_PAGES];
};

/* False if only the coarser answers of mincore can be had. */
bool residency_open(struct residency *residency);
void residency_close(struct residency *residency);

/* The state at `address`. Lowers *end to where it changes. */
enum page_state residency_run(struct residency *residency, uintptr_t address, uintptr_t *end);

#endif
