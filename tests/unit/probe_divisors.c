/* The table of frequent divisors, against plain counting. */
#include "probes/divisors.h"
#include "unit/tap.h"

static uint64_t count_of(const struct divisors *divisors, uint64_t value)
{
    uint64_t count = 0;
    for (size_t slot = 0; slot < DIVISOR_SLOTS; slot++)
        count += divisors->values[slot] == value ? divisors->counts[slot] : 0;
    return count;
}

/* Small numbers, powers of two, multiples of a large one, or anything. */
static uint64_t value_of(unsigned family, uint64_t salt, uint64_t index)
{
    uint64_t values[] = {index, (uint64_t)1 << (63 - index), index << 40, (index + 1) * (salt | 1)};
    return values[family % 4];
}

/* Returns how many counts are too high, or, of those that must be exact, too low. */
static unsigned errors_among(unsigned distinct, unsigned family, uint64_t *seed)
{
    struct divisors divisors;
    uint64_t counts[64] = {0}, salt = next_random(seed);
    divisors_start(&divisors);
    for (int i = 0; i < 2000; i++) {
        uint64_t index = next_random(seed) % 2 ? 0 : next_random(seed) % distinct;
        divisors_add(&divisors, value_of(family, salt, index), 1);
        counts[index]++;
    }
    unsigned errors = count_of(&divisors, value_of(family, salt, 0)) < counts[0] * 9 / 10;
    for (unsigned index = 0; index < distinct; index++) {
        uint64_t count = count_of(&divisors, value_of(family, salt, index));
        errors += count > counts[index] || (distinct <= DIVISORS_HELD && count < counts[index]);
    }
    return errors;
}

static unsigned wrong_powers(unsigned bits, bool is_signed, uint64_t *seed)
{
    unsigned wrong = 0;
    for (unsigned round = 0; round < 10000; round++) {
        uint64_t value =
            round % 4 == 3 ? next_random(seed) : ((uint64_t)1 << round / 4 % 64) + round % 4 - 1;
        value &= UINT64_MAX >> (64 - bits);
        bool expected = __builtin_popcountll(value) == 1 && !(is_signed && value >> (bits - 1));
        wrong +=
            divisors_is_power_of_two(value, divisors_magnitude_mask(bits, is_signed)) != expected;
    }
    return wrong;
}

int main(void)
{
    uint64_t seed = 2;
    unsigned few = 0, many = 0;
    for (unsigned round = 0; round < 256; round++) {
        few += errors_among(1 + round / 4 % DIVISORS_HELD, round, &seed);
        many += errors_among(DIVISORS_HELD + 1 + round / 4 % 55, round, &seed);
    }
    ok(!few, "up to %d divisors are counted exactly", DIVISORS_HELD);
    ok(!many, "among more, the most frequent is found and no count is too high");
    for (unsigned bits = 8; bits <= 64; bits *= 2)
        ok(!wrong_powers(bits, false, &seed) && !wrong_powers(bits, true, &seed),
           "powers of two of %u bits", bits);
    return done_testing();
}
