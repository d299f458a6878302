/* Skimming, listing, proving and choosing spans, on real code and on bytes that are no code. */
#include <stdlib.h>
#include <string.h>

#include "probes/proof.h"
#include "probes/skim.h"
#include "probes/span.h"
#include "unit/tap.h"

enum { DIVISIONS = OPERATION_BIT(OPERATION_DIV) | OPERATION_BIT(OPERATION_IDIV) };

static const char *const pieces[] = {
    "\xf7\xf1",
    "\x48\xf7\x7c\x24\x08",
    "\x89\xf7",
    "\x85\xf6",
    "\x74\x02",
    "\xeb\xfa",
    "\x90",
    "\xc3",
    "\x0f\xae\xf0",
    "\xff\xe0",
    "\xe8\xf7\xf7\xff\xff",
    "\x66\xb8\xf7\xf1",
    "\xb8\xf7\xf1\xf7\xf1",
    "\x48\x8d\x05\xf0\xff\xff\xff",
    "\x89\x07",
    "\x8b\x07",
    "\xf0\xff\x07",
    "\xc5\xf9\x6f\xc1",
};

static size_t generate(uint8_t *code, size_t capacity, uint64_t *seed)
{
    size_t length = 0;
    bool with_noise = next_random(seed) % 3 == 0;
    for (uint64_t count = 1 + next_random(seed) % 12; count && length + 8 < capacity; count--) {
        for (const char *byte = pieces[next_random(seed) % LENGTH_OF(pieces)]; *byte; byte++)
            code[length++] = (uint8_t)*byte;
        if (with_noise)
            code[length++] = (uint8_t)next_random(seed);
    }
    return length;
}

static bool plainly_finds(const struct function *function)
{
    struct instruction instruction;
    for (uintptr_t at = function->start; at < function->end; at += instruction.length)
        if (!decoder_decode(at, function->end - at, &instruction) ||
            (DIVISIONS & OPERATION_BIT(instruction.operation)))
            return true;
    return false;
}

/* It must hold the site and no branch target, and each moved instruction must become a trap. */
static bool is_safe(const struct listing *listing, uint32_t site, const struct span *span)
{
    uint8_t code[SPAN_MAX_BYTES];
    span_encode(span, reach_next(&span->reach, 0), code);
    bool safe = span->offset <= site && site < span->offset + span->bytes &&
                span_end(span) <= listing->bytes;
    for (uint32_t at = span->offset + 1; safe && at < span_end(span); at++) {
        uint8_t byte = code[at - span->offset];
        if (at >= span->offset + span->bytes)
            safe = byte == *(const uint8_t *)(listing->start + at);
        else if (listing->cells[at].length)
            safe = byte == 0xcc && !(listing->cells[at].marks & (MARK_TARGET | MARK_DOUBTFUL));
    }
    return safe;
}

struct score {
    unsigned spans, unsafe, unsound, proofs;
};

static void examine(const struct function *function, struct score *score)
{
    struct listing listing;
    struct prover prover;
    void *memory = malloc(listing_memory_bytes(function));
    listing_build(&listing, &(struct functions){0}, function, memory);
    uint8_t *effects = malloc(listing.bytes);
    proof_begin(&prover, &listing, effects);
    score->unsound += listing.unsound;
    for (uint32_t at = 0; at < listing.bytes && !listing.unsound; at++) {
        enum operation operation = listing.cells[at].operation;
        if (operation == OPERATION_MFENCE)
            score->proofs += proof_judge(&prover, at).redundant;
        struct span spans[SPAN_MAX_CHOICES];
        size_t count = operation >= OPERATION_DIV ? span_list(&listing, at, 0, spans) : 0;
        for (size_t i = 0; i < count; i++, score->spans++)
            score->unsafe += !is_safe(&listing, at, &spans[i]);
    }
    free(effects);
    free(memory);
}

int main(void)
{
    static struct skim_cache cache;
    const char *obstacle = decoder_load();
    if (!ok(!obstacle, "the decoder loads%s", obstacle ? obstacle : ""))
        return done_testing();
    uint64_t seed = 3;
    unsigned disagreements = 0;
    struct score score = {0};
    for (int round = 0; round < 30000; round++) {
        uint8_t buffer[128];
        size_t length = generate(buffer, sizeof buffer, &seed);
        /* Of the exact size, so that ASan sees a read past the end. */
        uint8_t *code = memcpy(malloc(length), buffer, length);
        uintptr_t start = (uintptr_t)code;
        struct function function = {start, start + length, start + length, NULL, round % 2};
        disagreements +=
            skim_finds(&cache, function.start, function.end, DIVISIONS) != plainly_finds(&function);
        examine(&function, &score);
        free(code);
    }
    ok(!disagreements, "skimming agrees with decoding: %u differ", disagreements);
    ok(score.spans > 10000 && !score.unsafe, "%u of %u spans are unsafe", score.unsafe,
       score.spans);
    ok(score.unsound > 1000 && score.proofs > 100, "%u functions were refused and %u fences proved",
       score.unsound, score.proofs);
    return done_testing();
}
