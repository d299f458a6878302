/*
 * Signal handlers search these tables while another thread may load or unload a module. They are
 * therefore never freed, and a handler only ever finds a module that its own thread is running.
 */
#include "probes/images.h"

#include <stdlib.h>
#include <string.h>
#include <sys/single_threaded.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/heap.h"
#include "base/system.h"

static struct image *_Atomic images;

struct image *images_first(void)
{
    return images;
}

static uint64_t hash_code(const struct loaded_module *module)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < module->segment_count; i++) {
        const Elf64_Phdr *segment = &module->segments[i];
        const void *code = (const void *)(module->bias + segment->p_vaddr);
        if (code && segment->p_type == PT_LOAD && !(~segment->p_flags & (PF_R | PF_X)))
            hash = XXH64(code, segment->p_filesz, hash);
    }
    return hash;
}

static struct image *claim_image(const struct loaded_module *module)
{
    /* What was there at the start is seldom unloaded, and may be large. */
    uint64_t hash = module->running ? 0 : hash_code(module);
    for (struct image *image = images; image && hash; image = image->next)
        if (!image->link_map && image->code_hash == hash && !strcmp(image->path, module->path))
            return image;
    struct image *image = heap_allocate(HEAP_PROBES, sizeof *image);
    char *path = heap_copy_text(HEAP_PROBES, module->path);
    if (!image || !path) {
        heap_free(HEAP_PROBES, image);
        heap_free(HEAP_PROBES, path);
        return NULL;
    }
    image->path = path;
    image->code_hash = hash;
    image->first_site = site_count();
    image->next = images;
    images = image;
    return image;
}

/* The loader would write such relocations over our patches. */
static bool has_text_relocations(const struct loaded_module *module)
{
    for (size_t i = 0; i < module->segment_count; i++) {
        if (module->segments[i].p_type != PT_DYNAMIC)
            continue;
        for (const Elf64_Dyn *entry = (const void *)(module->bias + module->segments[i].p_vaddr);
             entry->d_tag != DT_NULL; entry++)
            if (entry->d_tag == DT_TEXTREL ||
                (entry->d_tag == DT_FLAGS && (entry->d_un.d_val & DF_TEXTREL)))
                return true;
    }
    return false;
}

static int compare_trampolines(const void *left, const void *right, void *patches)
{
    uintptr_t a = ((const struct patch *)patches)[*(const uint32_t *)left].trampoline.address;
    uintptr_t b = ((const struct patch *)patches)[*(const uint32_t *)right].trampoline.address;
    return (a > b) - (a < b);
}

static void order_trampolines(struct image *image, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        image->trampoline_order[i] = i;
    qsort_r(image->trampoline_order, count, sizeof(uint32_t), compare_trampolines, image->patches);
}

static bool publish(struct image *image, const struct plan *plan)
{
    if (!image->patches)
        image->patches = heap_allocate(HEAP_PROBES, image->site_count * sizeof *image->patches);
    if (!image->trampoline_order)
        image->trampoline_order = heap_allocate(HEAP_PROBES, image->site_count * sizeof(uint32_t));
    if (!image->patches || !image->trampoline_order)
        return false;
    memcpy(image->patches, plan->patches, plan->patch_count * sizeof *plan->patches);
    order_trampolines(image, (uint32_t)plan->patch_count);
    image->patch_count = (uint32_t)plan->patch_count;
    return true;
}

static void withdraw(struct image *image)
{
    image->patch_count = 0;
    arena_release(&image->arena);
}

static void install(struct image *image, const struct plan *plan, bool running)
{
    enum placement failure = SKIPPED_NO_ROOM;
    if (publish(image, plan)) {
        if (!arena_seal(&image->arena) && !patch_apply(image->patches, plan->patch_count, running))
            return;
        failure = SKIPPED_UNWRITABLE;
        image->obstacle = "the system does not allow code to be changed";
    }
    withdraw(image);
    for (uint32_t i = 0; i < image->site_count; i++)
        if (site_at(image->first_site + i)->placement <= PLACED_BREAKPOINT)
            site_at(image->first_site + i)->placement = failure;
}

