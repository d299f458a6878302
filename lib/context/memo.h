/* Contexts by a hash of what led to them. Lock-free; one may be pushed out at any time. */
#ifndef REDSPY_CONTEXT_MEMO_H
#define REDSPY_CONTEXT_MEMO_H

#include "context/context.h"

/* 0 if none is known. */
context_id memo_find(uint64_t hash);

void memo_add(uint64_t hash, context_id context);

#endif
