/* Pointers that lead nowhere, in circles, to freed blocks and to blocks of other types. */
#include <sys/mman.h>

#include "types.h"

struct ring {
    struct ring *next, *other;
    uint64_t key[3];
};

struct stale {
    double values[5];
};

struct chain {
    struct chain *next;
};

struct ring *ring;
struct chain *chain;
struct stale *dangling;
double *mistaken;
uint64_t *numbers;

int main(int argc, char **argv)
{
    size_t length = argc > 1 ? strtoull(argv[1], NULL, 10) : 1000;
    char *guard = mmap(NULL, 1 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct ring *first = NULL;
    for (uintptr_t i = 0; i < 30000; i++) {
        struct ring *node = malloc(sizeof *node);
        const uintptr_t wild[] = {
            random_bits(),  (uintptr_t)guard + i * 8, (uintptr_t)node, (uintptr_t)node + 1, i, -i,
            (uintptr_t)main};
        *node = (struct ring){
            ring, (struct ring *)wild[i % 7], {random_bits(), random_bits(), random_bits()}};
        first = first ? first : node;
        ring = first->next = node;
    }
    dangling = malloc(sizeof *dangling);
    KEEP(dangling);
    free(dangling);
    numbers = malloc(16 << 20);
    for (size_t i = 0; i < (16 << 20) / sizeof *numbers; i++)
        numbers[i] = random_bits();
    KEEP(numbers);
    uint64_t *volatile copy = numbers;
    mistaken = (double *)copy;
    /* A list that fills a mapping, and ends where it began. */
    struct chain *links = mmap(NULL, length * sizeof *links, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; i < length; i++)
        links[i].next = &links[(i + 1) % length];
    chain = links + 1;
    finish();
}
