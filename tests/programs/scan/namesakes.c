/* Sites with the same names on their paths. The argument has a letter for each one to fill. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 1 << 17 };

static const char *wanted;
static uint32_t *volatile kept;
static void *(*volatile allocate)(size_t) = malloc;

/* The largest value names the site. */
__attribute__((noinline)) static void fill(uint32_t *block, char letter)
{
    static uint32_t state = 1;
    for (size_t i = 0; strchr(wanted, letter) && i < COUNT; i++) {
        state = state * 1664525 + 1013904223;
        block[i] = (state >> 8) % (uint32_t)(letter + 1);
    }
    kept = block;
}

static size_t size_for(char letter)
{
    return strchr(wanted, letter) ? sizeof(uint32_t) * COUNT : 1;
}

__attribute__((always_inline)) static inline void inlined(char letter)
{
    fill(malloc(size_for(letter)), letter);
}

__attribute__((noinline)) static void called(char letter)
{
    fill(malloc(size_for(letter)), letter);
}

static void first_static(void)
{
    static uint32_t table[COUNT];
    fill(table, 'j');
}

static void second_static(void)
{
    static uint32_t table[COUNT];
    fill(table, 'k');
}

int main(int count, char **arguments)
{
    wanted = arguments[count - 1];
    fill(malloc(size_for('a')), 'a');
    fill(malloc(size_for('b')), 'b');
    fill(calloc(size_for('c'), 1), 'c');
    inlined('d');
    inlined('e');
    called('f');
    called('g');
    fill(allocate(size_for('h')), 'h');
    fill(allocate(size_for('i')), 'i');
    first_static();
    second_static();
    return 0;
}
