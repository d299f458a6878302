/*
 * Every form of C++'s operator new and delete, by mangled name. Those of jemalloc and tcmalloc
 * bypass malloc, so their blocks are tracked here. Any other is only forwarded to: the standard
 * library's calls malloc. Exceptions pass through, since no hook holds anything across the call.
 */
#include <dlfcn.h>
#include <string.h>

#include "context/dynamic.h"
#include "entry/hooks.h"

enum trait { BASIC = 0, DERIVED = 1, ALIGNED = 2, NOTHROW = 4, SIZED = 8 };

/* clang-format off */
#define NEW_FORMS(X) \
    X(_Znwm, BASIC) X(_Znam, DERIVED) \
    X(_ZnwmRKSt9nothrow_t, DERIVED | NOTHROW) X(_ZnamRKSt9nothrow_t, DERIVED | NOTHROW) \
    X(_ZnwmSt11align_val_t, ALIGNED) X(_ZnamSt11align_val_t, DERIVED | ALIGNED) \
    X(_ZnwmSt11align_val_tRKSt9nothrow_t, DERIVED | ALIGNED | NOTHROW) \
    X(_ZnamSt11align_val_tRKSt9nothrow_t, DERIVED | ALIGNED | NOTHROW)
#define DELETE_FORMS(X) \
    X(_ZdlPv, BASIC) X(_ZdaPv, DERIVED) X(_ZdlPvm, DERIVED) X(_ZdaPvm, DERIVED) \
    X(_ZdlPvRKSt9nothrow_t, DERIVED) X(_ZdaPvRKSt9nothrow_t, DERIVED) \
    X(_ZdlPvSt11align_val_t, ALIGNED) X(_ZdaPvSt11align_val_t, DERIVED | ALIGNED) \
    X(_ZdlPvmSt11align_val_t, DERIVED | ALIGNED | SIZED) \
    X(_ZdaPvmSt11align_val_t, DERIVED | ALIGNED | SIZED) \
    X(_ZdlPvSt11align_val_tRKSt9nothrow_t, DERIVED | ALIGNED) \
    X(_ZdaPvSt11align_val_tRKSt9nothrow_t, DERIVED | ALIGNED)

/* Each takes at most three words, in registers, so one signature passes on those of any form. */
typedef void *new_operator(size_t bytes, size_t second, size_t third);
typedef void delete_operator(void *block, size_t second, size_t third);

#define DECLARE_NEW(name, traits) EXPORT new_operator name;
#define DECLARE_DELETE(name, traits) EXPORT delete_operator name;
NEW_FORMS(DECLARE_NEW)
DELETE_FORMS(DECLARE_DELETE)

#define FORM_NUMBER(name, traits) FORM##name,
enum form_number { NEW_FORMS(FORM_NUMBER) DELETE_FORMS(FORM_NUMBER) FORMS };

#define FORM_NAME(name, traits) #name,
static const char *const names[FORMS] = {NEW_FORMS(FORM_NAME) DELETE_FORMS(FORM_NAME)};
/* clang-format on */

static struct form {
    void *next;
    bool bypasses_malloc;
} forms[FORMS];

static bool resolved;

static void resolve(void)
{
    bool was_inside = this_thread.inside;
    hook_needs_host();
    this_thread.inside = true;
    for (int form = 0; form < FORMS; form++) {
        forms[form].next = dlsym(RTLD_NEXT, names[form]);
        forms[form].bypasses_malloc = host_is_allocator_code((uintptr_t)forms[form].next);
    }
    this_thread.inside = was_inside;
    resolved = true;
}

/*
 * There is no next operator when the linker has dropped libstdc++ because -lredspy offered all that
 * the program wanted of it. We then do as the standard says.
 */
extern void (*_ZSt15get_new_handlerv(void))(void) __attribute__((weak));

typedef void (*new_handler)(void);

/* The library may have come with a plug-in, after the weak reference was bound. */
static new_handler find_new_handler(void *library)
{
    new_handler (*get)(void) = _ZSt15get_new_handlerv;
    if (!get && library)
        get = dlsym(library, "_ZSt15get_new_handlerv");
    return get ? get() : NULL;
}

