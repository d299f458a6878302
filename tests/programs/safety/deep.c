/*
 * A plug-in replaces its host's block of noise with a wasteful one, at the same address.
 * -DPLUGIN builds the plug-in, and -DWRAPPER a library that wraps malloc and free.
 */
#include <stdint.h>
#include <sys/syscall.h>

#include "safety.h"

enum { BYTES = 40 * MIB };

#if defined WRAPPER

void *malloc(size_t bytes)
{
    static void *(*next)(size_t);
    next = next ? next : dlsym(RTLD_NEXT, "malloc");
    return next(bytes);
}

void free(void *block)
{
    static void (*next)(void *);
    next = next ? next : dlsym(RTLD_NEXT, "free");
    next(block);
}

#else

static void *fill(uint32_t *values, uint32_t mask)
{
    CHECK(values && values != MAP_FAILED);
    uint64_t noise = 1;
    for (size_t i = 0; i < BYTES / sizeof *values; i++)
        values[i] = (uint32_t)((noise = noise * 6364136223846793005 + 1) >> 32) & mask;
    return opaque(values);
}

static void *pages_at(void *address)
{
    return mmap(address, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

#ifdef PLUGIN

void *plugin_replace(void *old, int is_mapped)
{
    if (is_mapped) {
        CHECK(munmap(old, BYTES) == 0);
        return fill(pages_at(old), 127);
    }
#ifdef OPERATORS
    extern void *_Znwm(size_t), _ZdlPvm(void *, size_t);
    _ZdlPvm(old, BYTES);
    return fill(_Znwm(BYTES), 127);
#else
    free(old);
    return fill(malloc(BYTES), 127);
#endif
}

#else

static __attribute__((noinline)) void *host_keys(int is_mapped)
{
    return fill(is_mapped ? pages_at(NULL) : malloc(BYTES), ~0U);
}

static void replacing(void)
{
    void *plugin = dlopen(arguments[0], RTLD_LAZY | RTLD_DEEPBIND);
    CHECK(plugin);
    void *(*replace)(void *, int) = find(plugin, "plugin_replace");
    int is_mapped = !strcmp(arguments[1], "mapped");
    replace(host_keys(is_mapped), is_mapped);
}

/* As a foreign-function interface does. */
static void looking_up(void)
{
    void *libc = load("libc.so.6", 0);
    ((void (*)(void *))find(libc, "free"))(host_keys(0));
    fill(((void *(*)(size_t))find(libc, "malloc"))(BYTES), 127);
    CHECK(find(libc, "malloc") == find(libc, "__libc_malloc"));
    CHECK(find(libc, "munmap") == find(libc, "__munmap"));
}

/* By the allocator's other names, and by the system call. */
static void passing_over(void)
{
    extern void *__libc_malloc(size_t), __libc_free(void *);
    extern void *mallocx(size_t, int) __attribute__((weak));
    extern void sdallocx(void *, size_t, int) __attribute__((weak));
    int is_mapped = !strcmp(arguments[0], "mapped");
    void *old = host_keys(is_mapped);
    if (is_mapped) {
        CHECK(syscall(SYS_munmap, old, BYTES) == 0);
        fill((void *)syscall(SYS_mmap, old, BYTES, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
             127);
    } else if (mallocx) {
        sdallocx(old, BYTES, 0);
        fill(mallocx(BYTES, 0), 127);
    } else {
        __libc_free(old);
        fill(__libc_malloc(BYTES), 127);
    }
}

/* The plug-in's allocator is glibc's, whichever the host has. */
static void own_allocator(void)
{
    void *(*allocate)(size_t) = find(load(arguments[0], RTLD_DEEPBIND), "plugin_allocate");
    void (*release)(void *) = find(load("libc.so.6", 0), "__libc_free");
    release(allocate(100));
}

CASES(CASE(replacing), CASE(looking_up), CASE(passing_over), CASE(own_allocator))

#endif
#endif
