#include "context/memo.h"

#include <stdatomic.h>

#include "values/mixer.h"

enum { SLOT_BITS = 11, ID_BITS = 21 };

/* Each has a context below the high bits of its hash. */
static _Atomic uint64_t slots[1 << SLOT_BITS];

context_id memo_find(uint64_t hash)
{
    hash = mixer_scramble(hash);
    uint64_t rest = atomic_load_explicit(&slots[hash % COUNT_OF(slots)], memory_order_relaxed) ^
                    hash >> ID_BITS << ID_BITS;
    return rest >> ID_BITS ? 0 : (context_id)rest;
}

void memo_add(uint64_t hash, context_id context)
{
    hash = mixer_scramble(hash);
    if (!(context >> ID_BITS))
        atomic_store_explicit(&slots[hash % COUNT_OF(slots)], hash >> ID_BITS << ID_BITS | context,
                              memory_order_relaxed);
}
