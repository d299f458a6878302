/* Walks a module's functions in order of address, and each function's sites in turn. */
#include "probes/plan.h"

#include <string.h>
#include <sys/syscall.h>

#include "base/heap.h"
#include "probes/shedding.h"
#include "probes/skim.h"

/* Until a module has this many, a site may take a page of its own just to avoid moving code. */
enum { PAGES_TO_SPARE = 64 };

struct planner {
    struct plan *plan;
    const struct hook *next_hook, *hooks_end;
    unsigned operations; /* that are searched for */
    void *memory;
    size_t memory_bytes;

    /* Of the function at hand. */
    const struct function *function;
    struct listing listing;
};

struct hook plan_hook(uintptr_t address, size_t bytes, const struct client *client)
{
    /* An indirect call must still find this there. */
    static const uint8_t endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa};
    size_t skipped = memcmp((const void *)address, endbr64, sizeof endbr64) ? 0 : sizeof endbr64;
    return (struct hook){address + skipped, bytes > skipped ? bytes - skipped : 1, client};
}

static unsigned operations_of(const struct wishes *wishes)
{
    unsigned wanted = 0;
    for (enum probe_kind kind = 0; kind < PROBE_KINDS; kind++)
        wanted |= wishes->clients[kind] ? wishes->clients[kind]->operations : 0;
    return wanted ? wanted | OPERATION_BIT(OPERATION_SYSTEM_CALL) : 0;
}

static bool has_hook_before(const struct planner *planner, uintptr_t end)
{
    return planner->next_hook < planner->hooks_end && planner->next_hook->address < end;
}

static const struct client *client_for(struct planner *planner, uint32_t offset)
{
    const struct wishes *wishes = planner->plan->wishes;
    uintptr_t address = planner->listing.start + offset;
    while (has_hook_before(planner, address))
        planner->next_hook++;
    if (planner->next_hook < planner->hooks_end && planner->next_hook->address == address)
        return planner->next_hook->client;
    unsigned operation = OPERATION_BIT(planner->listing.cells[offset].operation);
    for (enum probe_kind kind = 0; kind < PROBE_KINDS; kind++)
        if (wishes->clients[kind] && wishes->clients[kind]->operations & operation)
            return wishes->clients[kind];
    return NULL;
}

static struct site *add_site(struct planner *planner, uint32_t offset, const struct client *client)
{
    struct plan *plan = planner->plan;
    struct site *site = NULL;
    if (plan->next_site < plan->reused_end)
        site = site_at(plan->next_site);
    else if (plan->next_site == site_count())
        site = site_add();
    if (!site) {
        plan->out_of_memory = true;
        return NULL;
    }
    plan->next_site++;
    struct instruction instruction = listing_instruction(&planner->listing, offset);
    site->client = client;
    site->address = instruction.address;
    site->operation = instruction.operation;
    site->bits = instruction.bits;
    site->placement = SKIPPED_DOUBTFUL;
    planner->listing.cells[offset].marks |= MARK_SITE;
    return site;
}

static void find_sites(struct planner *planner)
{
    struct listing *listing = &planner->listing;
    struct prover prover = {0};
    bool is_hooked = has_hook_before(planner, listing->start + listing->bytes);
    uint32_t end = is_hooked ? listing->bytes : listing->rare_end;
    for (uint32_t offset = is_hooked ? 0 : listing->rare_start; offset < end; offset++) {
        const struct cell *cell = &listing->cells[offset];
        if (is_hooked ? !cell->length : !(planner->operations & OPERATION_BIT(cell->operation)))
            continue;
        const struct client *client = client_for(planner, offset);
        struct site *site = client ? add_site(planner, offset, client) : NULL;
        if (!site || !client->wants_proof)
            continue;
        if (!prover.listing)
            proof_begin(&prover, listing,
                        (uint8_t *)planner->memory + listing_memory_bytes(planner->function));
        site->proof = proof_judge(&prover, offset);
    }
}

