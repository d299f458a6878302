#include "base/host.h"

#include <dlfcn.h>
#include <elf.h>
#include <gnu/libc-version.h>

#include "base/loaded.h"
#include "base/own.h"

struct host_functions host;

/* The malloc that we forward to and the one that comes before ours, where those are not glibc's. */
static struct loaded next_allocator, earlier_allocator;

/* The linker defines these at the two ends of the library. */
extern HIDDEN const char __ehdr_start[], _end[];

static void *find_earlier_malloc(void)
{
    void *first = dlsym(RTLD_DEFAULT, "malloc");
    Dl_info place;
    const Elf64_Sym *symbol = NULL;
    if (host_is_our_address((uintptr_t)first))
        return NULL;
    /* A non-PIE program that takes malloc's address has a stub by that name, which leads to us. */
    dladdr1(first, &place, (void **)&symbol, RTLD_DL_SYMENT);
    return symbol && symbol->st_shndx != SHN_UNDEF ? first : NULL;
}

static void find_unless_libc(void *function, struct loaded *library)
{
    struct loaded libc, found;
    if (function && loaded_find((uintptr_t)gnu_get_libc_version(), &libc) &&
        loaded_find((uintptr_t)function, &found) && found.link_map != libc.link_map)
        *library = found;
}

static bool is_in_earlier_library(const void *function, const void *other)
{
    struct loaded first, second;
    if (!loaded_find((uintptr_t)function, &first) || !loaded_find((uintptr_t)other, &second))
        return false;
    const struct link_map *link = first.link_map->l_next;
    while (link && link != second.link_map)
        link = link->l_next;
    return link;
}

/* Where libc comes before us there is no next definition, and ours is never called. */
static void *look_up(const char *name)
{
    void *function = dlsym(RTLD_NEXT, name);
    return function ? function : dlsym(RTLD_DEFAULT, name);
}

/*
 * What the loader would bind a reference of that version to, without us. dlvsym passes over a
 * definition that has no version, such as jemalloc's. dlsym passes over one that is not the
 * default, such as libc_malloc_debug's, and below glibc 2.36 it prefers the oldest.
 */
static void *look_up_version(const char *name, const char *version)
{
    void *any = look_up(name), *exact = dlvsym(RTLD_NEXT, name, version);
    return !exact || is_in_earlier_library(any, exact) ? any : exact;
}

/* A look-up that fails allocates, which a sanitizer that is starting cannot bear. */
void host_resolve(void)
{
#define HOST_LOOK_UP(name) host.name = look_up(#name);
#define HOST_LOOK_UP_VERSION(name, version) host.name = look_up_version(#name, "GLIBC_" version);
    HOST_FUNCTIONS(HOST_LOOK_UP)
    HOST_VERSIONED_FUNCTIONS(HOST_LOOK_UP_VERSION)
    host.oldest_timer_create = look_up_version("timer_create", "GLIBC_2.2.5");
    host.earlier_malloc = find_earlier_malloc();
    find_unless_libc(host.malloc, &next_allocator);
    find_unless_libc(host.earlier_malloc, &earlier_allocator);
    host.resolved = true;
}

bool host_is_allocator_code(uintptr_t address)
{
    return loaded_holds(&next_allocator, address) || loaded_holds(&earlier_allocator, address);
}

void host_add_our_pages(void)
{
    own_add((uintptr_t)__ehdr_start, (uintptr_t)_end);
}

bool host_is_our_address(uintptr_t address)
{
    return address >= (uintptr_t)__ehdr_start && address < (uintptr_t)_end;
}
