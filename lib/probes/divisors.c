/* Keeps the table of divisors free of collisions, by choosing its multiplier anew. */
#include "probes/divisors.h"

/* One multiplier in eight parts eight random values. */
enum { MAX_ATTEMPTS = 512 };

struct entry {
    struct divisor divisor;
    uint64_t credit;
};

static size_t slot_of(uint64_t multiplier, uint64_t value)
{
    return value * multiplier >> (64 - DIVISOR_SLOT_BITS);
}

/* The top bit keeps 1 out of slot 0, where 0 always belongs: free slots rely on both. */
static uint64_t next_multiplier(uint64_t multiplier)
{
    return ((multiplier ^ multiplier >> 31) * GOLDEN_FACTOR + 2) | (uint64_t)1 << 63 | 1;
}

static bool separates(uint64_t multiplier, const struct entry *entries, size_t count)
{
    size_t taken = 0;
    for (size_t i = 0; i < count; i++) {
        size_t slot = (size_t)1 << slot_of(multiplier, entries[i].divisor.value);
        if (taken & slot)
            return false;
        taken |= slot;
    }
    return true;
}

static void rebuild(struct divisors *divisors, uint64_t multiplier, const struct entry *entries,
                    size_t count)
{
    *divisors = (struct divisors){multiplier, count == DIVISORS_HELD, {1}, {0}, {0}};
    for (size_t i = 0; i < count; i++) {
        size_t slot = slot_of(multiplier, entries[i].divisor.value);
        divisors->values[slot] = entries[i].divisor.value;
        divisors->counts[slot] = entries[i].divisor.count;
        divisors->credits[slot] = entries[i].credit;
    }
}

void divisors_start(struct divisors *divisors)
{
    rebuild(divisors, next_multiplier(1), NULL, 0);
}

static uint64_t standing(const struct entry *entry)
{
    return entry->divisor.count + entry->credit;
}

void divisors_add(struct divisors *divisors, uint64_t value, uint64_t weight)
{
    size_t home = slot_of(divisors->multiplier, value);
    if (divisors->values[home] == value) {
        divisors->counts[home]++;
        return;
    }
    struct entry entries[DIVISOR_SLOTS + 1];
    size_t count = 0, weakest = 0;
    for (size_t slot = 0; slot < DIVISOR_SLOTS; slot++) {
        if (!divisors->counts[slot])
            continue;
        entries[count] = (struct entry){{divisors->values[slot], divisors->counts[slot]},
                                        divisors->credits[slot]};
        if (standing(&entries[count]) < standing(&entries[weakest]))
            weakest = count;
        count++;
    }
    if (count < DIVISORS_HELD)
        entries[count++] = (struct entry){{value, 1}, 0};
    else
        entries[weakest] = (struct entry){{value, 1}, standing(&entries[weakest]) + weight};

    uint64_t multiplier = divisors->multiplier;
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        if (separates(multiplier, entries, count)) {
            rebuild(divisors, multiplier, entries, count);
            return;
        }
        multiplier = next_multiplier(multiplier);
    }
}
