/*
 * Callers that pass over our exports. A plug-in that is opened with RTLD_DEEPBIND is bound to the
 * allocator's own functions, and dlsym hands those out too. If it freed a block unseen, whatever
 * came to lie there next would be blamed on that block's site.
 *
 * So the allocator's symbols are made indirect. Where the loader binds a reference to the very
 * function that a hook forwards to, it gets the hook. Other ways to release memory lead to a
 * function that forgets the block and then does what was asked. No caller changes its allocator.
 */
#include "entry/deepbind.h"

#include <gnu/libc-version.h>
#include <link.h>

#include "base/imports.h"
#include "context/modules.h"
#include "entry/hooks.h"
#include "objects/mappings.h"

/* clang-format off */
#define DIVERTED(X) \
    X(malloc, malloc) X(calloc, calloc) X(realloc, realloc) X(free, free) \
    X(posix_memalign, posix_memalign) X(aligned_alloc, aligned_alloc) X(memalign, memalign) \
    X(valloc, valloc) X(pvalloc, pvalloc) \
    X(mmap, mmap) X(mmap64, mmap) X(munmap, munmap) X(mremap, mremap)

/* What else an allocator has that may release its first argument, and takes at most three. */
#define RELEASERS(X) \
    X(__libc_free) X(__libc_realloc) X(dallocx) X(sdallocx) X(rallocx) \
    X(tc_free) X(tc_free_sized) X(tc_realloc) X(mi_free) X(mi_realloc) \
    X(_ZdlPv) X(_ZdaPv) X(_ZdlPvm) X(_ZdaPvm) X(_ZdlPvSt11align_val_t) X(_ZdaPvSt11align_val_t) \
    X(_ZdlPvmSt11align_val_t) X(_ZdaPvmSt11align_val_t)
/* clang-format on */

static uintptr_t loader_start, loader_end;

/* dlsym calls a resolver from libc. */
#define IS_BINDING()                                                                               \
    ((uintptr_t)__builtin_return_address(0) - loader_start < loader_end - loader_start)

/*
 * From these, dlsym gets the real function: MPI libraries overwrite the code of munmap to learn of
 * libc's own calls.
 */
#define RESOLVER(name, next)                                                                       \
    static void *hook_##name;                                                                      \
    static void *resolve_##name(void)                                                              \
    {                                                                                              \
        return IS_BINDING() ? hook_##name : (void *)host.next;                                     \
    }
DIVERTED(RESOLVER)

static __typeof__(free) *libc_free;
static __typeof__(realloc) *libc_realloc;
static __typeof__(munmap) *libc_munmap;

static void forget(void *block)
{
    if (block && !this_thread.inside && !tracking_forget_quickly((uintptr_t)block))
        hook_forget_freed_block(block);
}

static void forget_and_free(void *block)
{
    forget(block);
    libc_free(block);
}

static void *forget_and_resize(void *block, size_t bytes)
{
    forget(block);
    return libc_realloc(block, bytes);
}

static int forget_and_unmap(void *pages, size_t bytes)
{
    if (!this_thread.inside && (uintptr_t)pages % PAGE_BYTES == 0)
        mappings_forget_if_any((uintptr_t)pages, (uintptr_t)pages + bytes);
    return libc_munmap(pages, bytes);
}

static void *resolve_libc_free(void)
{
    return IS_BINDING() && libc_free == host.free ? hook_free : (void *)forget_and_free;
}

static void *resolve_libc_realloc(void)
{
    return IS_BINDING() && libc_realloc == host.realloc ? hook_realloc : (void *)forget_and_resize;
}

static void *resolve_libc_munmap(void)
{
    return IS_BINDING() ? forget_and_unmap : libc_munmap;
}

typedef void *releaser(void *block, size_t second, size_t third);

#define FORGETTER(name)                                                                            \
    static releaser *next_##name;                                                                  \
    static void *forget_and_##name(void *block, size_t second, size_t third)                       \
    {                                                                                              \
        forget(block);                                                                             \
        return next_##name(block, second, third);                                                  \
    }                                                                                              \
    static void *resolve_##name(void)                                                              \
    {                                                                                              \
        return (void *)forget_and_##name;                                                          \
    }
RELEASERS(FORGETTER)

static const struct {
    const char *name;
    releaser **next, *forgetter;
    void *(*resolver)(void);
} releasers[] = {
#define RELEASER_ROW(name) {#name, &next_##name, forget_and_##name, resolve_##name},
    RELEASERS(RELEASER_ROW)};

/* For what the loader has bound already. Those calls of delete go to our own operators. */
static void rebind_releasers(const struct module *module, void *unused)
{
    (void)unused;
    for (size_t i = 0; i < COUNT_OF(releasers) && !module->ours; i++)
        if (*releasers[i].next && releasers[i].name[1] != 'Z')
            imports_replace((const void *)module->start, releasers[i].name,
                            (uintptr_t)*releasers[i].next, (uintptr_t)releasers[i].forgetter);
}

static void divert_releasers(const void *in_libc)
{
    for (size_t i = 0; i < COUNT_OF(releasers); i++) {
        void *next = imports_find((const void *)host.malloc, releasers[i].name);
        *releasers[i].next = next = next ? next : imports_find(in_libc, releasers[i].name);
        if (next)
            imports_divert(next, releasers[i].name, releasers[i].resolver);
    }
}

void deepbind_start(void)
{
    const struct module *loader = module_at(_r_debug.r_brk);
    const void *in_libc = gnu_get_libc_version();
    if (!loader || host.earlier_malloc)
        return;
    loader_start = loader->start;
    loader_end = loader->end;

    libc_free = imports_find(in_libc, "free");
    libc_realloc = imports_find(in_libc, "realloc");
    libc_munmap = imports_find(in_libc, "munmap");
    imports_divert(libc_free, "free", resolve_libc_free);
    imports_divert(libc_realloc, "realloc", resolve_libc_realloc);
    if (libc_munmap != host.munmap)
        imports_divert(libc_munmap, "munmap", resolve_libc_munmap);

#define DIVERT(name, next)                                                                         \
    hook_##name = imports_find(deepbind_start, #name);                                             \
    imports_divert(host.next, #name, resolve_##name);
    DIVERTED(DIVERT)
    divert_releasers(in_libc);
    imports_end_diversions();
    modules_each(rebind_releasers, NULL);
}
