/* An open-addressing table, hashed by cell: a stretch of values a few tolerances wide. */
#include "values/founders.h"

#include "values/mixer.h"

enum { FRACTION_BITS = 52 };

/*
 * A magnitude's place on a nearly logarithmic scale: its bits, with denormals scaled up as if the
 * exponent went lower. A factor of e is between 2^52 and 2^53 ranks.
 */
static uint64_t rank_of(double value)
{
    uint64_t bits = element_bits_of(value) & INT64_MAX;
    if (bits >> FRACTION_BITS)
        return bits + ((uint64_t)64 << FRACTION_BITS);
    int shift = __builtin_clzll(bits | 1) - (63 - FRACTION_BITS);
    return (bits << shift) + ((uint64_t)(64 - shift) << FRACTION_BITS);
}

static unsigned bits_to_hold(uint64_t number)
{
    return 64 - (unsigned)__builtin_clzll(number);
}

size_t founders_slot_bytes(const struct grouping_request *request)
{
    return (bits_to_hold(request->count | UINT32_MAX) + 7) / 8;
}

/* Slots are read and written as whole words. */
static size_t bytes_of(const struct founders *founders)
{
    return founders->slot_count * founders->slot_bytes + sizeof(uint64_t);
}

bool founders_open(struct founders *founders, const struct grouping_request *request,
                   const struct kernel_tools *tools, size_t slots)
{
    /* The logarithm of the ratio of matching values is below t / (1 - t); 4 covers rounding. */
    uint64_t reach = (uint64_t)(request->tolerance / (1 - request->tolerance) * 0x1p53) + 4;
    size_t slot_bytes = founders_slot_bytes(request);
    *founders = (struct founders){
        .request = request,
        .tools = tools,
        .slot_count = slots,
        .slot_bytes = slot_bytes,
        .slot_mask = UINT64_MAX >> (64 - 8 * slot_bytes),
        .index_mask = UINT64_MAX >> (64 - bits_to_hold(request->count)),
        .seed = mixer_seed(founders),
        .reach = reach,
        .cell_shift = bits_to_hold(reach) + 1,
    };
    founders->slots = tools->acquire(bytes_of(founders));
    return founders->slots;
}

void founders_close(struct founders *founders)
{
    if (founders->slots)
        founders->tools->release(founders->slots, bytes_of(founders));
    founders->slots = NULL;
}

/* A walk through the slots that may hold one cell's founders. */
struct probe {
    char *slot;
    uint64_t tag; /* spares most founders of other cells a look into the array */
};

static inline struct probe start_probe(const struct founders *founders, uint64_t cell,
                                       bool negative)
{
    uint64_t hash = mixer_scramble((cell * 2 + negative) ^ founders->seed);
    size_t home = (size_t)((unsigned __int128)hash * founders->slot_count >> 64);
    return (struct probe){founders->slots + home * founders->slot_bytes,
                          hash & founders->slot_mask & ~founders->index_mask};
}

static inline uint64_t entry_at(const struct founders *founders, struct probe probe)
{
    return element_load(8, probe.slot, 0) & founders->slot_mask;
}

static inline void advance(const struct founders *founders, struct probe *probe)
{
    probe->slot += founders->slot_bytes;
    if (probe->slot == founders->slots + founders->slot_count * founders->slot_bytes)
        probe->slot = founders->slots;
}

static inline struct probe probe_for(const struct founders *founders, double value)
{
    return start_probe(founders, rank_of(value) >> founders->cell_shift, value < 0);
}

void founders_add(struct founders *founders, struct founder founder)
{
    struct probe probe = probe_for(founders, founder.value);
    while (entry_at(founders, probe))
        advance(founders, &probe);
    element_store(8, probe.slot, 0,
                  element_load(8, probe.slot, 0) | probe.tag | (founder.index + 1));
}

void founders_prefetch(const struct founders *founders, double value)
{
    uint64_t rank = rank_of(value), last = (rank + founders->reach) >> founders->cell_shift;
    for (uint64_t cell = (rank - founders->reach) >> founders->cell_shift; cell <= last; cell++)
        __builtin_prefetch(start_probe(founders, cell, value < 0).slot);
}

size_t founders_find(const struct founders *shared, double inner, double outer, unsigned matches,
                     struct founder nearby[FOUNDERS_MOST_NEARBY])
{
    const struct founders founders = *shared; /* in registers, whatever the stores alias */
    uint64_t low = rank_of(inner) - matches * founders.reach;
    uint64_t high = rank_of(outer) + matches * founders.reach;
    size_t count = 0;
    for (uint64_t cell = low >> founders.cell_shift; cell <= high >> founders.cell_shift; cell++) {
        struct probe probe = start_probe(&founders, cell, inner < 0);
        for (uint64_t entry; (entry = entry_at(&founders, probe)); advance(&founders, &probe)) {
            if ((entry & ~founders.index_mask) != probe.tag)
                continue;
            uint64_t index = (entry & founders.index_mask) - 1;
            double value = element_as_double(founders.request->type_size,
                                             element_read(founders.request, index));
            uint64_t rank = rank_of(value);
            nearby[count] = (struct founder){index, value};
            count += (rank >> founders.cell_shift == cell) & ((value < 0) == (inner < 0)) &
                     (rank >= low) & (rank <= high) & (count + 1 < FOUNDERS_MOST_NEARBY);
        }
    }
    return count;
}
