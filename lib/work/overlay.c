#include "work/overlay.h"

#include <string.h>
#include <sys/mman.h>

#include "base/index.h"
#include "base/memory.h"
#include "base/system.h"
#include "context/modules.h"

static struct line *lines, **slots; /* at most half of the slots are taken */
static size_t count, capacity;

/*
 * An absent page may have to come from a disk, or from the host itself by userfaultfd. Reading a
 * device may change it, and the kernel refuses to populate one (Linux 5.14).
 */
static bool is_plain_memory(uintptr_t address)
{
    uint8_t state = 0;
    return !system_call(SYS_mincore, page_floor(address), PAGE_BYTES, &state) && (state & 1) &&
           !system_call(SYS_madvise, page_floor(address), PAGE_BYTES, MADV_POPULATE_READ);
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

static bool has_line_in_page(uintptr_t page)
{
    for (uintptr_t address = page; address < page + PAGE_BYTES; address += LINE_BYTES)
        if (overlay_find(address))
            return true;
    return false;
}

static NOINLINE struct line *fetch(size_t slot, uintptr_t address, bool is_code)
{
    bool is_known = has_line_in_page(page_floor(address)) || (is_code && module_exists_at(address));
    if (count == capacity || !(is_known || is_plain_memory(address)))
        return NULL;
    struct line *line = &lines[count];
    line->address = address - address % LINE_BYTES;
    if (memory_copy(line->bytes, line->address, LINE_BYTES) != LINE_BYTES)
        return NULL;
    line->slot = (uint32_t)slot;
    line->marked = 0;
    count++;
    return slots[slot] = line;
}

ALWAYS_INLINE size_t read_lines(uint8_t *into, uintptr_t address, size_t bytes, bool is_code)
{
    for (size_t done = 0, part; done < bytes; done += part) {
        size_t slot = slot_of(address + done);
        const struct line *line = slots[slot] ? slots[slot] : fetch(slot, address + done, is_code);
        if (!line)
            return done;
        part = overlay_part(address + done, bytes - done);
        memmove(into + done, line->bytes + (address + done) % LINE_BYTES, part);
    }
    return bytes;
}

bool overlay_read(void *into, uintptr_t address, size_t bytes)
{
    return read_lines(into, address, bytes, false) == bytes;
}

size_t overlay_read_code(void *into, uintptr_t address, size_t bytes)
{
    return read_lines(into, address, bytes, true);
}

void overlay_write(uintptr_t address, const void *from, size_t bytes)
{
    for (size_t done = 0, part; done < bytes; done += part) {
        part = overlay_part(address + done, bytes - done);
        memmove(overlay_find(address + done)->bytes + (address + done) % LINE_BYTES,
                (const uint8_t *)from + done, part);
    }
}