/* `site` is the span's first; the others follow it in the table. */
static size_t list_moved(const struct planner *planner, const struct span *span, struct site *site,
                         struct moved_instruction *moved)
{
    const struct listing *listing = &planner->listing;
    uint32_t next_site = site->index;
    size_t count = 0;
    for (uint32_t at = span->offset; at < span->offset + span->bytes;
         at += listing->cells[at].length)
        moved[count++] = (struct moved_instruction){
            listing_instruction(listing, at),
            listing->cells[at].marks & MARK_SITE ? site_at(next_site++) : NULL,
        };
    return count;
}

/* Says how the site would fare with this span, and fills in the patch if that is well. */
static enum placement try_span(struct planner *planner, const struct span *span, struct site *site,
                               struct patch *patch)
{
    patch->may_trap = span_may_trap(&planner->listing, span);
    if (patch->may_trap && planner->plan->wishes->no_traps)
        return SKIPPED_UNTRAPPABLE;
    struct moved_instruction moved[SPAN_MAX_INSTRUCTIONS];
    size_t count = list_moved(planner, span, site, moved);
    uintptr_t start = planner->listing.start + span->offset;
    uint8_t code[TRAMPOLINE_MAX_BYTES];

    /* A trial gives the size, but for the alignment of the constants. */
    if (!trampoline_build(&patch->trampoline, start, moved, count, code))
        return SKIPPED_UNMOVABLE;
    size_t room = patch->trampoline.bytes + sizeof(uintptr_t) - 1;
    uintptr_t address = arena_take(&planner->plan->arena, &span->reach, room);
    if (!address || !trampoline_build(&patch->trampoline, address, moved, count, code) ||
        patch->trampoline.bytes > room)
        return SKIPPED_NO_ROOM;
    memcpy((void *)address, code, patch->trampoline.bytes);

    patch->address = start;
    patch->segment = planner->function->segment;
    patch->jumps = span->jumps;
    memcpy(patch->original, (const void *)start, span->bytes);
    span_encode(span, address, patch->code);
    if (!span->jumps) /* only its first byte changes */
        memcpy(patch->code + 1, patch->original + 1, span->bytes - 1U);
    enum placement placement = span->jumps ? PLACED_JUMP : PLACED_BREAKPOINT;
    for (size_t i = 0; i < count; i++)
        if (moved[i].site)
            moved[i].site->placement = placement;
    return placement;
}

/* Returns the offset up to which the code is now spoken for. */
static uint32_t place_site(struct planner *planner, struct site *site, uint32_t floor)
{
    struct plan *plan = planner->plan;
    uint32_t offset = (uint32_t)(site->address - planner->listing.start);
    if (offset < floor || (planner->listing.cells[offset].marks & MARK_DOUBTFUL))
        return floor;
    struct patch *patches = heap_reserve(HEAP_PROBES, plan->patches, plan->patch_count,
                                         &plan->patch_capacity, sizeof *patches);
    site->placement = patches ? SKIPPED_UNMOVABLE : SKIPPED_NO_ROOM;
    if (!patches)
        return floor;
    plan->patches = patches;
    struct span spans[SPAN_MAX_CHOICES];
    size_t count = span_list(&planner->listing, offset, floor, spans);
    if (plan->arena.count >= PAGES_TO_SPARE)
        span_put_scattering_last(spans, count);
    for (const struct span *span = spans; span < spans + count; span++) {
        site->placement = try_span(planner, span, site, &patches[plan->patch_count]);
        if (site->placement <= PLACED_BREAKPOINT) {
            plan->patch_count++;
            return span_end(span);
        }
    }
    return floor;
}

