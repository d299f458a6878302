#include "symbols/names.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

#include "symbols/destination.h"
#include "symbols/python.h"
#include "symbols/runtime.h"
#include "symbols/wrappers.h"

enum alias {
    PROGRAM_ROOT,
    THREAD_ROOT,
    PARTIAL_PATHS,
    OMP_IDLE,
    OMP_BARRIER_WAIT,
    OMP_TASK_WAIT,
    OMP_MUTEX_WAIT,
    OMP_OVERHEAD,
    DATACENTRIC,
    HEAP_ALLOCATION,
    STATIC_VARIABLE,
    UNKNOWN_ATTRIBUTE,
    FIRST_TOUCH,
    NO_THREAD,
    NO_ALIAS,
};

/* The one table of normalized names. Functions are given as globs. */
static const struct {
    const char *shown;
    bool fake;
    const char *functions[12];
} aliases[NO_ALIAS] = {
    [PROGRAM_ROOT] = {"<program root>",
                      true,
                      {"_start", "__libc_start_*", "monitor_main", "monitor_main_fence[1-4]"}},
    [THREAD_ROOT] = {"<thread root>",
                     true,
                     {"clone", "clone3", "__clone", "__clone3", "start_thread",
                      "monitor_begin_thread", "monitor_thread_fence[1-4]"}},
    [PARTIAL_PATHS] = {"<partial call paths>", true, {NULL}},
    [OMP_IDLE] = {"<omp idle>", false, {"ompt_idle", "ompt_idle_state", "__kmp_fork_barrier*"}},
    [OMP_BARRIER_WAIT] = {"<omp barrier wait>",
                          false,
                          {"ompt_barrier_wait", "ompt_barrier_wait_state", "GOMP_barrier*",
                           "gomp_barrier_wait*", "gomp_team_barrier_wait*", "__kmpc_barrier",
                           "__kmp_barrier*", "__kmp_join_barrier*"}},
    [OMP_TASK_WAIT] = {"<omp task wait>",
                       false,
                       {"ompt_task_wait", "ompt_task_wait_state", "GOMP_taskwait*",
                        "GOMP_taskgroup_end", "__kmpc_omp_taskwait*", "__kmpc_end_taskgroup"}},
    [OMP_MUTEX_WAIT] = {"<omp mutex wait>",
                        false,
                        {"ompt_mutex_wait", "ompt_mutex_wait_state", "GOMP_critical_start",
                         "GOMP_critical_name_start", "GOMP_atomic_start", "gomp_mutex_lock_slow",
                         "__kmpc_critical*", "omp_set_lock", "omp_set_nest_lock"}},
    [OMP_OVERHEAD] = {"<omp overhead>", false, {"omp_overhead", "ompt_overhead_state"}},
    [DATACENTRIC] = {"<datacentric>", true, {"DATACENTRIC"}},
    [HEAP_ALLOCATION] = {"<heap allocation>", true, {"DATACENTRIC_Dynamic"}},
    [STATIC_VARIABLE] = {"<static variable>", true, {"DATACENTRIC_Static"}},
    [UNKNOWN_ATTRIBUTE] = {"<unknown attribute>", false, {"DATACENTRIC_Unknown"}},
    [FIRST_TOUCH] = {"<first touch>", false, {"monitor_data_first_touch"}},
    [NO_THREAD] = {"<no thread>", false, {"NO_THREAD"}},
};

static enum alias alias_of_function(const char *function)
{
    for (enum alias alias = 0; function && alias < NO_ALIAS; alias++)
        for (const char *const *glob = aliases[alias].functions; *glob; glob++)
            if (**glob == *function && !fnmatch(*glob, function, 0))
                return alias;
    return NO_ALIAS;
}

static enum alias alias_of(const struct frame *frame)
{
    enum alias alias = frame->python ? NO_ALIAS : alias_of_function(frame->function);
    /* Programs have functions of their own called clone and start_thread. */
    if (alias == THREAD_ROOT && !strstr(frame->function, "monitor_") &&
        !runtime_is_libc(frame->binary))
        return NO_ALIAS;
    return alias == NO_ALIAS && runtime_is_openmp(frame->binary) ? OMP_OVERHEAD : alias;
}

static void rename_frame(struct frame *frame, enum alias alias)
{
    *frame = (struct frame){.function = aliases[alias].shown,
                            .binary = frame->binary,
                            .offset = frame->offset,
                            .fake = aliases[alias].fake};
}

/* Names the outermost frames of a whole stack by their place, since stripped code gives them no
 * name. A thread starts in the C library. A program starts in its executable, which calls it. */
