#include "findings/site_ids.h"

#include <inttypes.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "symbols/python.h"

static uint64_t mix_text(uint64_t hash, const char *text, size_t length)
{
    return XXH64(text, length, hash);
}

/* Compilers number their clones and local statics: "f.constprop.0", "table.3", "f() [clone...". */
static uint64_t mix_name(uint64_t hash, const char *name)
{
    const char *clone = strstr(name, " [clone");
    return mix_text(hash, name, clone ? (size_t)(clone - name) : strcspn(name, "."));
}

/* The executable's own name is left out, since builds are often kept side by side. */
static uint64_t mix_binary(uint64_t hash, const struct binary *binary)
{
    return binary && !binary->executable ? mix_name(hash, binary->name) : hash;
}

size_t site_ids_depth(const struct context *context)
{
    for (size_t i = 0; i < context->normal_stack.count; i++) {
        const struct frame *frame = &context->normal_stack.items[i];
        if (frame->function &&
            (strstr(frame->function, "._omp_fn.") || strstr(frame->function, "omp_outlined")))
            return i + 1;
    }
    return context->normal_stack.count;
}

static uint64_t mix_ordinal(uint64_t hash, unsigned ordinal)
{
    return ordinal ? XXH64(&ordinal, sizeof ordinal, hash) : hash;
}

/* The callee counts where no frame shows it: it is the allocator, or it left by a tail call. */
static uint64_t mix_call(uint64_t hash, struct call_place call, const char *inner_function)
{
    if (call.callee && !(inner_function && mix_name(0, inner_function) == mix_name(0, call.callee)))
        hash = mix_name(hash, call.callee);
    if (call.part)
        hash = mix_text(hash, call.part, strlen(call.part));
    return mix_ordinal(hash, call.ordinal);
}

/* Of Python's frames only the user's count: an upgrade changes the others, and native ones. */
static uint64_t hash_of_python_path(const struct context *context)
{
    uint64_t hash = 0;
    LIST_EACH (frame, context->stack)
        if (frame == context->own || (frame->python && !python_is_library(frame))) {
            const char *file = basename(frame->file);
            hash = mix_name(mix_text(hash, file, strlen(file)), frame->function);
        }
    return hash;
}

/*
 * A package's own sites come and go from run to run, and would renumber the others of their
 * function. So without a finding, whose id is to outlast an upgrade, each goes by its frames in the
 * package.
 */
static uint64_t mix_package(uint64_t hash, const struct memory_site *site)
{
    const struct context *context = site->object->context;
    if (site->shown || !python_is_inside_package(site->object))
        return hash;
    for (const struct frame *frame = context->stack.items; frame < context->own; frame++) {
        uint64_t place = frame->python ? frame->line : frame->offset;
        hash = XXH64(&place, sizeof place, frame->python ? mix_name(hash, frame->function) : hash);
    }
    return hash;
}

static uint64_t hash_of_path(const struct context *context, bool with_ordinals)
{
    if (python_titles(context))
        return hash_of_python_path(context);
    uint64_t hash = 0;
    const char *inner_function = NULL;
    frame_list path = context->normal_stack;
    path.count = site_ids_depth(context);
    LIST_EACH (frame, path) {
        struct call_place call = frame->call;
        call.ordinal = with_ordinals ? call.ordinal : 0;
        if (frame->function)
            hash = mix_call(mix_name(hash, frame->function), call, inner_function);
        else if (frame->binary)
            hash = XXH64(&frame->offset, sizeof frame->offset, mix_binary(hash, frame->binary));
        inner_function = frame->function;
    }
    /* Only their numbers tell apart the OpenMP regions of one function. */
    if (path.count < context->normal_stack.count && inner_function)
        hash = mix_text(hash, inner_function, strlen(inner_function));
    return hash;
}

static uint64_t hash_of_object(const struct object *object, bool with_ordinals)
{
    const struct variable *variable = object->variable;
    if (!variable) {
        uint64_t hash = object->context ? hash_of_path(object->context, with_ordinals) : 0;
        hash = object->name ? mix_text(hash, object->name, strlen(object->name)) : hash;
        return object->merged ? mix_name(hash, "merged") : hash;
    }
    uint64_t hash =
        mix_name(mix_binary(0, variable->binary), variable->symbol ? variable->symbol : "");
    return mix_ordinal(hash, with_ordinals ? variable->ordinal : 0);
}

uint64_t site_ids_family(const struct memory_site *site)
{
    return hash_of_object(site->object, false);
}

int site_ids_order(const struct memory_site *a, const struct memory_site *b)
{
    return strcmp(a->id, b->id);
}

static int compare_paths(const frame_list *a, const frame_list *b)
{
    if (a->count != b->count)
        return ORDER(a->count, b->count);
    for (size_t i = a->count; i-- > 0;)
        if (a->items[i].line != b->items[i].line)
            return ORDER(a->items[i].line, b->items[i].line);
    for (size_t i = a->count; i-- > 0;)
        if (a->items[i].offset != b->items[i].offset)
            return ORDER(a->items[i].offset, b->items[i].offset);
    return 0;
}

static int compare_places(const void *left, const void *right)
{
    const struct memory_site *a = *(struct memory_site *const *)left;
    const struct memory_site *b = *(struct memory_site *const *)right;
    const struct variable *first = a->object->variable, *second = b->object->variable;
    int order = site_ids_order(a, b);
    if (order)
        return order;
    if (first && second)
        return first->line != second->line ? ORDER(first->line, second->line)
                                           : ORDER(first->offset, second->offset);
    if (a->object->context && b->object->context)
        return compare_paths(&a->object->context->normal_stack, &b->object->context->normal_stack);
    return 0;
}

static void set_id(struct memory_site *site, uint64_t hash)
{
    snprintf(site->id, sizeof site->id, "%012" PRIx64, hash >> 16);
}

void site_ids_assign(struct memory_site **sites, size_t count)
{
    for (size_t i = 0; i < count; i++)
        set_id(sites[i], mix_package(hash_of_object(sites[i]->object, true), sites[i]));
    pool_sort(sites, count, sizeof(void *), compare_places);
    for (size_t first = 0, i = 1; i < count; i++)
        if (site_ids_order(sites[first], sites[i]))
            first = i;
        else
            set_id(sites[i], XXH64(sites[first]->id, strlen(sites[first]->id), i - first));
}
