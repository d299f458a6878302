#include "examine/walk/mirror.h"

#include <string.h>

enum { SLOTS = 512 };

struct mirror {
    struct source source, *original;
    struct pool *pool;
    struct slot {
        uintptr_t number; /* of its page, plus 1 */
        char *bytes;
    } slots[SLOTS];
};

static const char *page_at(struct mirror *mirror, uintptr_t address)
{
    uintptr_t number = address / PAGE_BYTES;
    struct slot *slot = &mirror->slots[number % SLOTS];
    if (slot->number == number + 1)
        return slot->bytes;
    slot->bytes = slot->bytes ? slot->bytes : pool_allocate(mirror->pool, PAGE_BYTES, 1);
    bool is_read = mirror->original->read_table(mirror->original, slot->bytes, page_floor(address),
                                                PAGE_BYTES);
    slot->number = is_read ? number + 1 : 0;
    return is_read ? slot->bytes : NULL;
}

static bool read_table(struct source *source, void *into, uintptr_t address, size_t bytes)
{
    for (size_t done = 0, part; done < bytes; done += part) {
        const char *page = page_at((struct mirror *)source, address + done);
        size_t within = (address + done) % PAGE_BYTES;
        if (!page)
            return false;
        part = bytes - done < PAGE_BYTES - within ? bytes - done : PAGE_BYTES - within;
        memcpy((char *)into + done, page + within, part);
    }
    return true;
}

struct source *mirror_of(struct source *original, struct pool *pool)
{
    struct mirror *mirror = POOL_NEW(pool, struct mirror);
    mirror->source = (struct source){
        .read_table = read_table, .tables = original->tables, .heap = original->heap};
    mirror->original = original;
    mirror->pool = pool;
    return &mirror->source;
}
