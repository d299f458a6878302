/*
 * patterns keep|free NAME...: makes an array for each name, in a function of that name, and then
 * exits or frees them all. Each array has BYTES bytes.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "unit/tap.h"

enum { BYTES = 2400000 };

static uint64_t seed = 1;
static void *volatile arrays[64];
static size_t array_count;

static uint64_t noise(void)
{
    return next_random(&seed);
}

static double real(void)
{
    return (double)(noise() >> 11) * 0x1p-53 + 0.001;
}

struct particle {
    double x;
    int32_t kind, version;
    double y;
    int64_t owner;
};

static struct particle particle(void)
{
    return (struct particle){real(), (int32_t)(noise() % 5), 7, real(), (int64_t)(noise() % 999)};
}

struct cycling {
    double x;
    float mass;
    int32_t kind;
};

static struct cycling cycling(size_t i, double step)
{
    return (struct cycling){(double)i * step, 1.5F, (int32_t)(i % 3)};
}

static double level(size_t i, size_t length)
{
    uint64_t state = i / length;
    return (double)(next_random(&state) >> 11) * 0x1p-53 + 0.001;
}

static char letter(size_t i)
{
    return (char)(i % 7 ? 'a' + noise() % 4 : ' ');
}

/* clang-format off */
#define CASES(X) \
    X(zero, double, 0) \
    X(minus_zero, double, i % 3 ? 0.0 : -0.0) \
    X(constant, double, 2.5) \
    X(sequence, int32_t, (int32_t)(7 + 3 * i)) \
    X(float_sequence, double, 0.1 * (double)i) \
    X(original, double, level(i, 1)) \
    X(copy, double, level(i, 1)) \
    X(sparse, double, i % 20 == 3 ? real() : 0) \
    X(sparse_ones, int32_t, i % 50 == 3 ? (int32_t)(noise() >> 33) : -1) \
    X(lone_value, double, i == count - 1 ? real() : 0) \
    X(narrow, int32_t, (int32_t)(noise() % 1999)) \
    X(narrow_signed, int64_t, (int64_t)(noise() % 200) - 100) \
    X(narrow_double, double, (float)real()) \
    X(dictionary, double, level(noise() % 200, 1)) \
    X(runs, double, level(i, 60)) \
    X(near_runs, double, level(i, 60) * (1 + real() / 1000)) \
    X(fields, struct particle, particle()) \
    X(cycling_tenths, struct cycling, cycling(i, 0.1)) \
    X(cycling_fields, struct cycling, cycling(i, 0.37)) \
    X(outlier, int32_t, i == count - 1 ? 1 << 20 : (int32_t)(noise() % 60000)) \
    X(broken_sequence, double, 0.1 * (double)i + (i == count - 1)) \
    X(near_copy, double, level(i, 1) + (i == count / 2)) \
    X(dense, double, i % 8 == 3 ? real() : 0) \
    X(random_bits, uint64_t, noise()) \
    X(random_floats, float, (float)real()) \
    X(text, char, letter(i)) \
    X(pointers, const char *, (const char *)array + 8 * i)
/* clang-format on */

/* NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type */
#define DEFINE(name, type, value)                                                                  \
    __attribute__((noinline)) static void make_##name(void)                                        \
    {                                                                                              \
        size_t count = BYTES / sizeof(type);                                                       \
        type *array = malloc(BYTES);                                                               \
        arrays[array_count++] = (void *)array;                                                     \
        for (size_t i = 0; i < count; i++)                                                         \
            array[i] = value;                                                                      \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
CASES(DEFINE)

int main(int count, char **arguments)
{
    for (int i = 2; i < count; i++) {
#define CALL(name, type, value)                                                                    \
    if (!strcmp(arguments[i], #name))                                                              \
        make_##name();
        CASES(CALL)
    }
    for (size_t i = 0; i < array_count && !strcmp(arguments[1], "free"); i++)
        free(arrays[i]);
    return (int)array_count != count - 2;
}
