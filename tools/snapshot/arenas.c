/*
 * A chunk is a word that only a free predecessor uses, a size with three flags, and the block.
 *
 *   the main arena   starts a mapping, and ends in the free "top" chunk
 *   other arenas     heaps aligned to 64 MiB, each with a header that gives its length
 *   large blocks     pages of their own
 *
 * A chunk is free if its successor says so. Those in tcache and the fast bins seem to be in use,
 * but start with a link that is masked by its own address, as from glibc 2.32 on.
 */
#include "snapshot/arenas.h"

#include <string.h>

#include "measure/pages.h"

enum {
    PREVIOUS_IN_USE = 1,
    IS_MMAPPED = 2,

    FLAGS = 7,
    HEADER_BYTES = 16,
    LEAST_CHUNK_BYTES = 32,
    LARGEST_CACHED_BYTES = 1056,
    HEAP_ALIGNMENT = 64 << 20,
    PROOF_CHUNKS = 6,         /* so many sound ones in a row are no accident */
    SEARCHED_BYTES = 1 << 20, /* for the next sound one */
    MOST_SEARCHES = 4096,
    MOST_RIVALS = 256,
    WINDOW_BYTES = 64 << 10,
};

struct header {
    uint64_t previous, size, first_word;
};

struct walk {
    struct subject *subject;
    struct arena_visitor *visitor;
    size_t searches;
    uintptr_t window_start;
    size_t window_bytes;
    char window[WINDOW_BYTES];
};

/* All zeros where it cannot be read. Reads on only if the chunks before were `close` together. */
static struct header header_at(struct walk *walk, uintptr_t chunk, bool close)
{
    struct header header = {0};
    if (chunk < walk->window_start ||
        chunk + sizeof header > walk->window_start + walk->window_bytes) {
        long bytes = source_copy(&walk->subject->source, walk->window, chunk,
                                 close ? sizeof walk->window : sizeof header);
        walk->window_start = chunk;
        walk->window_bytes = bytes > 0 ? (size_t)bytes : 0;
    }
    size_t held = walk->window_start + walk->window_bytes - chunk;
    memcpy(&header, walk->window + (chunk - walk->window_start),
           held < sizeof header ? held : sizeof header);
    return header;
}

static uint64_t bytes_of(struct header header)
{
    return header.size & ~(uint64_t)FLAGS;
}

static bool is_sound(struct header header, uintptr_t chunk, uintptr_t end)
{
    return bytes_of(header) >= LEAST_CHUNK_BYTES && !(header.size & (8 | IS_MMAPPED)) &&
           bytes_of(header) <= end - chunk;
}

/* Whether a run of sound chunks starts here, each of which agrees with its predecessor. */
static bool starts_chunks(struct walk *walk, uintptr_t chunk, uintptr_t end)
{
    for (uint64_t count = 0, before = 0; count < PROOF_CHUNKS; count++) {
        struct header header = header_at(walk, chunk, !count);
        if (!is_sound(header, chunk, end) ||
            (count && !(header.size & PREVIOUS_IN_USE) && header.previous != before))
            return false;
        chunk += before = bytes_of(header);
        if (count && chunk % PAGE_BYTES == 0 &&
            (chunk == end || !header_at(walk, chunk, false).size))
            break;
    }
    return true;
}

/* A chunk that was being split or merged, or memory that the program took by sbrk. 0 for none. */
static uintptr_t find_chunks(struct walk *walk, uintptr_t from, uintptr_t end, size_t bytes)
{
    for (uintptr_t at = from; at < end && at - from < bytes && walk->searches < MOST_SEARCHES;
         at += HEADER_BYTES)
        if (is_sound(header_at(walk, at, true), at, end) && starts_chunks(walk, at, end))
            return at;
    return 0;
}

static bool leads_to(struct walk *walk, uintptr_t chunk, uintptr_t end)
{
    for (struct header header; chunk < end; chunk += bytes_of(header))
        if (!is_sound(header = header_at(walk, chunk, true), chunk, end))
            return false;
    return true;
}

/*
 * Any number may pass for a size, and lead to a true chunk by chance; a pointer does where the
 * program lies low. It gives way to chunks that start within its reach and get to the same place.
 */
