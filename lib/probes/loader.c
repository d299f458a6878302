/*
 * The loader calls an empty function, for debuggers, whenever its list of modules changes. A probe
 * there runs with the loader's lock held, so the list holds still. Wrapping dlopen instead would
 * change whose RUNPATH it searches.
 */
#include "probes/loader.h"

#include <fnmatch.h>
#include <link.h>
#include <string.h>

#include "base/host.h"
#include "base/lock.h"
#include "base/memory.h"
#include "context/modules.h"
#include "probes/coverage.h"
#include "probes/images.h"
#include "profile/profile.h"
#include "state/health.h"
#include "state/session.h"
#include "state/settings.h"

static const char never_probed[] =
    "libc.so.6:ld-linux-x86-64.so.2:libm.so.6:libmvec.so.1:libpthread.so.0:libdl.so.2:librt.so.1:"
    "libutil.so.1:libanl.so.1:libresolv.so.2:libnsl.so.1:libBrokenLocale.so.1:libthread_db.so.1:"
    "libc_malloc_debug.so.0:libnss_files.so.2:libnss_dns.so.2:libnss_compat.so.2:"
    "libnss_hesiod.so.2:*/gconv/*:linux-vdso.so.1";

static struct lock images_lock;
static struct wishes user_wishes;
static bool stopped;
static _Atomic bool may_trap;

static void on_change(struct site *site, struct hit *hit);
static const struct client loader_client = {.entry = hit_call_client, .on_hit = on_change};

/* A glob is tried on the whole path and on its last part. */
static bool matches_any(const char *globs, const char *path)
{
    const char *slash = strrchr(path, '/');
    for (const char *end = globs; *end; globs = end + 1) {
        char glob[PATH_MAX];
        end = strchrnul(globs, ':');
        size_t length = (size_t)(end - globs);
        if (length >= sizeof glob)
            continue;
        memcpy(glob, globs, length);
        glob[length] = '\0';
        if (!fnmatch(glob, path, 0) || (slash && !fnmatch(glob, slash + 1, 0)))
            return true;
    }
    return false;
}

/* A library's first segment holds its headers, and starts at 0 unless it was prelinked. */
static bool find_segments(const struct link_map *map, struct loaded_module *module)
{
    Elf64_Ehdr header;
    if (!memory_read(&header, map->l_addr, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
        !memory_is_readable(map->l_addr + header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr)))
        return false;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)(map->l_addr + header.e_phoff);
    for (size_t i = 0; i < header.e_phnum; i++) {
        if (segments[i].p_type == PT_DYNAMIC &&
            map->l_addr + segments[i].p_vaddr == (uintptr_t)map->l_ld) {
            module->segments = segments;
            module->segment_count = header.e_phnum;
            return true;
        }
    }
    return false;
}

static struct loaded_module describe(const struct link_map *map, bool running)
{
    const struct module *executable = module_executable();
    struct loaded_module module = {map, map->l_name, map->l_addr, NULL, 0, running};
    if (map == executable->link_map) {
        module.path = executable->path;
        module.segments = executable->segments;
        module.segment_count = executable->segment_count;
    } else {
        find_segments(map, &module);
    }
    return module;
}

static bool is_wanted(const struct link_map *map, const char *path)
{
    return settings.probes && map->l_ld != _DYNAMIC && !matches_any(never_probed, path) &&
           (!settings.probe_modules || matches_any(settings.probe_modules, path));
}

static void stop_trapping(const char *cause)
{
    bool found = false;
    for (const struct image *image = images_first(); may_trap && image; image = image->next)
        found |= images_stop_trapping(image);
    may_trap = false;
    if (found)
        profile_notice(NOTICE_PROBES,
                       "probes that rely on traps were taken out, since the program %s", cause);
}

