#include "base/loaded.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <sys/auxv.h>

#include "base/memory.h"

enum { MAX_PERMANENT = 512, MAX_LINKS = 65536, SEGMENTS_AT_ONCE = 12, HINT_BITS = 8 };
enum { MAX_WALKS = 8 };

/* struct dl_find_object, which older headers lack. */
struct answer {
    uint64_t flags;
    struct loaded loaded;
    uint64_t reserved[7];
};

/* Weak, so that a library built on glibc 2.34 uses it on any later one. */
int find_object(uintptr_t address, struct answer *answer) __asm__("_dl_find_object")
    __attribute__((weak));

static struct loaded permanent[MAX_PERMANENT];
static size_t permanent_count;

/* By address: the link that was last found near it. Only a guess. */
static _Atomic uintptr_t hints[1 << HINT_BITS];

/* False if the segment shows that these are not the link's headers. */
static bool add_segment(struct loaded *loaded, const struct link_map *link,
                        const Elf64_Phdr *segment)
{
    uintptr_t start = link->l_addr + segment->p_vaddr, end = start + segment->p_memsz;
    if (segment->p_type == PT_LOAD && !loaded->end)
        loaded->start = page_floor(start);
    if (segment->p_type == PT_LOAD)
        loaded->end = end;
    if (segment->p_type == PT_GNU_EH_FRAME)
        loaded->eh_frame_header = start;
    return segment->p_type != PT_DYNAMIC || start == (uintptr_t)link->l_ld;
}

/* Without system calls, which an inherited filter may forbid, or any that a sanitizer hooks. */
void loaded_note_permanent(void)
{
    if (find_object)
        return;
    for (const struct link_map *link = _r_debug.r_map; link && permanent_count < MAX_PERMANENT;
         link = link->l_next) {
        Dl_info place;
        void *unused;
        if (!dladdr1(link->l_ld, &place, &unused, RTLD_DL_LINKMAP))
            continue;
        const Elf64_Ehdr *header = place.dli_fbase;
        const Elf64_Phdr *segments = (const void *)((uintptr_t)header + header->e_phoff);
        size_t count = header->e_phnum;
        if (!link->l_prev) {
            segments = (const void *)getauxval(AT_PHDR);
            count = getauxval(AT_PHNUM);
        }
        struct loaded *loaded = &permanent[permanent_count++];
        loaded->link_map = link;
        for (size_t i = 0; i < count; i++)
            add_segment(loaded, link, &segments[i]);
    }
}

/*
 * The link may be freed and its library unmapped at any moment, so both are read by the kernel.
 * A library's first segment holds its headers, and starts at 0 unless it was prelinked.
 */
static bool find_in_link(uintptr_t at, uintptr_t address, struct loaded *found, bool *is_torn)
{
    struct link_map link, previous;
    Elf64_Ehdr header;
    if (!at || !memory_read(&link, at, sizeof link))
        return false;
    if (link.l_prev && (!memory_read(&previous, (uintptr_t)link.l_prev, sizeof previous) ||
                        (uintptr_t)previous.l_next != at)) {
        *is_torn = true;
        return false;
    }
    if (!memory_read(&header, link.l_addr, sizeof header) || header.e_ident[EI_MAG0] != ELFMAG0 ||
        header.e_phentsize != sizeof(Elf64_Phdr))
        return false;

    *found = (struct loaded){.link_map = (const struct link_map *)at};
    for (size_t i = 0; i < header.e_phnum; i += SEGMENTS_AT_ONCE) {
        Elf64_Phdr segments[SEGMENTS_AT_ONCE];
        size_t left = header.e_phnum - i, count = left < SEGMENTS_AT_ONCE ? left : SEGMENTS_AT_ONCE;
        if (!memory_read(segments, link.l_addr + header.e_phoff + i * sizeof *segments,
                         count * sizeof *segments))
            return false;
        for (size_t j = 0; j < count; j++)
            if (!add_segment(found, &link, &segments[j]))
                return false;
    }
    return loaded_holds(found, address);
}

/* The link of the later library that starts nearest below the address, or 0. */
static uintptr_t nearest_link(uintptr_t address, bool *is_torn)
{
    const struct link_map *last = permanent_count ? permanent[permanent_count - 1].link_map : NULL;
    uintptr_t before = (uintptr_t)last, at = (uintptr_t)(last ? last->l_next : _r_debug.r_map);
    uintptr_t nearest = 0, nearest_start = 0;
    struct link_map link;
    for (int count = 0; at && count < MAX_LINKS && memory_read(&link, at, sizeof link);
         count++, before = at, at = (uintptr_t)link.l_next) {
        *is_torn |= (uintptr_t)link.l_prev != before;
        if (link.l_addr <= address && link.l_addr > nearest_start) {
            nearest = at;
            nearest_start = link.l_addr;
        }
    }
    *is_torn |= at != 0;
    return nearest;
}

static NOINLINE bool find_in_list(uintptr_t address, struct loaded *found)
{
    for (size_t i = 0; i < permanent_count; i++) {
        if (loaded_holds(&permanent[i], address)) {
            *found = permanent[i];
            return true;
        }
    }
    _Atomic uintptr_t *hint = &hints[page_floor(address) * GOLDEN_FACTOR >> (64 - HINT_BITS)];
    struct loaded later;
    bool is_torn = true, is_found = find_in_link(*hint, address, &later, &is_torn);
    /* A link that is freed under the walk leads it astray, past libraries that stay. */
    for (int walk = 0; !is_found && is_torn && walk < MAX_WALKS; walk++) {
        is_torn = false;
        is_found = find_in_link(nearest_link(address, &is_torn), address, &later, &is_torn);
    }
    if (!is_found)
        return false;
    atomic_store_explicit(hint, (uintptr_t)later.link_map, memory_order_relaxed);
    *found = later;
    return true;
}

bool loaded_find(uintptr_t address, struct loaded *found)
{
    if (unlikely(!find_object))
        return find_in_list(address, found);
    struct answer answer;
    if (find_object(address, &answer) != 0)
        return false;
    *found = answer.loaded;
    return true;
}
