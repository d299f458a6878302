/* Walks bytes as the main heap, as another arena's and as a mapping. Blocks must not overlap. */
#include <stdlib.h>
#include <string.h>

#include "base/compiler.h"
#include "snapshot/arenas.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { MAPPING_BYTES = 64 << 10, ALIGNMENT = 64 << 20 };

static const uint8_t *bytes;
static size_t byte_count;
static uintptr_t last_end;

static long read_part(struct source *source, void *into, size_t length, const struct iovec *part,
                      size_t count)
{
    (void)source, (void)count;
    size_t at = (uintptr_t)part->iov_base % ALIGNMENT;
    memset(into, 0, length);
    if (at < byte_count)
        memcpy(into, bytes + at, byte_count - at < length ? byte_count - at : length);
    return (long)length;
}

static void read_states(struct source *source, uintptr_t first_page,
                        uint8_t states[SOURCE_WINDOW_PAGES])
{
    (void)source;
    for (size_t i = 0; i < SOURCE_WINDOW_PAGES; i++)
        states[i] =
            (first_page + i) * PAGE_BYTES % ALIGNMENT < MAPPING_BYTES ? PAGE_OWN : PAGE_ABSENT;
}

static void check_block(struct arena_visitor *visitor, struct arena_block block)
{
    (void)visitor;
    if (block.start < last_end || block.start % 16 ||
        block.start % ALIGNMENT + block.usable_bytes > MAPPING_BYTES)
        abort();
    last_end = block.start + block.usable_bytes;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    bytes = data, byte_count = size, last_end = 0;
    struct subject subject = {.memory =
                                  &(struct source){.read = read_part, .read_states = read_states},
                              .smaps = "550000000000-550000010000 rw-p 0 0:0 0 [heap]\nRss: 64 kB\n"
                                       "7f0000000000-7f0000010000 rw-p 0 0:0 0 \nRss: 64 kB\n"};
    subject_begin(&subject);
    arenas_walk(&subject, &(struct arena_visitor){check_block, NULL});
    pool_release(&subject.pool);
    return 0;
}