static struct image *add(const struct link_map *map, bool running, struct wishes wishes)
{
    struct loaded_module module = describe(map, running);
    bool wanted = is_wanted(map, module.path);
    for (enum probe_kind kind = 0; wanted && kind < PROBE_KINDS; kind++)
        wishes.clients[kind] = user_wishes.clients[kind];
    /* glibc calls the allocator from threads that have every signal blocked. */
    wishes.no_traps = !may_trap || host_is_allocator_code((uintptr_t)map->l_ld);
    struct image *image = images_add(&module, &wishes);
    if (!image) {
        health_report_loss("no memory for probes");
        return NULL;
    }
    if (wanted && image->obstacle && !image->listed)
        profile_notice(NOTICE_PROBES, "%s is not probed in full: %s", image->path, image->obstacle);
    image->listed = wanted;
    if (image->sets_signals)
        stop_trapping("has code that sets signal masks or handlers without libc");
    return image;
}

static struct image *image_of(const struct link_map *map)
{
    struct image *image = images_first();
    while (image && image->link_map != map)
        image = image->next;
    return image;
}

static void catch_up(bool running)
{
    for (struct image *image = images_first(); image; image = image->next)
        image->seen = false;
    for (const struct link_map *map = module_executable()->link_map; map; map = map->l_next) {
        struct image *image = image_of(map);
        if (!image)
            image = add(map, running, (struct wishes){0});
        if (image)
            image->seen = true;
    }
    for (struct image *image = images_first(); image; image = image->next)
        if (image->link_map && !image->seen)
            images_retire(image);
}

static void follow_change(void *argument)
{
    (void)argument;
    lock_acquire(&images_lock);
    if (!stopped)
        catch_up(false);
    lock_release(&images_lock);
}

static void on_change(struct site *site, struct hit *hit)
{
    (void)site;
    (void)hit;
    if (!session_run(LEDGER_INSTRUMENTATION, follow_change, NULL) && session_owns_process())
        health_report_loss("a library was loaded at a moment when it could not be probed");
}

static bool watch_loader(void)
{
    const struct module *loader = module_at(_r_debug.r_brk);
    if (!loader)
        return false;
    const struct hook hook = plan_hook(_r_debug.r_brk, 1, &loader_client);
    const struct image *image =
        add(loader->link_map, true, (struct wishes){.hooks = &hook, .hook_count = 1});
    return image && image->patch_count;
}

void loader_start(const struct wishes *wishes)
{
    const struct module *executable = module_executable();
    if (!executable)
        return;
    lock_acquire(&images_lock);
    user_wishes = *wishes;
    may_trap = true;
    if (settings.probes && !watch_loader())
        profile_notice(NOTICE_PROBES,
                       "libraries that are loaded later are not probed: the dynamic loader's "
                       "_dl_debug_state could not be hooked");
    add(executable->link_map, true,
        (struct wishes){.hooks = wishes->hooks, .hook_count = wishes->hook_count});
    if (settings.probes)
        catch_up(true);
    lock_release(&images_lock);
}

bool loader_may_trap(void)
{
    return may_trap && !session_is_stopped();
}

static void lock_and_stop_trapping(void *cause)
{
    lock_acquire(&images_lock);
    stop_trapping(cause);
    lock_release(&images_lock);
}

void loader_stop_trapping(const char *cause)
{
    if (may_trap)
        session_run(LEDGER_INSTRUMENTATION, lock_and_stop_trapping, (void *)cause);
}

void loader_stop(void)
{
    lock_acquire(&images_lock);
    stopped = true;
    /* Taking a jump out makes it trap for a moment. Left in, it only costs time. */
    for (const struct image *image = images_first(); may_trap && image; image = image->next)
        if (image->patch_count)
            patch_undo(image->patches, image->patch_count);
    may_trap = false;
    lock_release(&images_lock);
}

void loader_write_coverage(void)
{
    lock_acquire(&images_lock);
    for (const struct image *image = images_first(); image; image = image->next)
        if (image->listed)
            coverage_write(image, &user_wishes);
    lock_release(&images_lock);
}
