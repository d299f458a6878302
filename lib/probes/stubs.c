/* A stub's first instruction is a site, where the registers still hold its arguments. */
#include "probes/stubs.h"

#include <string.h>

#include "analysis/array.h"
#include "analysis/registers.h"
#include "base/heap.h"
#include "base/memory.h"
#include "context/module_file.h"
#include "objects/symbols.h"
#include "profile/profile.h"

enum { MAX_STUBS = 64 };

static const char common_prefix[] = "Analyze_";

/* In order of address. */
static struct hook hooks[MAX_STUBS];
static const char *names[MAX_STUBS];
static size_t stub_count;
static uint32_t finder_edition;

static struct machine_frame caller_of(const struct hit *hit)
{
    uintptr_t return_address = *(const uintptr_t *)hit->general[RSP];
    return (struct machine_frame){return_address - 1, hit->general[RSP] + 8, hit->general[RBP]};
}

static void note_call(struct site *site)
{
    if (!site->stray_executions)
        site->stray_executions = 1;
}

/* (const char *name, void *address, uint32_t type_size, uint32_t stride, bool approximate) */
static void on_array(struct site *site, struct hit *hit)
{
    const uint64_t *general = hit->general;
    struct machine_frame caller = caller_of(hit);
    note_call(site);
    array_analyze_object(&caller, (const char *)general[RDI], (const void *)general[RSI],
                         (uint32_t)general[RDX], (uint32_t)general[RCX],
                         (uint8_t)general[R8] ? REDSPY_APPROX : 0);
}

static void on_registers(struct site *site, struct hit *hit)
{
    struct machine_frame caller = caller_of(hit);
    uint64_t general[GENERAL_REGISTERS];
    memcpy(general, hit->general, sizeof general);
    general[RSP] = caller.sp;
    note_call(site);
    registers_analyze(general, hit->image, caller.ip);
}

static const struct client array_client = {.entry = hit_call_client, .on_hit = on_array};
static const struct client registers_client = {.entry = hit_call_client, .on_hit = on_registers};

/* A compiler names its clones with a suffix such as ".constprop.0", and changes their arguments. */
static const struct client *client_for(const char *name)
{
    if (!strncmp(name, "_GLOBAL__", strlen("_GLOBAL__")) || strchr(name, '.'))
        return NULL;
    if (strstr(name, "Analyze_this_array"))
        return &array_client;
    return strstr(name, "Analyze_regs") ? &registers_client : NULL;
}

static void consider(const struct symbol *symbol, void *argument)
{
    const struct module *executable = argument;
    const struct client *client = client_for(symbol->name);
    if (!client || !memory_is_readable(executable->bias + symbol->address, sizeof(uint32_t)))
        return;
    struct hook hook = plan_hook(executable->bias + symbol->address, symbol->bytes, client);
    size_t at = 0;
    while (at < stub_count && hooks[at].address < hook.address)
        at++;
    if (at < stub_count && hooks[at].address == hook.address) {
        /* The linker has folded two stubs into one, and a call could mean either. */
        if (hooks[at].client != client)
            hooks[at].client = NULL;
        return;
    }
    const char *name = stub_count < MAX_STUBS ? heap_copy_text(HEAP_PROBES, symbol->name) : NULL;
    if (!name) {
        profile_notice(NOTICE_PROBES, "the stub %s is not hooked: there are more than %d",
                       symbol->name, MAX_STUBS);
        return;
    }
    memmove(hooks + at + 1, hooks + at, (stub_count - at) * sizeof hooks[0]);
    memmove(names + at + 1, names + at, (stub_count - at) * sizeof names[0]);
    hooks[at] = hook;
    names[at] = name;
    stub_count++;
}

void stubs_find(struct wishes *wishes)
{
    const struct module *executable = module_executable();
    if (!executable)
        return;
    struct file_image file = module_file_map(executable);
    if (symbols_mention_in_image(file.bytes, file.length, common_prefix))
        symbols_each_in_image(file.bytes, file.length, SYMBOL_FUNCTION, consider,
                              (void *)executable);
    module_file_unmap(file);
    wishes->hooks = hooks;
    wishes->hook_count = stub_count;
    finder_edition = profile_edition();
}

static const struct site *hooked_site(const struct hook *hook)
{
    for (uint32_t index = 0; index < site_count(); index++) {
        const struct site *site = site_at(index);
        if (site->address == hook->address && site->placement <= PLACED_BREAKPOINT)
            return site;
    }
    return NULL;
}

void stubs_check_hooked(void)
{
    for (size_t i = 0; i < stub_count; i++)
        if (!hooked_site(&hooks[i]))
            profile_notice(NOTICE_PROBES,
                           "the stub %s could not be hooked%s; remove it and link with -lredspy",
                           names[i], hooks[i].client ? "" : ", as it shares its code with another");
}

void stubs_check_called(void)
{
    for (size_t i = 0; i < stub_count && finder_edition == profile_edition(); i++) {
        const struct site *site = hooked_site(&hooks[i]);
        if (site && !site->stray_executions)
            profile_notice(NOTICE_PROBES,
                           "the stub %s was never called; optimisers delete calls to an empty "
                           "function, so mark it __attribute__((weak))",
                           names[i]);
    }
    finder_edition = 0;
}
