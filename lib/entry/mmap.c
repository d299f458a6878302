/* mmap and its kin. Mappings that may hold the program's data are objects, unless they are
 * an allocator's. */
#include <stdarg.h>

#include "base/self.h"
#include "context/arenas.h"
#include "entry/hooks.h"
#include "objects/cells.h"
#include "objects/mappings.h"
#include "objects/shadow.h"
#include "scan/scan.h"
#include "state/session.h"
#include "state/settings.h"

static bool is_for_program(const struct machine_frame *caller)
{
    return !hook_is_called_by_us() && !session_is_stopped() &&
           !host_is_allocator_code(caller->ip) && !host_is_our_address(caller->ip);
}

static void note(struct block *mapping, const struct machine_frame *caller)
{
    enum ledger_account previous = ledger_begin_hook();
    mapping->context = context_capture_folded(caller, mapping->bytes);
    arenas_cut_context(mapping, caller);
    block_id id = mappings_note(mapping);
    if (id && settings.scan)
        scan_after_allocation(id, mapping);
    ledger_end_hook(previous);
}

struct release {
    uintptr_t start, end;
    bool resizing;
    bool found, cuts;   /* a mapping; one of which a part stays */
    struct block first; /* of the mappings that lose pages */
};

static void show_to_scan(block_id id, const struct block *mapping, void *argument)
{
    struct release *release = argument;
    if (!release->found)
        release->first = *mapping;
    release->found = true;
    if (settings.scan)
        scan_before_release(id, mapping, release->resizing);
    if (mapping->start >= release->start && mapping->start + mapping->bytes <= release->end)
        cells_remove(id, mapping);
    else
        release->cuts = true;
}

/* Comes before the system call, as the pages may be another thread's the moment after. */
static struct release release_pages(void *address, size_t bytes, bool resizing)
{
    uintptr_t start = (uintptr_t)address, end = start + bytes;
    struct release release = {start, page_ceiling(end), .resizing = resizing};
    if (!mappings_were_noted() || start % PAGE_BYTES || end <= start)
        return release;
    cells_each_mapping(start, end, show_to_scan, &release);
    if (release.cuts)
        mappings_forget(start, end);
    return release;
}

EXPORT void *mmap(void *address, size_t bytes, int protection, int flags, int file, off_t offset)
{
    struct machine_frame caller = CALLER_FRAME();
    bool for_program = is_for_program(&caller);
    void *pages = host.mmap(address, bytes, protection, flags, file, offset);
    if (pages != MAP_FAILED && !for_program && !host.earlier_malloc && protection != PROT_NONE &&
        host_is_allocator_code(caller.ip) && !session_is_stopped())
        shadow_mark_pools((uintptr_t)pages, bytes, POOL_MAPPED);
    if (pages == MAP_FAILED || !for_program)
        return pages;
    if (flags & MAP_FIXED)
        mappings_forget_if_any((uintptr_t)pages, (uintptr_t)pages + bytes);
    if (flags & (MAP_ANONYMOUS | MAP_SHARED) || protection & PROT_WRITE)
        note(&(struct block){.start = (uintptr_t)pages,
                             .bytes = bytes,
                             .origin = BLOCK_ZEROED,
                             .shared = flags & MAP_SHARED || !(flags & MAP_ANONYMOUS),
                             .stack = flags & (MAP_STACK | MAP_GROWSDOWN)},
             &caller);
    return pages;
}

EXPORT __typeof__(mmap64) mmap64 __attribute__((alias("mmap")));

EXPORT int munmap(void *address, size_t bytes)
{
    if (is_for_program(&CALLER_FRAME()))
        release_pages(address, bytes, false);
    return host.munmap(address, bytes);
}

/* Notes again the part of a mapping that a failed mremap has left where it was. */
static void restore(struct block mapping, uintptr_t start, uintptr_t end)
{
    uintptr_t mapping_end = mapping.start + mapping.bytes;
    start = start > mapping.start ? start : mapping.start;
    end = end < mapping_end ? end : mapping_end;
    mapping.serial = end - start == mapping.bytes ? mapping.serial : 0;
    mapping.start = start;
    mapping.bytes = end - start;
    mappings_note(&mapping);
}

EXPORT void *mremap(void *old, size_t old_bytes, size_t bytes, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    void *target = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(rest, void *) : NULL;
    va_end(rest);

    struct machine_frame caller = CALLER_FRAME();
    if (!is_for_program(&caller))
        return host.mremap(old, old_bytes, bytes, flags, target);
    struct release release = release_pages(old, old_bytes, true);
    void *pages = host.mremap(old, old_bytes, bytes, flags, target);
    if (release.found && (pages == MAP_FAILED || flags & MREMAP_DONTUNMAP))
        restore(release.first, (uintptr_t)old, page_ceiling((uintptr_t)old + old_bytes));
    if (pages == MAP_FAILED)
        return pages;
    if (flags & MREMAP_FIXED)
        mappings_forget_if_any((uintptr_t)pages, (uintptr_t)pages + bytes);
    if (release.found)
        note(&(struct block){.start = (uintptr_t)pages,
                             .bytes = bytes,
                             .origin = BLOCK_RESIZED,
                             .shared = release.first.shared,
                             .stack = release.first.stack},
             &caller);
    return pages;
}

EXPORT int madvise(void *address, size_t bytes, int advice)
{
    hook_needs_host();
    self_note_advice(advice);
    return host.madvise(address, bytes, advice);
}

EXPORT int posix_madvise(void *address, size_t bytes, int advice)
{
    hook_needs_host();
    self_note_advice(advice);
    return host.posix_madvise(address, bytes, advice);
}
