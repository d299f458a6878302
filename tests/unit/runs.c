/* PAGEMAP_SCAN against smaps and pagemap, and plain copies against the kernel's, on real pages. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/heap.h"
#include "base/self.h"
#include "measure/plain_copy.h"
#include "unit/tap.h"

enum { PAGES = 4096, BYTES = PAGES * PAGE_BYTES };

static struct source quick_source, slow_source;
static struct pages quick, slow;
static uint64_t seed = 1;

static void open_both(void)
{
    self_open(&quick_source);
    self_open(&slow_source);
    slow_source.scanner = NULL;
    pages_open(&quick, &quick_source);
    pages_open(&slow, &slow_source);
    pages_read_regions(&quick);
    pages_read_regions(&slow);
}

static void close_both(void)
{
    pages_close(&quick);
    pages_close(&slow);
    self_close(&quick_source);
    self_close(&slow_source);
}

/* A region of its own, between two pages that cannot be read. */
static char *map(int flags, int file)
{
    char *room = mmap(NULL, BYTES + 2 * PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *pages =
        mmap(room + PAGE_BYTES, BYTES, PROT_READ | PROT_WRITE, flags | MAP_FIXED, file, 0);
    madvise(pages, BYTES, MADV_NOHUGEPAGE);
    return pages;
}

/* Stretches are written, read or left alone. */
static char *use_at_random(volatile char *pages)
{
    for (size_t page = 0, way = 0; page < PAGES; page++) {
        way = next_random(&seed) % 3 ? way : next_random(&seed) % 3;
        if (way == 1)
            pages[page * PAGE_BYTES] = 1;
        else if (way == 2)
            (void)pages[page * PAGE_BYTES];
    }
    return (char *)pages;
}

static enum page_state state_at(struct pages *pages, uintptr_t page)
{
    return pages_run(pages, page, &(uintptr_t){page + PAGE_BYTES});
}

static bool agree_on(const char *pages)
{
    uintptr_t start = (uintptr_t)pages;
    const struct region *a = regions_from(&quick.regions, start),
                        *b = regions_from(&slow.regions, start);
    bool agree = a->start == start && a->kind == b->kind && a->rss_bytes == b->rss_bytes;
    for (uintptr_t page = start; page < start + BYTES; page += PAGE_BYTES)
        agree &= state_at(&quick, page) == state_at(&slow, page);
    return agree;
}

static void test_states(void)
{
    int file = fileno(tmpfile());
    ok(!ftruncate(file, BYTES), "there is a file");
    char *anonymous = use_at_random(map(MAP_PRIVATE | MAP_ANONYMOUS, -1));
    char *shared = use_at_random(map(MAP_SHARED | MAP_ANONYMOUS, -1));
    char *private_file = use_at_random(map(MAP_PRIVATE, file));
    open_both();
    bool can_scan = quick_source.scanner &&
                    quick_source.scanner->scan((uintptr_t)shared, (uintptr_t)shared + PAGE_BYTES,
                                               true, (struct page_run[SCANNER_MOST_RUNS]){0}) >= 0;
    ok(!can_scan || quick.runs.count > SCANNER_MOST_RUNS, "a kernel that can scan is asked to%s",
       can_scan ? "" : " # SKIP it cannot");
    ok(agree_on(anonymous), "both ways agree on anonymous pages");
    ok(agree_on(shared), "on shared memory");
    ok(agree_on(private_file), "and on a file that is partly written");
    close_both();

    char *shared_file = use_at_random(map(MAP_SHARED, file));
    open_both();
    ok(!quick.runs.count && agree_on(shared_file), "what may be a device is left to smaps");
    close_both();
    munmap(shared_file, BYTES);
}

static long read_page(char *page)
{
    char copy[PAGE_BYTES];
    long copied =
        plain_copy_or_read(&quick, true, copy, sizeof copy, &(struct iovec){page, sizeof copy}, 1);
    return copied > 0 && copy[PAGE_BYTES - 1] != 7 ? -1 : copied;
}

static void test_copies(void)
{
    char *pages = memset(map(MAP_PRIVATE | MAP_ANONYMOUS, -1), 7, BYTES);
    int key = pkey_alloc(0, PKEY_DISABLE_ACCESS);
    mprotect(pages + PAGE_BYTES, PAGE_BYTES, PROT_NONE);
    pkey_mprotect(pages + 2 * PAGE_BYTES, PAGE_BYTES, key < 0 ? PROT_NONE : PROT_READ, key);
    open_both();
    ok(read_page(pages + 3 * PAGE_BYTES) == PAGE_BYTES && quick.tested, "a page is copied plainly");
    munmap(pages + 4 * PAGE_BYTES, PAGE_BYTES);
    ok(!read_page(pages + 4 * PAGE_BYTES), "but none that has gone since it was listed");
    ok(!read_page(pages + PAGE_BYTES), "that is protected");
    ok(!read_page(pages + 2 * PAGE_BYTES), "or whose key is");
    close_both();
}

static void test_advice(void)
{
    char *pages = map(MAP_PRIVATE | MAP_ANONYMOUS, -1);
    self_note_advice(MADV_RANDOM);
    madvise(pages, BYTES, MADV_RANDOM);
    open_both();
    ok(regions_from(&quick.regions, (uintptr_t)pages)->advised, "the host's advice is seen");
    close_both();
}

int main(void)
{
    if (!heap_start())
        return 1;
    test_states();
    test_copies();
    test_advice();
    return done_testing();
}
