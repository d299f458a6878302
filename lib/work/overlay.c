#include "work/overlay.h"

#include <string.h>
#include <sys/mman.h>

#include "base/index.h"
#include "base/memory.h"
#include "base/system.h"

static struct line *lines, **slots; /* at most half of the slots are taken */
static size_t count, capacity;

/* Reading a device may change it, and the kernel refuses to populate one. Linux 5.14. */
static bool is_plain_memory(uintptr_t address)
{
    return !system_call(SYS_madvise, page_floor(address), PAGE_BYTES, MADV_POPULATE_READ);
}

bool overlay_start(size_t room)
{
    lines = system_map(room * sizeof *lines);
    slots = system_map(2 * room * sizeof(void *));
    capacity = room;
    return lines && slots;
}

void overlay_clear(void)
{
    while (count)
        slots[lines[--count].slot] = NULL;
}

static size_t slot_of(uintptr_t address)
{
    uintptr_t start = address - address % LINE_BYTES;
    size_t slot = index_home(start, (unsigned)__builtin_ctzl(2 * capacity));
    while (slots[slot] && slots[slot]->address != start)
        slot = (slot + 1) & (2 * capacity - 1);
    return slot;
}

struct line *overlay_find(uintptr_t address)
{
    return slots[slot_of(address)];
}

static struct line *fetch(uintptr_t address)
{
    size_t slot = slot_of(address);
    if (likely(slots[slot]) || count == capacity)
        return slots[slot];
    struct line *line = &lines[count];
    line->address = address - address % LINE_BYTES;
    bool is_known = count && page_floor(line[-1].address) == page_floor(address);
    if ((!is_known && !is_plain_memory(address)) ||
        memory_copy(line->bytes, line->address, LINE_BYTES) != LINE_BYTES)
        return NULL;
    line->slot = (uint32_t)slot;
    line->marked = 0;
    count++;
    return slots[slot] = line;
}

bool overlay_read(void *into, uintptr_t address, size_t bytes)
{
    for (size_t done = 0, part; done < bytes; done += part) {
        const struct line *line = fetch(address + done);
        if (!line)
            return false;
        part = overlay_part(address + done, bytes - done);
        memmove((uint8_t *)into + done, line->bytes + (address + done) % LINE_BYTES, part);
    }
    return true;
}

void overlay_write(uintptr_t address, const void *from, size_t bytes)
{
    for (size_t done = 0, part; done < bytes; done += part) {
        part = overlay_part(address + done, bytes - done);
        memmove(overlay_find(address + done)->bytes + (address + done) % LINE_BYTES,
                (const uint8_t *)from + done, part);
    }
}
