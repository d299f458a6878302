/* What the allocation and mapping functions return. The output is compared with the native one. */
#include <malloc.h>

#include "safety.h"

#define SIZE(bytes) ((size_t)opaque((void *)(bytes)))

static void *shown(const char *call, void *block, size_t alignment)
{
    int error = errno;
    SAY("%s: %s, errno %d, %zu usable, %zu off\n", call, block ? "a block" : "NULL", error,
        malloc_usable_size(block), (size_t)block % alignment);
    return block;
}

#define SHOW(call, alignment) (errno = EDOM, shown(#call, opaque(call), alignment))

static void edge_cases(void)
{
    free(SHOW(malloc(SIZE(0)), 8));
    free(SHOW(malloc(SIZE(SIZE_MAX)), 8));
    free(SHOW(calloc(SIZE(SIZE_MAX / 2 + 2), 2), 8));
    free(SHOW(calloc(SIZE(0), SIZE(SIZE_MAX)), 8));
    free(SHOW(realloc(opaque(NULL), 100), 8));
    free(SHOW(realloc(opaque(NULL), SIZE(0)), 8));
    free(SHOW(reallocarray(opaque(NULL), 10, 10), 8));
    for (size_t bytes = 100; bytes <= 100000; bytes *= 1000) {
        free(SHOW(realloc(filled(bytes), SIZE(0)), 8));
        char *block = filled(bytes);
        CHECK(!SHOW(realloc(opaque(block), SIZE(SIZE_MAX / 2)), 8));
        CHECK(!SHOW(reallocarray(opaque(block), SIZE(SIZE_MAX / 2 + 2), 2), 8));
        analyse("not moved", block);
        block = SHOW(reallocarray(block, bytes, 3), 8);
        CHECK(block[bytes - 1] == 7);
        analyse("moved", block);
        free(block);
    }
}

static void aligned_blocks(void)
{
    void *blocks[5] = {NULL};
    SAY("%d %d\n", posix_memalign(blocks, SIZE(3), 100), posix_memalign(blocks, 64, SIZE(-MIB)));
    CHECK(!blocks[0] && posix_memalign(blocks, 512, 5000) == 0 && (size_t)blocks[0] % 512 == 0);
    blocks[1] = aligned_alloc(512, 5120);
    blocks[2] = memalign(512, 5001);
    blocks[3] = valloc(5002);
    CHECK((size_t)blocks[1] % 512 + (size_t)blocks[2] % 512 + (size_t)blocks[3] % PAGE == 0);
    for (int i = 0; i < 4; i++) {
        analyse("aligned", blocks[i]);
        free(blocks[i]);
    }
    free(SHOW(aligned_alloc(64, SIZE(-MIB)), 64));
    free(SHOW(memalign(SIZE(SIZE_MAX), 8), 8));
}

/* Only glibc has it. */
static void whole_pages(void)
{
    char *block = SHOW(pvalloc(5000), PAGE);
    analyse("pages", block);
    free(block);
    free(SHOW(pvalloc(SIZE(SIZE_MAX)), PAGE));
}

/* redspy takes nothing from the heap that it measures. */
static void heap_layout(void)
{
    char *first = filled(100);
    witness("between");
    snapshot();
    char *second = filled(100);
    SAY("%td apart, %zu in use\n", second - first, mallinfo2().uordblks);
    free(first);
    free(second);
}

static void mappings(void)
{
    char *pages = mapped(16 * PAGE);
    CHECK(munmap(pages + 4 * PAGE, 2 * PAGE) == 0);
    analyse("mapping", pages);
    analyse("mapping", pages + 6 * PAGE);
    CHECK(munmap(pages + 1, PAGE) == -1 && errno == EINVAL);
    CHECK(munmap(pages, 0) == -1 && errno == EINVAL);
    CHECK(mremap(pages, 4 * PAGE, 8 * PAGE, 0) == MAP_FAILED && errno == ENOMEM);
    analyse("mapping", pages);
    char *moved = mremap(pages, 4 * PAGE, 64 * PAGE, MREMAP_MAYMOVE);
    CHECK(moved != MAP_FAILED && moved[4 * PAGE - 1] == 7 && moved[4 * PAGE] == 0);
    analyse("mapping", moved);
    char *target = mapped(2 * PAGE);
    CHECK(mremap(moved, 64 * PAGE, 2 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, target) == target);
    analyse("mapping", target);
    CHECK(mmap(NULL, 0, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED &&
          errno == EINVAL);
}

/* The first call of a thread, a new context and a scan all take the slow ways. */
static void *keep_errno(void *unused)
{
    for (int round = 0; round < 100; round++)
        for (size_t bytes = 1; bytes <= MIB; bytes *= 4) {
            errno = EDOM;
            char *block = realloc(filled(bytes), 2 * bytes);
            free(opaque(block));
            munmap(mapped(bytes), bytes);
            CHECK(errno == EDOM);
        }
    witness("errno");
    snapshot();
    CHECK(errno == EDOM);
    return unused;
}

static void error_number(void)
{
    CHECK(errno == 0);
    keep_errno(NULL);
    in_thread(keep_errno, NULL);
}

/* With one arena and no caches, an address goes from thread to thread at once. */
static void take_and_release(void)
{
    int (*analyse_object)(const char *, const void *, uint32_t, uint32_t, bool);
    REDSPY_LOOK_UP_(analyse_object, redspy_analyze_array);
    for (int round = 0; round < 200; round++) {
        char *block = filled(round % 2 ? 2000 : 5000);
        CHECK(!analyse_object || round % 25 || analyse_object("reused", block, 8, 0, false) == 0);
        free(block);
    }
}

static void address_reuse(void)
{
    mallopt(M_ARENA_MAX, 1);
    struct crowd *crowd = crowd_start(3, take_and_release);
    for (int round = 0; round < 30; round++)
        take_and_release();
    crowd_stop(crowd);
}

/* Uses up the address space, so that redspy's own mappings fail too. */
static void address_space(void)
{
    limit(RLIMIT_AS, 200 * MIB);
    void **chain = NULL;
    for (size_t bytes = MIB; bytes >= 16; bytes /= 4)
        for (void **block; (block = malloc(bytes)); chain = block)
            *block = chain;
    CHECK(errno == ENOMEM);
    snapshot();
    for (void **next; chain; chain = next) {
        next = *chain;
        free(chain);
    }
}

CASES(CASE(edge_cases), CASE(aligned_blocks), CASE(whole_pages), CASE(heap_layout), CASE(mappings),
      CASE(error_number), CASE(address_reuse), CASE(address_space))
