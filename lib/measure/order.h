/* Sorts what a snapshot lists. In the library qsort has no memory, and moves a byte at a time. */
#ifndef REDSPY_MEASURE_ORDER_H
#define REDSPY_MEASURE_ORDER_H

#include "measure/source.h"

enum { ORDER_MOST_ITEM_BYTES = 128 };

/* Stable, and linear. If memory runs out, the items stay as they are and the source says so. */
void order_by_key(struct source *source, void *items, size_t count, size_t item_bytes,
                  uint64_t (*key_of)(const void *item));

#endif