static uintptr_t innermost(struct walk *walk, uintptr_t chunk, uintptr_t end)
{
    uintptr_t next = chunk + bytes_of(header_at(walk, chunk, true));
    for (uintptr_t at = chunk, tries = 0; at && tries < MOST_RIVALS; tries++) {
        size_t rest = next - at - HEADER_BYTES;
        at = find_chunks(walk, at + HEADER_BYTES, end,
                         rest < SEARCHED_BYTES ? rest : SEARCHED_BYTES);
        if (at && leads_to(walk, at, next))
            next = (chunk = at) + bytes_of(header_at(walk, at, true));
    }
    return chunk;
}

/* Whether its first word, as it stands, leads through blocks of its own size. */
static bool starts_plain_list(struct walk *walk, struct header header)
{
    for (int step = 0; step < PROOF_CHUNKS; step++) {
        struct header next;
        if (header.first_word % HEADER_BYTES ||
            !subject_mapping_at(walk->subject, header.first_word) ||
            source_copy(&walk->subject->source, &next, header.first_word - HEADER_BYTES,
                        sizeof next) != sizeof next ||
            bytes_of(next) != bytes_of(header))
            return false;
        header = next;
    }
    return true;
}

/*
 * A plain pointer, unmasked, leads far out of the heap, unless that lies low. There the whole list
 * has to bear it out, and at some addresses even a list of the program's own does.
 */
static bool is_cached(struct walk *walk, uintptr_t chunk, struct header header)
{
    struct header first = header;
    for (int step = 0; step < PROOF_CHUNKS && bytes_of(header) <= LARGEST_CACHED_BYTES; step++) {
        uintptr_t link = header.first_word ^ (chunk + HEADER_BYTES) >> 12;
        const struct subject_mapping *mapping =
            link % HEADER_BYTES ? NULL : subject_mapping_at(walk->subject, link);
        if (!link || (mapping && mapping->is_data && (link ^ header.first_word) >> 32))
            return true;
        struct header next[2] = {0};
        if (!mapping || source_copy(&walk->subject->source, next, link - HEADER_BYTES,
                                    sizeof next) != sizeof next)
            return false;
        /* tcache links blocks, and the fast bins chunks. */
        bool links_blocks = bytes_of(next[0]) == bytes_of(header);
        chunk = links_blocks ? link - HEADER_BYTES : link;
        memmove(&next[0], (char *)next + (links_blocks ? 0 : HEADER_BYTES), sizeof next[0]);
        if (bytes_of(next[0]) != bytes_of(header))
            return false;
        header = next[0];
    }
    return bytes_of(header) <= LARGEST_CACHED_BYTES && !starts_plain_list(walk, first);
}

/* Returns where the chunks end. */
static uintptr_t walk_chunks(struct walk *walk, uintptr_t chunk, uintptr_t end)
{
    for (struct header header = header_at(walk, chunk, true); chunk < end;) {
        uintptr_t next = chunk + bytes_of(header);
        if (!is_sound(header, chunk, end)) {
            uintptr_t found = find_chunks(walk, chunk + HEADER_BYTES, end, SEARCHED_BYTES);
            walk->searches++;
            if (!found)
                return chunk;
            /* A true block may still hold the headers of the chunks that it was merged from. */
            if (subject_mapping_at(walk->subject, header_at(walk, found, true).size))
                found = innermost(walk, found, end);
            header = header_at(walk, chunk = found, true);
            continue;
        }
        struct header after =
            next < end ? header_at(walk, next, bytes_of(header) < PAGE_BYTES) : (struct header){0};
        if (after.size & PREVIOUS_IN_USE && !(after.size & IS_MMAPPED) &&
            !is_cached(walk, chunk, header))
            walk->visitor->block(
                walk->visitor,
                (struct arena_block){chunk + HEADER_BYTES, bytes_of(header) - 8,
                                     .fills_last_word =
                                         after.previous && after.previous != bytes_of(header)});
        chunk = next;
        header = after;
    }
    return end;
}

/* Each of these returns where what starts at the page ends, or 0 if no such thing does. */

