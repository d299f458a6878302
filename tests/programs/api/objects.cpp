// Analyses one object of each kind through an interior pointer. Each name is "kind bytes label".
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <malloc.h>
#include <new>
#include <string>
#include <sys/mman.h>
#include <thread>
#include <unistd.h>

#include <redspy.h>

extern "C" char *library_table();
int global_table[300] = {1};
static char zeroed_table[70001];
static const short constant_table[50] = {1, 2};

static void expect(const char *kind, size_t bytes, const char *label, const void *start)
{
    std::string name = std::string(kind) + " " + std::to_string(bytes) + " " + label;
    for (size_t offset : {size_t(0), bytes / 2, bytes ? bytes - 1 : 0})
        if (redspy_analyze_array(name.c_str(), (const char *)start + offset, 1, 0, false) != 0)
            printf("missed %s at %zu\n", name.c_str(), offset);
}

static void expect_nothing(const char *label, uintptr_t address)
{
    if (redspy_analyze_array(label, (const void *)address, 1, 0, false) != -ENOENT)
        printf("found %s\n", label);
}

template <class Release>
static void heap(size_t bytes, const char *label, void *block, Release release)
{
    expect("heap", bytes, label, block);
    uintptr_t address = (uintptr_t)block;
    release(block);
    expect_nothing(label, address);
}

static void malloc_family(size_t n)
{
    void *aligned = nullptr;
    heap(n, "malloc", malloc(n), free);
    heap(n, "calloc", calloc(n, 1), free);
    heap(n, "realloc up", realloc(malloc(3), n), free);
    heap(n, "realloc down", realloc(malloc(3 * n + 5000), n), free);
    heap(3 * n, "reallocarray", reallocarray(nullptr, n, 3), free);
    heap(n, "posix_memalign", posix_memalign(&aligned, 64, n) ? nullptr : aligned, free);
    heap(32 * n, "aligned_alloc", aligned_alloc(32, 32 * n), free);
    heap(n, "memalign", memalign(256, n), free);
    heap(n, "valloc", valloc(n), free);

    volatile size_t too_much = SIZE_MAX / 2;
    void *kept = malloc(n);
    if (realloc(kept, too_much))
        abort();
    heap(n, "failed realloc", kept, free);
}

static void operators(size_t n)
{
    const std::align_val_t wide{128};
    using std::nothrow;
    heap(n, "new", operator new(n), [](void *p) { operator delete(p); });
    heap(n, "new[]", operator new[](n), [](void *p) { operator delete[](p); });
    heap(n, "sized", operator new(n), [=](void *p) { operator delete(p, n); });
    heap(n, "sized[]", operator new[](n), [=](void *p) { operator delete[](p, n); });
    heap(n, "nothrow", operator new(n, nothrow), [](void *p) { operator delete(p, nothrow); });
    heap(n, "nothrow[]", operator new[](n, nothrow),
         [](void *p) { operator delete[](p, nothrow); });
    heap(n, "aligned", operator new(n, wide), [=](void *p) { operator delete(p, wide); });
    heap(n, "aligned[]", operator new[](n, wide), [=](void *p) { operator delete[](p, wide); });
    heap(n, "aligned sized", operator new(n, wide), [=](void *p) { operator delete(p, n, wide); });
    heap(n, "aligned sized[]", operator new[](n, wide),
         [=](void *p) { operator delete[](p, n, wide); });
    heap(n, "aligned nothrow", operator new(n, wide, nothrow),
         [=](void *p) { operator delete(p, wide, nothrow); });
    heap(n, "aligned nothrow[]", operator new[](n, wide, nothrow),
         [=](void *p) { operator delete[](p, wide, nothrow); });
}

static char *map(size_t bytes, void *at = nullptr, int flags = MAP_PRIVATE)
{
    return (char *)mmap(at, bytes, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1, 0);
}

static void mappings(size_t unit)
{
    char *pages = map(10 * unit - 100);
    expect("mapped", 10 * unit - 100, "whole", pages);
    munmap(pages + 3 * unit, 2 * unit);
    expect("mapped", 3 * unit, "before a hole", pages);
    expect("mapped", 5 * unit - 100, "after a hole", pages + 5 * unit);
    expect_nothing("hole", (uintptr_t)pages + 4 * unit);
    map(unit, pages + 6 * unit, MAP_PRIVATE | MAP_FIXED);
    expect("mapped", unit, "fixed", pages + 6 * unit);
    expect("mapped", 3 * unit - 100, "after fixed", pages + 7 * unit);

    if (mremap(pages + 5 * unit, unit, 9 * unit, 0) != MAP_FAILED)
        abort();
    expect("mapped", unit, "failed mremap", pages + 5 * unit);
    char *moved = (char *)mremap(pages, 3 * unit, 20 * unit, MREMAP_MAYMOVE);
    expect("mapped", 20 * unit, "mremap", moved);
    munmap(moved, 20 * unit);
    expect_nothing("unmapped", (uintptr_t)moved);
    expect("mapped", unit, "shared", map(unit, nullptr, MAP_SHARED));
}

int main(int count, char **)
{
    for (size_t n : {1, 8, 9, 62, 63, 64, 127, 128, 1023, 3999, 4000, 4080, 70001, 1048576}) {
        malloc_family(n);
        operators(n);
    }
    heap(40000000, "across chunks", calloc(40000000, 1), free);
    if (count == 1) // jemalloc has no pvalloc
        heap(8192, "pvalloc", pvalloc(5000), free);

    // Neighbours that are 8 bytes apart under jemalloc and tcmalloc.
    char *tiny[20];
    for (size_t i = 0; i < 20; i++)
        tiny[i] = (char *)malloc(1 + i % 8);
    for (size_t i = 0; i < 20; i++)
        expect("heap", 1 + i % 8, "neighbour", tiny[i]);
    expect_nothing("past the end", (uintptr_t)tiny[0] + 1);

    void *theirs = nullptr;
    std::thread([&] { theirs = malloc(777); }).join();
    heap(777, "from a thread", theirs, free);
    std::thread([&] { expect("heap", 2, "in a thread", tiny[1]); }).join();

    char *vast = (char *)mmap(nullptr, 3UL << 30, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    munmap(vast, (3UL << 30) - 8192);
    mprotect(vast + (3UL << 30) - 8192, 8192, PROT_READ);
    expect("mapped", 8192, "the end of a reservation", vast + (3UL << 30) - 8192);
    mappings(4096);
    mappings(512 * 1024);
    expect("static", sizeof global_table, "global_table", global_table);
    expect("static", sizeof zeroed_table, "zeroed_table", zeroed_table);
    expect("static", sizeof constant_table, "constant_table", constant_table);
    expect("static", 12345, "table", library_table());
    expect_nothing("stack", (uintptr_t)&count);
}
