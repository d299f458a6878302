/* Skimming, listing, proving and choosing spans, on real code and on bytes that are no code. */
#include <stdlib.h>
#include <string.h>

#include "probes/forms.h"
#include "probes/proof.h"
#include "probes/skim.h"
#include "probes/span.h"
#include "unit/tap.h"

enum { SKIMMED = ~(OPERATION_BIT(OPERATION_DIV) - 1) & 0xff };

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
        for (const char *byte = pieces[next_random(seed) % COUNT_OF(pieces)]; *byte; byte++)
            code[length++] = (uint8_t)*byte;
        if (with_noise)
            code[length++] = (uint8_t)next_random(seed);
    }
    return length;
}

/* Straight through: 1 if it has an operation that skimming can find, 0 if not, -1 if invalid. */
static int plainly_finds(const uint8_t *code, size_t length)
{
    struct form form;
    for (size_t at = 0; at < length; at += form.length) {
        form = decoder_form(code + at, length - at);
        if (!form.length || (SKIMMED & OPERATION_BIT(form.operation)))
            return form.length ? 1 : -1;
    }
    return 0;
}

/* Prefixes, escapes and the bytes of the wanted instructions turn up often. */
static void draw_bytes(uint8_t *code, size_t length, uint64_t *seed)
{
    static const uint8_t common[] = {0x66, 0xf2, 0xf3, 0xf0, 0x41, 0x48, 0x0f, 0x0f, 0x0f,
                                     0xf6, 0xf7, 0xff, 0xae, 0x05, 0x83, 0x0c, 0x24, 0x00};
    for (size_t i = 0; i < length; i++) {
        uint64_t random = next_random(seed);
        code[i] = random >> 63 ? common[(random >> 8) % sizeof common] : (uint8_t)random;
    }
}

static bool is_kept_rightly(const uint8_t *code, size_t available)
{
    struct form kept = forms_get(code, available), fresh = decoder_form(code, available);
    struct outline outline = forms_outline(code, available);
#define SAME(member) (kept.member == fresh.member)
    return outline.length == fresh.length && outline.operation == fresh.operation && SAME(length) &&
           SAME(operation) && SAME(flow) && SAME(condition) && SAME(displacement_at) &&
           SAME(displacement_bytes) && SAME(immediate_at) && SAME(immediate_bytes) && SAME(bits) &&
           SAME(movable) && SAME(has_memory_operand) && SAME(displacement_is_relative) &&
           SAME(immediate_is_relative) && SAME(immediate_is_signed) && SAME(immediate_is_constant);
}

static void test_forms(uint64_t *seed)
{
    static const uint8_t prefixes[] = {0, 0x66, 0xf2, 0xf3};
    unsigned wrong = 0;
    for (uint32_t round = 0; round < 1 << 21; round++) {
        uint8_t code[INSTRUCTION_MAX_BYTES], *at = code;
        draw_bytes(code, sizeof code, seed);
        uint64_t random = next_random(seed);
        if (prefixes[round >> 19])
            *at++ = prefixes[round >> 19];
        if (round >> 18 & 1)
            *at++ = 0x40 | (random >> 8 & 0xf);
        if (round >> 17 & 1)
            *at++ = 0x0f;
        at[0] = (uint8_t)(round >> 9);
        at[1] = (uint8_t)round;
        if (!is_kept_rightly(code, random % 8 ? sizeof code : random / 8 % sizeof code) &&
            wrong++ < 10)
            printf("# %02x %02x %02x %02x %02x\n", code[0], code[1], code[2], code[3], code[4]);
    }
    ok(!wrong, "the forms that are kept are the decoder's: %u differ", wrong);
}

/* Valid code with many suspects, and with one wanted instruction anywhere in half of the rounds. */
static void test_skimming(uint64_t *seed)
{
    static const uint8_t wanted[][8] = {{0xf7, 0xff},
                                        {0x0f, 0x05},
                                        {0x0f, 0xae, 0xf0},
                                        {0x64, 0x48, 0xf7, 0x34, 0x24},
                                        {0x41, 0xf6, 0x77, 0x01},
                                        {0xf0, 0x48, 0x83, 0x0c, 0x24, 0x00},
                                        {0xf0, 0x83, 0x44, 0x24, 0xfc, 0x00}};
    unsigned wrong = 0;
    for (unsigned round = 0; round < 4000; round++) {
        uint8_t buffer[2048];
        size_t length = 0, count = 1 + next_random(seed) % 120;
        size_t place = round % 2 ? next_random(seed) % count : count;
        for (size_t i = 0; i < count; i++) {
            uint8_t *at = buffer + length;
            struct form form;
            do {
                draw_bytes(at, INSTRUCTION_MAX_BYTES, seed);
                if (i == place)
                    memcpy(at, wanted[round / 2 % COUNT_OF(wanted)], sizeof *wanted);
                form = decoder_form(at, INSTRUCTION_MAX_BYTES);
            } while (!form.length || (i != place && (SKIMMED & OPERATION_BIT(form.operation))));
            length += form.length;
        }
        uint8_t *code = memcpy(malloc(length), buffer, length);
        wrong += skim_finds((uintptr_t)code, (uintptr_t)code + length, SKIMMED) != round % 2;
        free(code);
    }
    ok(!wrong, "skimming finds just what was put into long functions: %u differ", wrong);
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
    const char *obstacle = decoder_load();
    if (!ok(!obstacle, "the decoder loads%s", obstacle ? obstacle : ""))
        return done_testing();
    uint64_t seed = 3;
    test_forms(&seed);
    test_skimming(&seed);
    unsigned disagreements = 0;
    struct score score = {0};
    for (int round = 0; round < 30000; round++) {
        uint8_t buffer[128];
        size_t length = generate(buffer, sizeof buffer, &seed);
        /* Of the exact size, so that ASan sees a read past the end. */
        uint8_t *code = memcpy(malloc(length ? length : 1), buffer, length);
        uintptr_t start = (uintptr_t)code;
        struct function function = {start, start + length, start + length, NULL, round % 2};
        int found = plainly_finds(code, length);
        disagreements += found >= 0 && skim_finds(function.start, function.end, SKIMMED) != found;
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
