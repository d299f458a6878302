#include "work/owner.h"

#include <string.h>

#include "base/host.h"
#include "base/loaded.h"
#include "probes/images.h"

static const struct link_map *first_modules[64];

void owner_start(void)
{
    const struct link_map *link = _r_debug.r_map;
    for (size_t i = 0; link && i < COUNT_OF(first_modules); link = link->l_next)
        first_modules[i++] = link;
}

bool owner_is_permanent(uintptr_t ip)
{
    struct loaded loaded;
    if (!loaded_find(ip, &loaded))
        return false;
    for (size_t i = 0; i < COUNT_OF(first_modules); i++)
        if (first_modules[i] == loaded.link_map)
            return true;
    return false;
}

enum owner owner_of(uintptr_t ip)
{
    static const char *const runtime[] = {"libc.so.6", "libm.so.6", "libmvec.so.1",
                                          "ld-linux-x86-64.so.2", "linux-vdso.so.1"};
    struct loaded loaded;
    if (host_is_our_address(ip))
        return OWNER_REDSPY;
    if (!loaded_find(ip, &loaded))
        return images_trampoline_at(ip) ? OWNER_TRAMPOLINE : OWNER_PROGRAM;
    const char *name = loaded.link_map->l_name, *slash = strrchr(name, '/');
    for (size_t i = 0; i < COUNT_OF(runtime); i++)
        if (!strcmp(slash ? slash + 1 : name, runtime[i]))
            return OWNER_LIBC;
    return host_is_allocator_code(ip) ? OWNER_REDSPY : OWNER_PROGRAM;
}
