#include "base/heap.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

#include "base/private_jemalloc.h"
#include "base/system.h"

/* From here on, clearing one huge page is quicker than faulting in the small ones. */
#define MAPPED_SCRATCH_BYTES ((size_t)256 << 10)
#define HUGE_PAGE_BYTES ((size_t)2 << 20)

static struct {
    _Atomic int64_t bytes, peak_bytes;
} accounts[HEAP_ACCOUNTS];

bool heap_start(void)
{
    return private_jemalloc_start();
}

void heap_charge(enum heap_account account, int64_t bytes)
{
    int64_t now = atomic_fetch_add(&accounts[account].bytes, bytes) + bytes;
    int64_t peak = accounts[account].peak_bytes;
    while (now > peak && !atomic_compare_exchange_weak(&accounts[account].peak_bytes, &peak, now))
        continue;
}

struct heap_usage heap_usage(enum heap_account account)
{
    return (struct heap_usage){(uint64_t)accounts[account].bytes,
                               (uint64_t)accounts[account].peak_bytes};
}

static int64_t size_of(const void *memory)
{
    return (int64_t)private_sallocx(memory, 0);
}

static void *allocate(enum heap_account account, size_t bytes, int flags)
{
    private_jemalloc_enter();
    void *memory = private_mallocx(bytes ? bytes : 1, flags);
    if (memory)
        heap_charge(account, size_of(memory));
    return memory;
}

void *heap_allocate(enum heap_account account, size_t bytes)
{
    return allocate(account, bytes, PRIVATE_ZERO | PRIVATE_ALIGN_16);
}

void *heap_resize(enum heap_account account, void *memory, size_t bytes)
{
    if (!memory)
        return allocate(account, bytes, PRIVATE_ALIGN_16);
    private_jemalloc_enter();
    int64_t before = size_of(memory);
    void *moved = private_rallocx(memory, bytes ? bytes : 1, PRIVATE_ALIGN_16);
    if (moved)
        heap_charge(account, size_of(moved) - before);
    return moved;
}

void heap_free(enum heap_account account, void *memory)
{
    if (!memory)
        return;
    private_jemalloc_enter();
    heap_charge(account, -size_of(memory));
    private_dallocx(memory, 0);
}

char *heap_copy_text(enum heap_account account, const char *text)
{
    size_t bytes = strlen(text) + 1;
    char *copy = heap_allocate(account, bytes);
    return copy ? memcpy(copy, text, bytes) : NULL;
}

void *heap_reserve(enum heap_account account, void *items, size_t count, size_t *capacity,
                   size_t item_bytes)
{
    if (count < *capacity)
        return items;
    size_t larger = count + count / 2 + 16;
    void *moved = heap_resize(account, items, larger * item_bytes);
    if (moved)
        *capacity = larger;
    return moved;
}

static size_t whole_huge_pages(size_t bytes)
{
    return (bytes + HUGE_PAGE_BYTES - 1) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
}

void *heap_acquire_scratch(size_t bytes)
{
    if (bytes < MAPPED_SCRATCH_BYTES)
        return allocate(HEAP_SAMPLING, bytes, PRIVATE_ZERO | PRIVATE_ALIGN_64);

    /* Huge pages need an aligned start: map more, and give back both ends. */
    size_t length = whole_huge_pages(bytes);
    char *mapping = system_map(length + HUGE_PAGE_BYTES);
    if (!mapping)
        return NULL;
    size_t skipped = -(uintptr_t)mapping % HUGE_PAGE_BYTES;
    if (skipped)
        system_unmap(mapping, skipped);
    system_unmap(mapping + skipped + length, HUGE_PAGE_BYTES - skipped);
    system_call(SYS_madvise, mapping + skipped, length, MADV_HUGEPAGE);
    return mapping + skipped;
}

static int64_t count_resident_bytes(const char *pages, size_t length)
{
    enum { BATCH = 4096 };
    size_t resident = 0;
    for (size_t done = 0; done < length; done += BATCH * PAGE_BYTES) {
        unsigned char states[BATCH] = {0};
        size_t count = (length - done) / PAGE_BYTES < BATCH ? (length - done) / PAGE_BYTES : BATCH;
        system_call(SYS_mincore, pages + done, count * PAGE_BYTES, states);
        for (size_t page = 0; page < count; page++)
            resident += states[page] & 1;
    }
    return (int64_t)(resident * PAGE_BYTES);
}

void heap_release_scratch(void *memory, size_t bytes)
{
    if (!memory || bytes < MAPPED_SCRATCH_BYTES) {
        heap_free(HEAP_SAMPLING, memory);
        return;
    }
    int64_t touched = count_resident_bytes(memory, whole_huge_pages(bytes));
    heap_charge(HEAP_SAMPLING, touched);
    system_unmap(memory, whole_huge_pages(bytes));
    heap_charge(HEAP_SAMPLING, -touched);
}