static uintptr_t try_main_heap(struct walk *walk, uintptr_t page, uintptr_t end, bool is_named)
{
    struct header header = header_at(walk, page, false);
    uintptr_t first = is_named ? find_chunks(walk, page, end, SEARCHED_BYTES)
                      : !header.previous && (header.size & FLAGS) == PREVIOUS_IN_USE &&
                              starts_chunks(walk, page, end)
                          ? page
                          : 0;
    if (!first)
        return 0;
    /* A static program keeps its thread-local variables before the first chunk. */
    first = first == page ? first : innermost(walk, first, end);
    uintptr_t reached = page_ceiling(walk_chunks(walk, first, end));
    if (walk->visitor->heap)
        walk->visitor->heap(walk->visitor, page_floor(first), reached);
    return reached;
}

static uintptr_t try_other_heap(struct walk *walk, uintptr_t page, uintptr_t end)
{
    struct {
        uintptr_t arena, previous;
        uint64_t bytes, writable_bytes;
    } heap;
    if (page % HEAP_ALIGNMENT ||
        source_copy(&walk->subject->source, &heap, page, sizeof heap) != sizeof heap ||
        heap.arena % HEAP_ALIGNMENT > 256 || !subject_mapping_at(walk->subject, heap.arena) ||
        heap.previous % HEAP_ALIGNMENT || !heap.bytes || heap.bytes % PAGE_BYTES ||
        heap.bytes > heap.writable_bytes || heap.writable_bytes > HEAP_ALIGNMENT)
        return 0;
    /* It may have grown since the mappings were listed. The arena itself lies in its first heap. */
    uintptr_t used_end = page + heap.bytes < end ? page + heap.bytes : end;
    uintptr_t first =
        find_chunks(walk, page + sizeof heap + (heap.arena - page < PAGE_BYTES ? 2048 : 0),
                    used_end, PAGE_BYTES);
    if (first)
        walk_chunks(walk, first, used_end);
    end = page + heap.writable_bytes < end ? page + heap.writable_bytes : end;
    if (walk->visitor->heap)
        walk->visitor->heap(walk->visitor, page, end);
    return end;
}

static uintptr_t try_mapped_chunk(struct walk *walk, uintptr_t page, uintptr_t end)
{
    struct header header = header_at(walk, page, false);
    uint64_t bytes = bytes_of(header), lead = 0;
    if (header.previous || (header.size & FLAGS) != IS_MMAPPED || !bytes || bytes % PAGE_BYTES ||
        bytes > end - page)
        return 0;
    /* memalign moves the header up, and leaves the old one. */
    for (uint64_t alignment = 32; alignment < bytes && !lead; alignment *= 2) {
        uint64_t offset =
            (page + HEADER_BYTES + LEAST_CHUNK_BYTES + alignment - 1) / alignment * alignment -
            HEADER_BYTES - page;
        header = header_at(walk, page + offset, false);
        lead = offset < bytes && header.previous == offset &&
                       header.size == ((bytes - offset) | IS_MMAPPED)
                   ? offset
                   : 0;
    }
    walk->visitor->block(walk->visitor,
                         (struct arena_block){page + lead + HEADER_BYTES,
                                              bytes - lead - HEADER_BYTES, .mapped = true});
    return page + bytes;
}

static void walk_stretch(struct walk *walk, const struct subject_mapping *first, uintptr_t end)
{
    for (uintptr_t page = first->start; page < end;) {
        const struct subject_mapping *mapping = subject_mapping_at(walk->subject, page);
        uintptr_t reached = 0;
        if (!page_is_present(subject_page(walk->subject, page)))
            reached = subject_next_present(walk->subject, page, mapping);
        if (!reached)
            reached = try_other_heap(walk, page, end);
        if (!reached)
            reached = try_mapped_chunk(walk, page, end);
        if (!reached && page == mapping->start)
            reached = try_main_heap(walk, page, end, !strcmp(mapping->path, "[heap]"));
        page = reached > page ? reached : page + PAGE_BYTES;
    }
}

void arenas_walk(struct subject *subject, struct arena_visitor *visitor)
{
    static struct walk walk;
    walk = (struct walk){.subject = subject, .visitor = visitor};
    const struct subject_mapping *mappings = subject->mappings.items;
    /* Advice on part of a heap or a block splits its mapping. */
    for (size_t first = 0, end = 1; first < subject->mappings.count; first = end++) {
        while (mappings[first].is_data && end < subject->mappings.count && mappings[end].is_data &&
               mappings[end].start == mappings[end - 1].end)
            end++;
        if (mappings[first].is_data)
            walk_stretch(&walk, &mappings[first], mappings[end - 1].end);
    }
}
