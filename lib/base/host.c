#include "base/host.h"

#include <dlfcn.h>
#include <elf.h>
#include <gnu/libc-version.h>

struct host_functions host;

/* The malloc that we forward to and the one that comes before ours, where those are not glibc's. */
static struct dl_find_object next_allocator, earlier_allocator;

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

static void find_unless_libc(void *function, struct dl_find_object *library)
{
    struct dl_find_object libc, found;
    if (function && _dl_find_object((void *)gnu_get_libc_version(), &libc) == 0 &&
        _dl_find_object(function, &found) == 0 && found.dlfo_link_map != libc.dlfo_link_map)
        *library = found;
}

/* Where libc comes before us there is no next definition, and ours is never called. */
static void *look_up(const char *name)
{
    void *function = dlsym(RTLD_NEXT, name);
    return function ? function : dlsym(RTLD_DEFAULT, name);
}

void host_resolve(void)
{
#define HOST_LOOK_UP(name) host.name = look_up(#name);
    HOST_FUNCTIONS(HOST_LOOK_UP)
#undef HOST_LOOK_UP
    host.earlier_malloc = find_earlier_malloc();
    find_unless_libc(host.malloc, &next_allocator);
    find_unless_libc(host.earlier_malloc, &earlier_allocator);
    host.resolved = true;
}

static bool holds(const struct dl_find_object *library, uintptr_t address)
{
    return address >= (uintptr_t)library->dlfo_map_start &&
           address < (uintptr_t)library->dlfo_map_end;
}

bool host_is_allocator_code(uintptr_t address)
{
    return holds(&next_allocator, address) || holds(&earlier_allocator, address);
}

bool host_is_our_address(uintptr_t address)
{
    return address >= (uintptr_t)__ehdr_start && address < (uintptr_t)_end;
}