static bool reserve_memory(struct planner *planner, const struct function *function)
{
    size_t code_bytes = function->limit - function->start;
    size_t bytes = listing_memory_bytes(function) + code_bytes;
    if (code_bytes > LISTING_MAX_BYTES)
        return false;
    if (bytes > planner->memory_bytes) {
        heap_free(HEAP_PROBES, planner->memory);
        planner->memory = heap_allocate(HEAP_PROBES, 2 * bytes);
        planner->memory_bytes = planner->memory ? 2 * bytes : 0;
    }
    return planner->memory != NULL;
}

/* A guess: it has a system call, and somewhere the number of one of those. */
static bool sets_signals(const struct listing *listing)
{
    bool calls = listing->operations & OPERATION_BIT(OPERATION_SYSTEM_CALL);
    for (uint32_t offset = 0; calls && offset < listing->bytes; offset++) {
        uint64_t constant =
            listing->cells[offset].length ? listing_instruction(listing, offset).constant : 0;
        if (constant == SYS_rt_sigaction || constant == SYS_rt_sigprocmask)
            return true;
    }
    return false;
}

static void plan_function(struct planner *planner, const struct function *function)
{
    struct plan *plan = planner->plan;
    if (!reserve_memory(planner, function)) {
        plan->out_of_memory = true;
        return;
    }
    planner->function = function;
    listing_build(&planner->listing, plan->functions, function, planner->memory);
    /* Not in glibc's loader, which is searched only for a hook. */
    if (planner->operations)
        plan->sets_signals |= sets_signals(&planner->listing);
    uint32_t first_site = plan->next_site, floor = 0;
    find_sites(planner);
    for (uint32_t site = first_site; site < plan->next_site && !planner->listing.unsound; site++)
        floor = place_site(planner, site_at(site), floor);
}

/* Takes the hooks that lie before `end`, each as a function of its own if no table has it. */
static void plan_hooks_before(struct planner *planner, uintptr_t end)
{
    const struct functions *functions = planner->plan->functions;
    while (has_hook_before(planner, end)) {
        const struct hook *hook = planner->next_hook;
        uintptr_t limit = hook->address + hook->bytes;
        struct function function;
        if (!functions_find(functions, hook->address, &function))
            function = (struct function){
                hook->address, limit, limit,
                functions_segment(functions, hook->address, hook->bytes, PF_X), false};
        if (function.segment)
            plan_function(planner, &function);
        while (planner->next_hook < planner->hooks_end &&
               (planner->next_hook == hook || planner->next_hook->address < function.limit))
            planner->next_hook++;
    }
}

static void search_functions(struct planner *planner)
{
    struct plan *plan = planner->plan;
    struct stretch mapped = {0};
    for (size_t index = 0; index < plan->functions->count; index++) {
        struct stretch stretch = functions_stretch(plan->functions, index);
        struct function function;
        if (!stretch.end)
            continue;
        plan->code_bytes += stretch.end - stretch.start;
        plan_hooks_before(planner, stretch.start);
        if (has_hook_before(planner, stretch.end))
            plan_hooks_before(planner, stretch.end);
        else if (skim_finds(stretch.start, stretch.end, planner->operations) &&
                 functions_get(plan->functions, index, &function))
            plan_function(planner, &function);
        mapped = (struct stretch){mapped.start ? mapped.start : stretch.start, stretch.end};
        if (plan->may_shed && mapped.end - mapped.start >= 2 * SHEDDING_BYTES) {
            uintptr_t boundary = mapped.end - mapped.end % SHEDDING_BYTES;
            shedding_release(mapped.start, boundary);
            mapped.start = boundary;
        }
    }
}

void plan_module(struct plan *plan)
{
    const struct wishes *wishes = plan->wishes;
    struct planner planner = {
        .plan = plan,
        .next_hook = wishes->hooks,
        .hooks_end = wishes->hook_count ? wishes->hooks + wishes->hook_count : wishes->hooks,
        .operations = operations_of(wishes),
    };
    if (planner.operations)
        search_functions(&planner);
    plan_hooks_before(&planner, UINTPTR_MAX);
    heap_free(HEAP_PROBES, planner.memory);
}
