/* Call paths that end at one instruction and one stack address, taken in turns. */
#include <alloca.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define APART __attribute__((noipa))

enum { BLOCK_BYTES = 32768, ROUNDS = 100, PAGE = 4096 };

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

/* With more pages, a guard comes to lie where the return address of the last call was. */
static APART void below_pages(size_t count, int rights)
{
    char *pages = alloca((count + 1) * PAGE);
    pages += -(uintptr_t)pages % PAGE;
    if (mprotect(pages, count * PAGE, rights))
        abort();
    free(level());
    mprotect(pages, count * PAGE, PROT_READ | PROT_WRITE);
}

int main(void)
{
    static void *(*volatile const callers[])(void) = {left, right, shallow, deep};
    static void *volatile kept;
    floor_address = (uintptr_t)__builtin_frame_address(0) - 16 * PAGE;
    for (size_t i = 0; i < 4 * ROUNDS; i++) {
        void *block = callers[i % 4]();
        kept = memset(block, 1 + (int)(i % 4), BLOCK_BYTES);
    }
    for (int i = 0; i < 3; i++) {
        below_pages(3, PROT_READ | PROT_WRITE);
        below_pages(8, PROT_NONE);
    }
    return !kept;
}
