/* Finds free addresses by trying them, which needs no /proc. */
#include "probes/arena.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include "base/heap.h"
#include "base/system.h"

enum { CELL_BYTES = 64, LOWEST_ADDRESS = 64 * 1024, NEAREST_BITS = 16, FARTHEST_BITS = 30 };

/* Linux allows a process 65,530 mappings, and nearly all must be left to the host. */
enum { MAX_PAGES = 8192, PAGES_REVISITED = 48 };

static size_t mapped_pages;

#define GIB ((uintptr_t)1 << 30)

extern void *__libc_stack_end;

static struct stretch stack_reserve(void)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    system_call(SYS_prlimit64, 0, RLIMIT_STACK, NULL, &limit);
    uintptr_t bytes = limit.rlim_cur < 64 * GIB ? limit.rlim_cur : 64 * GIB;
    /* The kernel itself leaves the stack 128 MiB, in case its limit is raised. */
    return (struct stretch){(uintptr_t)__libc_stack_end - bytes - GIB / 8, UINTPTR_MAX};
}

static bool is_reserved(uintptr_t page)
{
    static struct stretch heap, stack;
    if (!stack.end) {
        uintptr_t end = (uintptr_t)system_call(SYS_brk, 0);
        heap = (struct stretch){page_floor(end) - PAGE_BYTES, end + 64 * GIB};
        stack = stack_reserve();
    }
    return page < LOWEST_ADDRESS || page >= stack.start || (page >= heap.start && page < heap.end);
}

static uintptr_t take_from(struct arena_page *page, const struct reach *reach, size_t bytes)
{
    for (uintptr_t from = page->start; from < page->start + PAGE_BYTES;) {
        uintptr_t address = reach_next(reach, from);
        if (!address || address + bytes > page->start + PAGE_BYTES)
            break;
        size_t first = (address - page->start) / CELL_BYTES;
        size_t last = (address + bytes - 1 - page->start) / CELL_BYTES;
        uint64_t cells = (UINT64_MAX >> (63 - last)) & (UINT64_MAX << first);
        uint64_t clashes = cells & page->taken;
        if (!clashes) {
            page->taken |= cells;
            return address;
        }
        from = page->start + (size_t)(64 - __builtin_clzll(clashes)) * CELL_BYTES;
    }
    return 0;
}

static bool map_exactly(uintptr_t start)
{
    long mapped = system_call(SYS_mmap, start, PAGE_BYTES, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    /* Before Linux 4.17 the address is only a hint. */
    if (mapped > 0 && (uintptr_t)mapped != start)
        system_unmap((void *)mapped, PAGE_BYTES);
    return (uintptr_t)mapped == start;
}

/* Tries the first address from `from` on, unless that is on the page that was tried last. */
static uintptr_t take_new(struct arena *arena, const struct reach *reach, size_t bytes,
                          uintptr_t from, uintptr_t *tried)
{
    uintptr_t address = reach_next(reach, (intptr_t)from < LOWEST_ADDRESS ? LOWEST_ADDRESS : from);
    if (address && address % PAGE_BYTES + bytes > PAGE_BYTES)
        address = reach_next(reach, page_ceiling(address));
    struct arena_page page = {page_floor(address), 0};
    if (page.start == *tried || is_reserved(page.start))
        return 0;
    *tried = page.start;
    address = take_from(&page, reach, bytes);
    if (!address || !map_exactly(page.start))
        return 0;
    heap_charge(HEAP_PROBES, PAGE_BYTES);
    arena->pages[arena->count++] = page;
    mapped_pages++;
    return address;
}

/* Next to the last page if that is free, so that mappings merge; else ever farther away. */
static uintptr_t grow(struct arena *arena, const struct reach *reach, size_t bytes)
{
    uintptr_t tried = 0, address = 0;
    if (arena->count)
        address = take_new(arena, reach, bytes, arena->pages[arena->count - 1].start + PAGE_BYTES,
                           &tried);
    uint64_t random = reach->origin;
    for (int direction = -1; direction <= 1; direction += 2) {
        for (unsigned bits = NEAREST_BITS; !address && bits <= FARTHEST_BITS; bits++) {
            random = random * 0x5851f42d4c957f2d + 1;
            intptr_t distance = (intptr_t)((uint64_t)1 << bits | random >> (64 - bits));
            address =
                take_new(arena, reach, bytes,
                         page_floor(reach->origin + (uintptr_t)(direction * distance)), &tried);
        }
    }
    /* A displacement whose top byte is given may lie beyond all of those. */
    return address ? address : take_new(arena, reach, bytes, 0, &tried);
}

uintptr_t arena_take(struct arena *arena, const struct reach *reach, size_t bytes)
{
    for (size_t i = arena->count; i && i + PAGES_REVISITED > arena->count; i--) {
        uintptr_t address = take_from(&arena->pages[i - 1], reach, bytes);
        if (address)
            return address;
    }
    if (mapped_pages >= (reach_scatters(reach) ? MAX_PAGES / 2 : MAX_PAGES))
        return 0;
    struct arena_page *pages =
        heap_reserve(HEAP_PROBES, arena->pages, arena->count, &arena->capacity, sizeof *pages);
    if (!pages)
        return 0;
    arena->pages = pages;
    return grow(arena, reach, bytes);
}

int arena_seal(const struct arena *arena)
{
    long error = 0;
    for (size_t i = 0; i < arena->count && !error; i++)
        error = system_call(SYS_mprotect, arena->pages[i].start, PAGE_BYTES, PROT_READ | PROT_EXEC);
    return (int)error;
}

void arena_release(struct arena *arena)
{
    for (size_t i = 0; i < arena->count; i++)
        system_unmap((void *)arena->pages[i].start, PAGE_BYTES);
    heap_charge(HEAP_PROBES, -(int64_t)(arena->count * PAGE_BYTES));
    mapped_pages -= arena->count;
    heap_free(HEAP_PROBES, arena->pages);
    *arena = (struct arena){0};
}