static bool may_have_code(const struct loaded_module *module)
{
    enum { START_FILES_BYTES = 272 }; /* what the compiler adds even to a library of data */
    for (size_t i = 0; i < module->segment_count; i++)
        if (module->segments[i].p_type == PT_LOAD && (module->segments[i].p_flags & PF_X) &&
            module->segments[i].p_filesz > START_FILES_BYTES)
            return true;
    return !module->segment_count;
}

static void search(struct image *image, const struct loaded_module *module,
                   const struct wishes *wishes)
{
    struct functions functions;
    if (!functions_open(&functions, module->bias, module->segments, module->segment_count) &&
        may_have_code(module))
        image->obstacle = "no unwind table (.eh_frame_hdr) tells its code from its data";
    struct plan plan = {
        .functions = &functions,
        .wishes = wishes,
        .may_shed = !module->running || __libc_single_threaded,
        .next_site = image->first_site,
        .reused_end = image->first_site + image->site_count,
    };
    plan_module(&plan);
    if (!image->patches)
        image->site_count = plan.next_site - image->first_site;
    image->code_bytes = plan.code_bytes;
    image->arena = plan.arena;
    image->sets_signals = plan.sets_signals;
    if (plan.out_of_memory)
        image->obstacle = "memory ran out, or a function is larger than 16 MiB";
    if (plan.patch_count && plan.patch_count <= image->site_count)
        install(image, &plan, module->running);
    heap_free(HEAP_PROBES, plan.patches);
}

struct image *images_add(const struct loaded_module *module, const struct wishes *wishes)
{
    uint64_t start = system_now_ns();
    struct image *image = claim_image(module);
    if (!image)
        return NULL;
    image->link_map = module->link_map;
    image->bias = module->bias;
    if (!module->running && has_text_relocations(module))
        image->obstacle = "it has text relocations";
    else
        search(image, module, wishes);
    image->search_ns = system_now_ns() - start;
    return image;
}

bool images_stop_trapping(const struct image *image)
{
    bool found = false;
    for (uint32_t i = 0; i < image->patch_count; i++) {
        const struct patch *patch = &image->patches[i];
        if (!patch->may_trap)
            continue;
        found = true;
        patch_undo(patch, 1);
        for (size_t move = 0; move < patch->trampoline.count; move++)
            if (patch->trampoline.moves[move].site != NO_SITE)
                site_at(patch->trampoline.moves[move].site)->placement = SKIPPED_UNTRAPPABLE;
    }
    return found;
}

void images_retire(struct image *image)
{
    withdraw(image);
    image->link_map = NULL;
}

static const struct patch *find_patch(uintptr_t address, bool in_trampoline)
{
    for (const struct image *image = images; image; image = image->next) {
        uint32_t low = 0, high = image->patch_count;
        while (low < high) {
            uint32_t middle = low + (high - low) / 2;
            const struct patch *patch =
                &image->patches[in_trampoline ? image->trampoline_order[middle] : middle];
            uintptr_t start = in_trampoline ? patch->trampoline.address : patch->address;
            if (address < start)
                high = middle;
            else if (address - start <
                     (in_trampoline ? patch->trampoline.bytes : patch_bytes(patch)))
                return patch;
            else
                low = middle + 1;
        }
    }
    return NULL;
}

const struct patch *images_patch_at(uintptr_t address)
{
    return find_patch(address, false);
}

const struct patch *images_trampoline_at(uintptr_t address)
{
    return find_patch(address, true);
}

uintptr_t images_redirect(uintptr_t address)
{
    const struct patch *patch = images_patch_at(address);
    for (size_t i = 0; patch && i < patch->trampoline.count; i++)
        if (patch->address + patch->trampoline.moves[i].original == address)
            return patch->trampoline.address + patch->trampoline.moves[i].start;
    return 0;
}
