#include "findings/probe_advice.h"

/* A test for the common case pays only if that is this common. */
static const double MOSTLY = 0.9;

static bool is_power_of_two(const struct division *division, uint64_t bits)
{
    return bits && !(bits & (bits - 1)) && !(division->is_signed && bits >> (division->bits - 1));
}

static const char *advise_power(struct pool *pool, const struct division *division, bool constant)
{
    const char *caveat = division->is_signed ? ", if the dividend is never negative" : "";
    if (!constant)
        return pool_format(pool,
                           "Always a power of two: shift by its logarithm, or mask with "
                           "divisor - 1 for the remainder%s.",
                           caveat);
    uint64_t divisor = division->divisors.items[0].bits;
    if (divisor == 1)
        return "Always 1: test for that, and skip the division.";
    struct phrase text = probes_divisor_text(division, divisor);
    return pool_format(pool, "Always %s: shift right by %d, or mask with %s for the remainder%s.",
                       text.text, __builtin_ctzll(divisor),
                       probes_divisor_text(division, divisor - 1).text, caveat);
}

static const char *advise_division(struct pool *pool, const struct division_finding *finding)
{
    const struct division *division = &finding->division;
    double executions = (double)division->count.executions;
    if (division->count.executions < 2 || !division->divisors.count)
        return NULL;
    const struct divisor *top = &division->divisors.items[0];
    bool constant = top->count == division->count.executions;
    if (division->power_of_two == division->count.executions &&
        is_power_of_two(division, top->bits))
        return advise_power(pool, division, constant);
    if ((double)division->power_of_two >= MOSTLY * executions)
        return "Mostly a power of two: test for that, then shift or mask.";
    if (!top->bits || (double)top->count < MOSTLY * executions)
        return NULL;
    return pool_format(pool,
                       constant ? "Always %s: make it a compile-time constant, or multiply by a "
                                  "precomputed reciprocal."
                                : "Mostly %s: multiply by a precomputed reciprocal while the "
                                  "divisor stays the same.",
                       probes_divisor_text(division, top->bits).text);
}

void probe_advice_for_division(struct pool *pool, struct division_finding *finding)
{
    finding->advice = advise_division(pool, finding);
}

void probe_advice_for_busiest(struct pool *pool, struct division_finding *finding)
{
    const struct division *division = &finding->division;
    if (finding->advice || division->count.executions < 2 || !division->divisors.count ||
        !division->divisors.items[0].bits)
        return;
    if (finding->divisors_exact && division->count.executions >= 100 * division->divisors.count)
        finding->advice = pool_format(pool,
                                      "Only %zu divisors: precompute a reciprocal for each, and "
                                      "multiply by that.",
                                      division->divisors.count);
    else
        finding->advice = "No divisor prevails: where one serves many dividends in a row, multiply "
                          "by its reciprocal; otherwise only dividing less often will help.";
}

static const char *evidence_for(struct pool *pool, const struct fence_finding *finding)
{
    const struct fence *fence = &finding->fence;
    struct phrase samples = phrase_count(fence->samples);
    switch (fence->verdict) {
    case VERDICT_REDUNDANT:
        return "Proved from the code: no store since the last barrier, or no load until the next.";
    case VERDICT_OVER_SYNCHRONIZED:
        if (fence->reason == REASON_LOOP_ONLY_LOADS)
            return pool_format(pool, "Observed in %s: no store between one execution and the next.",
                               phrase_plural(fence->samples, "sample").text);
        return pool_format(pool, "Observed in %s of %s samples: %s.", samples.text, samples.text,
                           fence->reason == REASON_EMPTY_WINDOW
                               ? "no access between it and a neighbouring barrier"
                               : "never both a store before it and a load after it");
    case VERDICT_NEEDED:
        return fence->non_temporal ? "Non-temporal accesses or cache flushes are near it."
                                   : "Observed: a store before it and a load after it.";
    default:
        if (finding->twin_needed)
            return "No sample needed this copy, but another of the same source line is needed.";
        return fence->samples ? "It may be needed where a sample could not be followed."
                              : "No sample settled it.";
    }
}

static const char *advise_fence(struct pool *pool, const struct fence_finding *finding)
{
    const struct fence *fence = &finding->fence;
    const char *cheaper = fence->instruction == FENCE_MFENCE && !fence->non_temporal
                              ? "`lock or $0, (%rsp)` orders ordinary memory as mfence does, and "
                                "takes about 3.5 ns against 22 ns."
                              : NULL;
    if (fence->verdict == VERDICT_REDUNDANT)
        return finding->twin_needed
                   ? "Another fence of the same source line is needed: keep that one."
                   : "On x86-64 a compiler barrier would do here.";
    if (fence->verdict != VERDICT_OVER_SYNCHRONIZED)
        return fence->verdict == VERDICT_NEEDED ? cheaper : NULL;
    if (fence->reason == REASON_LOOP_ONLY_LOADS)
        return "It can leave the loop: one fence before the loop orders the same accesses.";
    return pool_format(pool, "Check the paths that did not run before removing it.%s%s",
                       cheaper ? " If it stays, " : "", cheaper ? cheaper : "");
}

void probe_advice_for_fence(struct pool *pool, struct fence_finding *finding)
{
    finding->evidence = evidence_for(pool, finding);
    finding->advice = advise_fence(pool, finding);
}