static void name_root(frame_list *stack)
{
    struct frame *root = &stack->items[stack->count - 1];
    bool is_thread = runtime_is_libc(root->binary);
    if (is_thread && runtime_is_loader(root->binary))
        is_thread = false;
    else if (!is_thread && !(stack->count > 1 && runtime_is_libc(root[-1].binary) &&
                             (!root->function || alias_of(root) == PROGRAM_ROOT)))
        return;
    enum alias alias = is_thread ? THREAD_ROOT : PROGRAM_ROOT;
    rename_frame(root, alias);
    for (size_t i = stack->count - 1; i-- > 1 && runtime_is_libc(stack->items[i].binary);)
        rename_frame(&stack->items[i], alias);
}

static void normalize(struct pool *pool, frame_list *stack, bool partial)
{
    if (partial)
        rename_frame(LIST_ADD(pool, *stack), PARTIAL_PATHS);
    else
        name_root(stack);
    size_t kept = 0;
    LIST_EACH (frame, *stack) {
        /* Like malloc, the library's operator new is how every block is made, not where. */
        if (!kept && frame + 1 < stack->items + stack->count && runtime_is_library(frame->binary) &&
            runtime_is_operator_new(frame->function))
            continue;
        enum alias alias = frame->fake ? NO_ALIAS : alias_of(frame);
        if (alias != NO_ALIAS)
            rename_frame(frame, alias);
        bool renamed = frame->fake || alias != NO_ALIAS;
        if (!(renamed && kept && stack->items[kept - 1].function == frame->function))
            stack->items[kept++] = *frame;
    }
    stack->count = kept;
}

/* Where only wrappers are known, the outermost is the nearest to the decision. */
static const struct frame *own_frame(struct source_files *files, const struct context *context)
{
    const struct frame *own = python_own_frame(&context->stack);
    if (own && context->allocates)
        return own;
    own = context->stack.items;
    LIST_EACH (frame, context->stack) {
        if (runtime_is_plumbing(frame))
            continue;
        own = frame;
        if (!context->allocates || !wrappers_include(files, frame))
            break;
    }
    return own;
}

/* Only functions that return the block may lie between it and what types it: further out, a frame
 * would be that of some other block. */
static void follow_block(struct context *context)
{
    struct destination_facts sum = {.is_returned = true};
    uint64_t size = 0;
    context->element = NULL;
    for (const struct context *level = context; level && sum.is_returned; level = level->parent) {
        const struct location *location = level->location;
        if (destination_add(&sum, &size, location->destination,
                            location->element ? location->element->size : 0))
            context->element = location->element;
        sum.is_returned |=
            !location->element && location->frames.count &&
            runtime_is_operator_new(location->frames.items[location->frames.count - 1].function);
    }
    context->expression = sum.name;
}

static void build_stack(struct pool *pool, struct context *context, bool raw)
{
    for (const struct context *level = context; level; level = level->parent) {
        const struct location *location = level->location;
        LIST_EACH (frame, location->frames)
            *LIST_ADD(pool, context->stack) = *frame;
        if (!location->frames.count)
            *LIST_ADD(pool, context->stack) =
                (struct frame){.binary = location->binary, .offset = location->offset};
    }
    if (raw) {
        LIST_EACH (frame, context->stack)
            *LIST_ADD(pool, context->normal_stack) = *frame;
        normalize(pool, &context->normal_stack, context->partial);
    } else {
        normalize(pool, &context->stack, context->partial);
        context->normal_stack = context->stack;
    }
    follow_block(context);
}

void names_apply(struct model *model, bool raw)
{
    struct source_files files = source_files_open(model);
    LIST_EACH (context, model->contexts)
        if ((*context)->named) {
            build_stack(&model->pool, *context, raw);
            (*context)->own = own_frame(&files, *context);
        }
    source_files_close(&files);
}

static const char *shown(enum alias alias, bool raw)
{
    return raw ? aliases[alias].functions[0] : aliases[alias].shown;
}

const char *names_datacentric_root(bool raw)
{
    return shown(DATACENTRIC, raw);
}

const char *names_of_kind(enum object_kind kind, bool raw)
{
    if (kind == OBJECT_HEAP || kind == OBJECT_MAPPED)
        return shown(HEAP_ALLOCATION, raw);
    return shown(kind == OBJECT_STATIC ? STATIC_VARIABLE : UNKNOWN_ATTRIBUTE, raw);
}

const char *names_of_frame(struct pool *pool, const struct frame *frame)
{
    if (frame->function)
        return frame->function;
    return pool_format(pool, "%s%s0x%" PRIx64, frame->binary ? frame->binary->name : "",
                       frame->binary ? "+" : "", frame->offset);
}
