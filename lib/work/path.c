#include "work/path.h"

#include "context/points.h"
#include "context/tree.h"

struct path path;

static uintptr_t caller_ip; /* where path.callers ends */

static void drop_frame(context_id context)
{
    path.callers = context > TREE_PARTIAL_ROOT ? tree_get(context).parent : context;
    struct module_place place = {0};
    if (path.callers > TREE_PARTIAL_ROOT)
        place = points_place(tree_get(path.callers).point);
    caller_ip = place.offset + (place.module ? place.module->bias : 0);
}

/* glibc puts a thread's control block at the top of its stack. A coroutine's end is a guess. */
static uintptr_t stack_end_above(uintptr_t sp)
{
    enum { LARGEST_STACK = 64 << 20, COROUTINE_BYTES = 16 << 10 };
    extern void *__libc_stack_end;
    uintptr_t thread = (uintptr_t)__builtin_thread_pointer(), main = (uintptr_t)__libc_stack_end;
    return main - sp < LARGEST_STACK     ? main
           : thread - sp < LARGEST_STACK ? thread - PAGE_BYTES
                                         : sp + COROUTINE_BYTES;
}

void path_begin(uintptr_t ip, uintptr_t sp, uintptr_t bp, bool names)
{
    path.step = path.depth = 0;
    path.names = names;
    path.is_late = false;
    path.stack_end = stack_end_above(sp);
    drop_frame(names ? context_capture(&(struct machine_frame){ip, sp, bp}) : 0);
}

bool path_follow(const struct step *step)
{
    const struct copy *copy = step->copy;
    uintptr_t ip = path.cpu->ip, sp = path.cpu->general[RSP];
    struct call *call = path.depth ? &path.calls[path.depth - 1] : NULL;
    if (call && copy->owner == OWNER_REDSPY)
        call->is_ours = true;
    if (call && copy->action == ACTION_JUMP && path.step - call->step <= 2)
        call->callee = ip;
    if (copy->action == ACTION_RETURN && !call && ip - 1 == caller_ip)
        drop_frame(path.callers);
    if (copy->action == ACTION_RETURN) /* longjmp skips some */
        while (path.depth && path.calls[path.depth - 1].sp < sp)
            path.depth--;
    if (copy->action != ACTION_CALL)
        return true;
    if (path.depth == PATH_MAX_DEPTH)
        return false;
    path.calls[path.depth++] = (struct call){
        .ip = copy->address + copy->length - 1,
        .callee = ip,
        .sp = sp,
        .step = path.step,
        .caller = copy->owner,
        .is_ours = call && call->is_ours,
    };
    return true;
}

uintptr_t path_blame(uintptr_t ip, enum owner owner)
{
    const struct call *call = path.depth ? &path.calls[path.depth - 1] : NULL;
    if (owner == OWNER_REDSPY || owner == OWNER_TRAMPOLINE || (call && call->is_ours))
        return 0;
    if (owner == OWNER_PROGRAM)
        return ip;
    if (call)
        return call->caller == OWNER_PROGRAM ? call->ip : 0;
    static uintptr_t last_asked, answer;
    if (caller_ip != last_asked)
        answer = caller_ip && owner_of(caller_ip) == OWNER_PROGRAM ? caller_ip : 0;
    last_asked = caller_ip;
    return answer;
}

static context_id extend(context_id context, uintptr_t ip)
{
    const struct code_point *point = points_intern(ip);
    return point ? tree_intern(context, point->id) : 0;
}

/* Names cost more than a burst's steps, so only sites that keep wasting get one. */
static void name(struct work_site *site, uintptr_t address)
{
    site->next_naming = 4 * site->samples;
    site->object = address ? object_at(address) : (struct object){.kind = OBJECT_UNKNOWN};
    if (tree_is_full()) {
        site->context = context_of_instruction(site->ip);
        return;
    }
    context_id context = path.callers;
    size_t depth = path.depth - (path.depth && path.calls[path.depth - 1].ip == site->ip);
    size_t length = depth + 1;
    for (context_id node = context; node > TREE_PARTIAL_ROOT; node = tree_get(node).parent)
        length++;
    if (length > CONTEXT_MAX_DEPTH)
        context = TREE_PARTIAL_ROOT;
    for (size_t i = 0; i < depth; i++)
        context = extend(context, path.calls[i].ip);
    site->context = !path.depth && site->ip == caller_ip ? path.callers : extend(context, site->ip);
}

static struct work_site *meet(enum waste kind, uintptr_t ip, uintptr_t address)
{
    struct work_site *site = ip ? sites_meet(kind, ip) : NULL;
    if (unlikely(site && site->samples >= site->next_naming && path.names))
        name(site, address);
    return site;
}

struct work_site *path_site(enum waste kind, const struct copy *copy, uintptr_t address)
{
    return meet(kind, path_blame(copy->address, copy->owner), address);
}

struct work_site *path_call_site(void)
{
    const struct call *call = &path.calls[path.depth - 1];
    return meet(REPEATED_CALL, call->caller == OWNER_PROGRAM && !call->is_ours ? call->ip : 0, 0);
}

bool path_is_bookkeeping(const struct copy *copy, uintptr_t address)
{
    if (copy->action == ACTION_FILL || copy->action == ACTION_MOVE)
        return false;
    return copy->action != ACTION_RUN || copy->is_thread_local || copy->synchronizes ||
           (copy->index == NO_REGISTER &&
            (copy->base == RSP || (copy->base == RBP && path_is_on_stack(address))));
}
