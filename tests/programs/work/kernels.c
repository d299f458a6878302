/*
 * Loops that waste a known share of their work, and twins that waste none. Each function is one
 * round. They are a library, so that whole.c can follow them too.
 */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define OPAQUE __attribute__((noinline))
#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

enum { SMALL = 1024, LARGE = 1 << 19, NODES = 200, SIDE = 48 };

static uint64_t seed = 1;
uint64_t checksum;
static int table[SMALL], inputs[SMALL], outputs[SMALL];
static double reals[SMALL], left[SIDE][SIDE], right[SIDE][SIDE], product[SIDE][SIDE];
static int *large;
static struct node {
    struct node *next;
    long key;
} * list;

static OPAQUE uint32_t draw(void)
{
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(seed >> 33);
}

__attribute__((constructor)) static void prepare(void)
{
    large = malloc(LARGE * sizeof *large);
    for (int i = 0; i < LARGE; i++)
        large[i] = i;
    for (int i = 0; i < SMALL; i++)
        inputs[i] = (int)draw();
    for (int i = 0; i < SIDE * SIDE; i++)
        left[i / SIDE][i % SIDE] = right[i % SIDE][i / SIDE] = draw() % 100 + 1;
    for (long key = 0; key < NODES; key++) {
        struct node *node = malloc(sizeof *node + draw() % 64);
        *node = (struct node){list, key};
        list = node;
    }
}

static OPAQUE void use(const int *values, int count)
{
    uint64_t sum = checksum;
    for (int i = 0; i < count; i++)
        sum += (uint64_t)values[i] * (uint64_t)values[i];
    checksum = sum;
}

/* Three quarters of the table stay as they were. */
void silent(void)
{
    for (int i = 0; i < SMALL / 4; i++)
        inputs[(size_t)i * 4 / 64 * 64 + (size_t)i % 16] += 1;
    KEEP(inputs);
    for (int i = 0; i < SMALL; i++)
        table[i] = inputs[i] * 7 + 1; /* silent */
    use(table, SMALL);
}

void nearly_silent(void)
{
    double noise = 1 + draw() % 1000 * 1e-6;
    for (int i = 0; i < SMALL; i++)
        reals[i] = inputs[i] * noise; /* nearly silent */
    KEEP(reals);
    double sum = 0;
    for (int i = 0; i < SMALL; i++)
        sum += reals[i];
    checksum += (uint64_t)sum;
}

static OPAQUE void fill(int *values, int count)
{
    int first = (int)draw();
    for (int i = 0; i < count; i++)
        values[i] = (first + i) | 0x01010101; /* overwrites */
}

void dead(void)
{
    for (int round = 0; round < 8; round++) {
        for (int i = 0; i < 64; i++)
            outputs[i] = inputs[i] / 3 + round; /* dead */
        KEEP(outputs);
        fill(outputs, 48);
        use(outputs, 64);
    }
}

void dead_far(void)
{
    memset(large, 0, LARGE * sizeof *large); /* cleared in vain */
    KEEP(large);
    fill(large, LARGE);
    use(large, LARGE);
}

void freed(void)
{
    int *scratch = malloc(128 * sizeof *scratch), first = (int)draw();
    for (int i = 0; i < 128; i++)
        scratch[i] = (first + i) / 3; /* freed unread */
    use(scratch, 32);
    free(scratch);
}

struct settings {
    int scale;
};

OPAQUE void scale_all(int *values, const struct settings *settings, int count);
void scale_all(int *values, const struct settings *settings, int count)
{
#pragma GCC unroll 1
    for (int i = 0; i < count; i++) {
        values[i] += settings->scale; /* invariant */
        KEEP(values);
    }
}

void invariant(void)
{
    struct settings settings = {(int)draw() | 1};
    scale_all(outputs, &settings, SMALL);
}

void scan(void)
{
    long key = draw() % NODES;
    const struct node *node = list;
    while (node->key != key)
        node = node->next;
    checksum += (uint64_t)node->key;
}

static char text[4000];

/* One letter changes between the calls. */
void scan_in_libc(void)
{
    if (!text[0])
        memset(text, 'a', sizeof text - 1);
    for (int turn = 0; turn < 8; turn++) {
        size_t length = strlen(text); /* measured again */
        text[draw() % length] = (char)(1 + draw() % 100);
    }
}

void scan_far(void)
{
    int key = LARGE - 1 - (int)(draw() % 1000), at = 0;
    while (large[at] != key)
        at++;
    checksum += (uint64_t)at;
}

/* Apart, or a compiler may give each of its branches a call of its own. */
__attribute__((noinline)) static double base_at(int turn)
{
    return turn % 4 ? 1 + draw() % 8 : 9 + draw() * 1e-9;
}

void repeated(void)
{
    double sum = 0;
    for (int i = 0; i < 64; i++)
        sum += pow(base_at(i), 1.37); /* repeated */
    checksum += (uint64_t)sum;
}

void needed_calls(void)
{
    static unsigned state;
    checksum += (uint64_t)pow(1 + draw() * 1e-9, 1.37) + (uint64_t)rand_r(&state);
}

typedef double pair __attribute__((vector_size(16)));

OPAQUE pair polynomial(pair x);
pair polynomial(pair x)
{
    pair result = x;
    for (int i = 0; i < 20; i++)
        result = result * x + 0.5;
    return result;
}

/* Only the second lane is new. */
void needed_lanes(void)
{
    checksum += (uint64_t)(1e6 * polynomial((pair){0.25, draw() * 1e-10})[1]);
}

void needed_strings(void)
{
    fill(outputs, SMALL - 1);
    checksum += strlen((const char *)outputs);
}

void needed_stores(void)
{
    fill(outputs, SMALL);
    use(outputs, SMALL);
}

void needed_clearing(void)
{
    memset(large, 0, LARGE * sizeof *large);
    KEEP(large);
    for (int i = 0; i < LARGE; i++)
        large[i] += (int)draw() | 0x01010101;
    use(large, LARGE);
}

void needed_sums(void)
{
    double step = 1 + draw() % 100;
    for (int i = 0; i < SMALL; i++)
        reals[i] += step;
    KEEP(reals);
}

void needed_lookups(void)
{
    for (int i = 0; i < SMALL; i++) {
        int key = (int)(draw() % LARGE), low = 0;
        for (int width = LARGE / 2; width; width /= 2)
            low += large[low + width] <= key ? width : 0;
        checksum += (uint64_t)low + (uint64_t)inputs[key % SMALL];
    }
}

void needed_maximum(void)
{
    int best = 0;
    fill(outputs, SMALL);
    for (int i = 0; i < SMALL; i++) {
        best = inputs[i] / 2 + outputs[i] / 2 > best ? inputs[i] / 2 + outputs[i] / 2 : best;
        KEEP(best);
    }
    checksum += (uint64_t)best;
}

void needed_product(void)
{
    for (int i = 0; i < SIDE * SIDE; i++)
        left[i / SIDE][i % SIDE] = draw() % 64 ? draw() : 1;
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++) {
            double sum = 0;
            for (int k = 0; k < SIDE; k++)
                sum += left[i][k] * right[k][j];
            product[i][j] = sum;
        }
    KEEP(product);
}
