/*
 * Hashing, a batch at a time. Every mixer is drawn afresh, so that no data is slow every time.
 * Results never depend on the draw.
 */
#ifndef REDSPY_VALUES_MIXER_H
#define REDSPY_VALUES_MIXER_H

#include <stddef.h>
#include <stdint.h>

#include "values/element.h"

#define MIXER_SPREAD 0x9e3779b1U
#define MIXER_GOLDEN 0x9e3779b97f4a7c15U

enum { BATCH_VALUES = 256, BATCH_LOOKAHEAD = 32 };

/* Made of 32-bit multiplications, which AVX2 has. */
struct mixer {
    uint64_t salt; /* a key is a value XOR this */
    uint32_t low_factor, high_factor;
    uint32_t places;
};

struct mixed {
    _Alignas(64) uint64_t keys[BATCH_VALUES];
    uint64_t places[BATCH_VALUES + BATCH_LOOKAHEAD]; /* padded for prefetching */
    size_t count;
    bool has_zero_key;
};

static inline uint64_t mixer_scramble(uint64_t bits)
{
    bits = (bits ^ bits >> 32) * MIXER_GOLDEN;
    bits = (bits ^ bits >> 29) * 0xbf58476d1ce4e5b9;
    return bits ^ bits >> 32;
}

/* Adds a word to the hash of those before it. */
static inline uint64_t mixer_chain(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * MIXER_GOLDEN;
    return hash ^ hash >> 32;
}

/*
 * Addresses are randomised, and unlike the time-stamp counter they cannot be forbidden to a
 * process. Users that are live together give different ones.
 */
static inline uint64_t mixer_seed(const void *user)
{
    return mixer_scramble((uintptr_t)user);
}

static inline struct mixer mixer_draw(const void *user, size_t places)
{
    uint64_t salt = mixer_seed(user), factors = mixer_scramble(salt) | 0x8000000180000001;
    return (struct mixer){salt, (uint32_t)factors, (uint32_t)(factors >> 32), (uint32_t)places};
}

/* Below mixer->places. */
static inline uint64_t mixer_place(const struct mixer *mixer, uint64_t key)
{
    uint64_t sum = (key & UINT32_MAX) * mixer->low_factor + (key >> 32) * mixer->high_factor;
    uint32_t hash = (uint32_t)(sum ^ sum >> 32) * MIXER_SPREAD;
    return (uint64_t)hash * mixer->places >> 32;
}

/* Completes a batch whose first `done` values are mixed. */
static inline void mixer_finish(struct mixer mixer, const void *values, size_t done, size_t count,
                                struct mixed *batch)
{
    bool has_zero_key = false;
    for (size_t i = done; i < count; i++) {
        batch->keys[i] = element_load(8, values, i) ^ mixer.salt;
        batch->places[i] = mixer_place(&mixer, batch->keys[i]);
        has_zero_key |= !batch->keys[i];
    }
#pragma GCC unroll 32
    for (size_t i = 0; i < BATCH_LOOKAHEAD; i++)
        batch->places[count + i] = 0;
    batch->count = count;
    batch->has_zero_key = has_zero_key;
}

#endif
