/* Call paths that end at one instruction and one stack address, taken in turns. */
#include <alloca.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noipa))

enum { BLOCK_BYTES = 32768, ROUNDS = 100 };

static uintptr_t floor_address;

static APART void *allocate(void)
{
    void *block = malloc(BLOCK_BYTES);
    __asm__ volatile("" : : "r"(block) : "memory");
    return block;
}

/* However deep its caller is, its callee's frame lies at one address. */
static APART void *level(void)
{
    void *padding = alloca((uintptr_t)__builtin_frame_address(0) - floor_address);
    void *block = allocate();
    __asm__ volatile("" : : "r"(padding), "r"(block) : "memory");
    return block;
}

/* The return addresses of a caller with less room stay behind in the room of the next. */
#define CALLER(name, callee, room_bytes)                                                           \
    static APART void *name(void)                                                                  \
    {                                                                                              \
        char room[room_bytes];                                                                     \
        void *block = callee();                                                                    \
        __asm__ volatile("" : : "r"(room), "r"(block) : "memory");                                 \
        return block;                                                                              \
    }

CALLER(left, allocate, 16)
CALLER(right, allocate, 16)
CALLER(shallow, level, 16)
CALLER(deep, level, 1024)

int main(void)
{
    static void *(*volatile const callers[])(void) = {left, right, shallow, deep};
    static void *volatile kept;
    floor_address = (uintptr_t)__builtin_frame_address(0) - 8192;
    for (size_t i = 0; i < 4 * ROUNDS; i++) {
        void *block = callers[i % 4]();
        kept = memset(block, 1 + (int)(i % 4), BLOCK_BYTES);
    }
    return !kept;
}