static NOINLINE void *new_without_library(unsigned traits, size_t bytes, size_t alignment)
{
    new_operator *basic = traits & ALIGNED ? _ZnwmSt11align_val_t : _Znwm;
    if (traits & DERIVED && !host_is_our_address((uintptr_t)basic))
        return basic(bytes, alignment, 0); /* the program has replaced it */
    void *library = NULL;
    for (;;) {
        size_t least = bytes ? bytes : 1;
        void *block = traits & ALIGNED ? memalign(alignment, least) : malloc(least);
        if (block || traits & NOTHROW)
            return block;
        library = dlopen("libstdc++.so.6", RTLD_LAZY);
        new_handler handler = find_new_handler(library);
        if (!handler)
            break;
        handler();
    }
    void (*throw_bad_alloc)(void) = library ? dlsym(library, "_ZSt17__throw_bad_allocv") : NULL;
    if (throw_bad_alloc)
        throw_bad_alloc();
    abort(); /* as an exception that nothing catches would */
}

static NOINLINE void delete_without_library(unsigned traits, void *block, size_t alignment)
{
    if (!(traits & DERIVED))
        free(block);
    else if (traits & ALIGNED)
        _ZdlPvSt11align_val_t(block, alignment, 0);
    else
        _ZdlPv(block, 0, 0);
}

/*
 * libstdc++ rounds an aligned size up before malloc sees it. True if the block is to be noted anew.
 */
static NOINLINE bool forget_if_rounded(void *block, size_t bytes, size_t alignment)
{
    struct block record;
    if (!block || !(bytes & (alignment - 1)) || !tracking_find_holder((uintptr_t)block, &record) ||
        record.start != (uintptr_t)block || record.bytes != (bytes | (alignment - 1)) + 1)
        return false;
    block_id id =
        tracking_forget_quickly(record.start) ? 0 : tracking_find_start(record.start, &record);
    if (id)
        tracking_forget(id, &record);
    return true;
}

#define DEFINE_NEW(name, traits)                                                                   \
    void *name(size_t bytes, size_t second, size_t third)                                          \
    {                                                                                              \
        if (unlikely(!resolved))                                                                   \
            resolve();                                                                             \
        const struct form *form = &forms[FORM##name];                                              \
        new_operator *next = form->next;                                                           \
        if (unlikely(!next))                                                                       \
            return new_without_library(traits, bytes, second);                                     \
        if (!host.tracked || (!form->bypasses_malloc && !((traits)&ALIGNED)))                      \
            return next(bytes, second, third);                                                     \
        void *block = next(bytes, second, third);                                                  \
        if (form->bypasses_malloc || forget_if_rounded(block, bytes, second))                      \
            HOOK_NOTE(block, bytes, BLOCK_RECYCLED);                                               \
        return block;                                                                              \
    }

#define DEFINE_DELETE(name, traits)                                                                \
    void name(void *block, size_t second, size_t third)                                            \
    {                                                                                              \
        if (unlikely(!resolved))                                                                   \
            resolve();                                                                             \
        const struct form *form = &forms[FORM##name];                                              \
        if (form->bypasses_malloc && !tracking_forget_quickly((uintptr_t)block))                   \
            hook_forget_freed_block(block);                                                        \
        if (likely(form->next))                                                                    \
            ((delete_operator *)form->next)(block, second, third);                                 \
        else                                                                                       \
            delete_without_library(traits, block, (traits)&SIZED ? third : second);                \
    }

NEW_FORMS(DEFINE_NEW)
DELETE_FORMS(DEFINE_DELETE)

static const struct form *form_named(const char *name)
{
    for (int form = 0; form < FORMS && name[0] == '_' && name[1] == 'Z'; form++)
        if (strcmp(name, names[form]) == 0)
            return &forms[form];
    return NULL;
}

static bool has_no_next(const char *name)
{
    return form_named(name) && !form_named(name)->next;
}

static bool only_forwards(const char *name)
{
    const struct form *form = form_named(name);
    return form && form->next && !form->bypasses_malloc && !strstr(name, "align_val_t");
}

static void note_if_linked(const struct module *module, void *linked)
{
    *(bool *)linked |= dynamic_needs(module, "libredspy");
}

/*
 * In a C program, a C++ plug-in would find our operators before its own or its libstdc++'s, and we
 * could not tell which those are. So we withdraw ours. In a C++ program, calls that are not bound
 * yet need not come through those that only forward.
 */
void operators_start(void)
{
    if (!resolved)
        resolve();
    bool linked = false; /* with -lredspy, the program may be counting on ours */
    modules_each(note_if_linked, &linked);
    const struct module *library = module_at((uintptr_t)operators_start);
    if (library && !linked)
        dynamic_withdraw(library, forms[FORM_Znwm].next ? only_forwards : has_no_next);
}
