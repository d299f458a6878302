/* C23's sized frees. Until the host's are known, and where it has none, they are plain free. */
#include <dlfcn.h>
#include <string.h>

#include "context/dynamic.h"
#include "entry/bootstrap.h"
#include "entry/hooks.h"

EXPORT void free_sized(void *block, size_t bytes);
EXPORT void free_aligned_sized(void *block, size_t alignment, size_t bytes);

static __typeof__(free_sized) *next_sized;
static __typeof__(free_aligned_sized) *next_aligned_sized;

static void *forget(void *block)
{
    if (block && !tracking_forget_quickly((uintptr_t)block))
        hook_forget_freed_block(block);
    return block;
}

void free_sized(void *block, size_t bytes)
{
    if (next_sized && !bootstrap_owns(block))
        next_sized(forget(block), bytes);
    else
        free(block);
}

void free_aligned_sized(void *block, size_t alignment, size_t bytes)
{
    if (next_aligned_sized && !bootstrap_owns(block))
        next_aligned_sized(forget(block), alignment, bytes);
    else
        free(block);
}

static bool is_sized_free(const char *name)
{
    return strcmp(name, "free_sized") == 0 || strcmp(name, "free_aligned_sized") == 0;
}

static void note_mention(const struct module *module, void *mentioned)
{
    *(bool *)mentioned |= !module->ours && (dynamic_mentions(module, "free_sized") ||
                                            dynamic_mentions(module, "free_aligned_sized"));
}

/* Where nothing defines or calls them, a plug-in's own functions of those names must stay its. */
void sized_free_start(void)
{
    bool mentioned = false;
    modules_each(note_mention, &mentioned);
    const struct module *library = module_at((uintptr_t)sized_free_start);
    if (mentioned) {
        next_sized = dlsym(RTLD_NEXT, "free_sized");
        next_aligned_sized = dlsym(RTLD_NEXT, "free_aligned_sized");
    } else if (library) {
        dynamic_withdraw(library, is_sized_free);
    }
}
