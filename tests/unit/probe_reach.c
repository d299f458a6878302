/* reach_next against a model that tries one address after another. */
#include "probes/span.h"
#include "unit/tap.h"

/* Skips whole blocks of addresses whose highest wrong byte stays the same. */
static uintptr_t model(const struct reach *reach, uintptr_t address)
{
    int64_t distance = (int64_t)(address - reach->origin);
    for (distance = distance < INT32_MIN ? INT32_MIN : distance; distance <= INT32_MAX;) {
        uint32_t wrong = ((uint32_t)distance ^ reach->value) & reach->mask;
        if (!wrong)
            return reach->origin + (uintptr_t)distance;
        distance = (distance | (wrong >> 24   ? 0xffffff
                                : wrong >> 16 ? 0xffff
                                : wrong >> 8  ? 0xff
                                              : 0)) +
                   1;
    }
    return 0;
}

int main(void)
{
    uint64_t seed = 1;
    unsigned wrong = 0, unreachable = 0;
    for (unsigned round = 0; round < 100000; round++) {
        struct reach reach = {.origin = 0x555500000000 + (uint32_t)next_random(&seed)};
        for (unsigned byte = 0; byte < 4; byte++)
            reach.mask |= round >> byte & 1 ? (uint32_t)0xff << 8 * byte : 0;
        reach.value = (uint32_t)next_random(&seed) & reach.mask;
        uintptr_t address =
            reach.origin + (uintptr_t)((int64_t)next_random(&seed) >> (31 + round % 29));
        uintptr_t expected = model(&reach, address);
        wrong += reach_next(&reach, address) != expected;
        unreachable += !expected;
    }
    ok(!wrong, "the first address that a jump reaches: %u wrong", wrong);
    ok(unreachable > 1000 && unreachable < 90000, "%u cases had none", unreachable);
    ok(!reach_next(&(struct reach){0x401000, 0xff000000, 0xcc000000}, 0x10000),
       "a low address cannot jump 800 MiB back");
    return done_testing();
}
