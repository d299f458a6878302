/* The dynamic loader at work. The arguments are plug-ins. */
#include <malloc.h>

#include "safety.h"

typedef void *allocator(size_t);

static void early_blocks(void)
{
    char **blocks = find(RTLD_DEFAULT, "early_blocks");
    for (int i = 0; i < 4; i += 2) {
        CHECK(malloc_usable_size(blocks[i + 1]) >= 100000 && blocks[i + 1][99999] == 0);
        free(blocks[i + 1]);
        char *grown = realloc(blocks[i], MIB);
        CHECK(grown && strcmp(grown, "early") == 0);
        analyse("grown", grown);
        free(grown);
    }
}

static void use_plugin(const char *path)
{
    void *plugin = load(path, 0);
    free(((allocator *)find(plugin, "plugin_allocate"))(LARGE));
    CHECK(dlclose(plugin) == 0);
}

static void use_every_plugin(void)
{
    for (char **path = arguments; *path; path++)
        use_plugin(*path);
    churn();
}

/* More libraries than a thread's table of them has room for, so that the table is resized. */
static void thread_local_data(void)
{
    struct crowd *crowd = crowd_start(3, use_every_plugin);
    for (int round = 0; round < 10; round++) {
        void *held[64];
        int count = 0;
        for (; arguments[count]; count++)
            held[count] = load(arguments[count], 0);
        use_every_plugin();
        while (count--)
            dlclose(held[count]);
    }
    crowd_stop(crowd);
}

static void dlopen_loop(void)
{
    struct crowd *allocating = crowd_start(2, churn), *scanning = crowd_start(1, snapshot);
    for (int round = 0; round < 150; round++)
        use_every_plugin();
    crowd_stop(allocating);
    crowd_stop(scanning);
}

static void by_runpath(void)
{
    use_plugin("libhidden.so");
    use_plugin("$ORIGIN/plugins/libhidden.so");
}

static void same_address(void)
{
    void *blocks[2], *entries[2] = {0};
    /* Now and then, another mapping takes the place. */
    for (int round = 0; round < 6 || (round < 60 && entries[0] != entries[1]); round++) {
        void *plugin = load(arguments[round % 2], 0);
        entries[round % 2] = find(plugin, "plugin_allocate");
        blocks[round % 2] = ((allocator *)entries[round % 2])(LARGE);
        dlclose(plugin);
    }
    CHECK(entries[0] == entries[1]);
    analyse("first", blocks[0]);
    analyse("second", blocks[1]);
}

static void deep_binding(void)
{
    void *plugin = load(arguments[0], RTLD_DEEPBIND);
    allocator *allocate = find(plugin, "plugin_allocate");
    void (*release)(void *) = find(plugin, "plugin_free");
    for (size_t bytes = 40 * MIB; bytes >= 16; bytes /= 3) {
        release(filled(bytes));
        snapshot();
        free(allocate(bytes));
        release(filled(bytes));
        char *moved = realloc(allocate(bytes), bytes + 100);
        CHECK(moved && moved[0] == moved[bytes - 1]);
        free(moved);
    }
}

/* Nothing that redspy looked up or loaded shows. */
static void loader_state(void)
{
    CHECK(!dlerror());
    static const char *const names[] = {"mallocx",         "_ULx86_64_step", "_Ux86_64_step",
                                        "lzma_code",       "_Unwind_Resume", "_Znwm",
                                        "ZydisDecoderInit"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        CHECK(!dlsym(RTLD_DEFAULT, names[i]));
    Dl_info place;
    CHECK(dladdr(find(RTLD_DEFAULT, "backtrace"), &place) && strstr(place.dli_fname, "libc.so"));
    CHECK(dlmopen(LM_ID_NEWLM, "libm.so.6", RTLD_NOW));
}

static void call_plugin(void)
{
    ((void (*)(void))find(load(arguments[0], 0), arguments[1]))();
}

static void nothing(void)
{
}

CASES(CASE(early_blocks), CASE(thread_local_data), CASE(dlopen_loop), CASE(by_runpath),
      CASE(same_address), CASE(deep_binding), CASE(loader_state), CASE(call_plugin), CASE(nothing))
