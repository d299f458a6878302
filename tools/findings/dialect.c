#include "findings/dialect.h"

#include <fnmatch.h>

enum { INTEGER_WIDTHS = 4 };

static const struct {
    const char *signed_names[INTEGER_WIDTHS];
    const char *unsigned_names[INTEGER_WIDTHS]; /* NULL in a language without such types */
    const char *single;
    const char *flag; /* for 0 and 1, where an integer may not do */
} types[DIALECTS] = {
    [DIALECT_C] = {{"int8_t", "int16_t", "int32_t", "int64_t"},
                   {"uint8_t", "uint16_t", "uint32_t", "uint64_t"},
                   "float"},
    [DIALECT_FORTRAN] = {{"integer(int8)", "integer(int16)", "integer(int32)", "integer(int64)"},
                         {NULL},
                         "real(real32)",
                         "logical(int8) or integer(int8)"},
    [DIALECT_NUMPY] = {{"np.int8", "np.int16", "np.int32", "np.int64"},
                       {"np.uint8", "np.uint16", "np.uint32", "np.uint64"},
                       "np.float32"},
    [DIALECT_RUST] = {{"i8", "i16", "i32", "i64"}, {"u8", "u16", "u32", "u64"}, "f32"},
};

static enum dialect dialect_of_file(const char *file)
{
    if (file && !fnmatch("*.@(f|for|ftn|f[0-9][0-9])", file, FNM_EXTMATCH | FNM_CASEFOLD))
        return DIALECT_FORTRAN;
    return file && !fnmatch("*.rs", file, 0) ? DIALECT_RUST : DIALECT_C;
}

static bool is_numpy(const struct frame *frame)
{
    return frame->binary && !fnmatch("_multiarray_umath.*", frame->binary->name, 0);
}

static bool is_in_numpy(const frame_list *stack)
{
    LIST_EACH (frame, *stack)
        if (frame->python || is_numpy(frame))
            return !frame->python;
    return false;
}

enum dialect dialect_of_context(const struct context *context)
{
    const struct frame *own = context ? context->own : NULL;
    if (own && (own->python ? is_in_numpy(&context->stack) : is_numpy(own)))
        return DIALECT_NUMPY;
    return dialect_of_file(own ? own->file : NULL);
}

enum dialect dialect_of_object(const struct object *object)
{
    if (object->python)
        return DIALECT_NUMPY;
    return object->variable ? dialect_of_file(object->variable->file)
                            : dialect_of_context(object->context);
}

struct number_type dialect_integer(enum dialect dialect, int64_t minimum, int64_t maximum)
{
    if (types[dialect].flag && minimum >= 0 && maximum <= 1)
        return (struct number_type){types[dialect].flag, 1, false};
    bool is_signed = minimum < 0 || !types[dialect].unsigned_names[0];
    size_t order = 0;
    for (; order < INTEGER_WIDTHS - 1; order++) {
        int64_t range = (int64_t)1 << (8 << order);
        if (minimum >= -range / 2 && maximum < (is_signed ? range / 2 : range))
            break;
    }
    const char *const *names =
        is_signed ? types[dialect].signed_names : types[dialect].unsigned_names;
    return (struct number_type){names[order], (uint64_t)1 << order, false};
}

struct number_type dialect_single(enum dialect dialect)
{
    return (struct number_type){types[dialect].single, sizeof(float), true};
}
