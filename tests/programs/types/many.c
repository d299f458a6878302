/*
 * More small blocks than there is time to walk: strings that have a header, alone or in a struct.
 */
#include "types.h"

enum { COUNT = 300000, LETTERS = 40 };

struct boxed {
    void *text;
    uint64_t key;
};

/* No type leads to them. */
static uintptr_t addresses[2][COUNT];

__attribute__((noinline)) void *pass_on(void *block)
{
    __asm__ volatile("");
    return block;
}

__attribute__((noinline)) char *new_text(size_t header_bytes, uint64_t number)
{
    void *block = malloc(header_bytes + LETTERS);
    memset(block, 1, header_bytes);
    char *text = (char *)block + header_bytes;
    for (size_t i = 0; i < LETTERS; i++, number /= 2)
        text[i] = (char)(i + 1 < LETTERS ? 'a' + number % 2 : 0);
    return text;
}

__attribute__((noinline)) struct boxed *new_boxed(void)
{
    struct boxed *boxed = pass_on(calloc(1, 4 * sizeof *boxed));
    *boxed = (struct boxed){(char *)(boxed + 1) + 3, random_bits()};
    return boxed;
}

/* The argument is how many copies there are of each string. */
int main(int argc, char **argv)
{
    for (size_t i = 0; i < COUNT; i++) {
        addresses[0][i] = (uintptr_t)new_text((size_t)argc - 2, i % (COUNT / atoi(argv[1])));
        addresses[1][i] = (uintptr_t)new_boxed();
    }
    KEEP(addresses);
    finish();
}
