#include "findings/python_advice.h"

#include <inttypes.h>
#include <string.h>

#include "findings/patterns/claim.h"
#include "measure/python.h"

enum { CATEGORY_BYTES = 32 }; /* in the index of categories, and in its hash table */

enum { MANY_CATEGORIES_SHARES = 32 }; /* of the rows: a reader hashes and sorts each chunk's own */

static const char provisional[] = "those values hold for this input only";

/* pandas's codes are signed. */
static uint64_t code_bytes(uint64_t categories)
{
    return categories < INT8_MAX ? 1 : categories < INT16_MAX ? 2 : 4;
}

static uint64_t saving_as_category(const struct python_data *data)
{
    const struct copy_figures *repeats = &data->repeats;
    uint64_t freed =
        repeats->count * (sizeof(void *) - code_bytes(repeats->distinct)) + repeats->copy_bytes;
    uint64_t cost = repeats->distinct * CATEGORY_BYTES;
    return python_is_column(data) && 2 * repeats->distinct <= repeats->count && freed > cost
               ? freed - cost
               : 0;
}

uint64_t python_advice_saving(const struct python_data *data)
{
    uint64_t saving = saving_as_category(data), resident = data->contents->total.resident_bytes;
    const struct copy_figures *repeats = &data->repeats;
    /* A sample cannot tell a few copies from none. */
    bool is_sure = !repeats->estimated || repeats->distinct <= repeats->count - repeats->count / 8;
    if (!saving && data->form != PYTHON_ARROW_COLUMN && is_sure)
        saving = repeats->copy_bytes;
    /* A line's arenas hold its other objects too, so its strings are weighed by themselves. */
    bool is_weighty = data->form == PYTHON_OBJECTS && saving >= PYTHON_ARENA_BYTES &&
                      repeats->distinct <= repeats->count / 2;
    return saving < resident / 10 && !is_weighty ? 0 : saving < resident ? saving : resident;
}

void python_advice_adjust(struct claims *claims)
{
    struct claim *of = claims->of;
    const struct python_data *data = of->contents->object.python;
    /* numpy packs nothing smaller than a byte but flags, and a guess at those is a passing mask. */
    if (of->element.size == 1 && of->dialect == DIALECT_NUMPY &&
        (!data || !data->variable || of[PATTERN_DICTIONARY].code_bits > 1))
        of[PATTERN_DICTIONARY].savable_bytes = 0;
    if (!data)
        return;
    of[PATTERN_RUNS].savable_bytes *=
        of[PATTERN_RUNS].of_zero_pages && data->form == PYTHON_ARRAY && data->kind != 'O';
    of[PATTERN_FIELDS].savable_bytes = 0;
    if (data->element.kind == DECLARED_OTHER)
        of[PATTERN_SPARSE].savable_bytes = 0;
    /* A cast is one word. */
    of[PATTERN_DICTIONARY].discount = 0.25;
    of[PATTERN_SPARSE].discount = data->form == PYTHON_ARRAY ? 0 : 0.15;
    if (!python_is_column(data))
        return;
    struct claim *category = &of[PATTERN_DICTIONARY];
    uint64_t distinct = category->contents->figures.distinct;
    bool holds = category->savable_bytes;
    of[PATTERN_SEQUENCE].savable_bytes = category->savable_bytes = 0;
    if (holds)
        claim_shrink_to(category, (double)(category->figures->elements * code_bytes(distinct) +
                                           distinct * CATEGORY_BYTES));
}

static const char *shape_of(struct pool *pool, const struct claim *claim,
                            const struct python_data *data)
{
    if (data->form == PYTHON_OBJECTS)
        return pool_format(pool, "%s str and bytes objects",
                           phrase_count(data->repeats.count).text);
    const char *shape = "";
    LIST_EACH (length, data->shape)
        shape = pool_format(pool, "%s%s%s", shape, *shape ? " x " : "", phrase_count(*length).text);
    shape =
        pool_format(pool, "%s[%s]", data->form == PYTHON_LIST ? "list" : data->element.name, shape);
    return claim->total.blocks > 1 && data->form != PYTHON_ARROW_COLUMN
               ? pool_format(pool, "%s and %s more", shape,
                             phrase_count(claim->total.blocks - 1).text)
               : shape;
}

/* numpy computes in the dtype of its operands, where C would promote them. */
static const char *warning_of(const char *dtype)
{
    if (!strcmp(dtype, "category"))
        return "";
    return *dtype == 'f' ? "arithmetic on it will round more; "
                         : "widen it for arithmetic, which would wrap silently; ";
}

/* Casting afterwards frees memory, but only once the peak has been. */
static const char *cast_to(struct pool *pool, const struct claim *claim, const char *dtype)
{
    const struct object *object = &claim->contents->object;
    const char *change;
    if (object->python->form == PYTHON_ARRAY_COLUMN)
        change = pool_format(pool, "keep this column in an array of its own, with astype(\"%s\")",
                             dtype);
    else if (object->name)
        change = pool_format(pool, "make it with dtype=\"%s\", or else use %s.astype(\"%s\")",
                             dtype, object->name, dtype);
    else
        change = pool_format(
            pool,
            "no variable was seen to hold it; unless it is only a temporary of a function "
            "that the line calls, make it with dtype=\"%s\"",
            dtype);
    return pool_format(pool, "%s; %s%s", change, warning_of(dtype), provisional);
}

static void advise_on_repeats(struct pool *pool, const struct claim *claim,
                              const struct python_data *data, struct memory_advice *advice)
{
    const struct copy_figures *repeats = &data->repeats;
    advice->evidence = pool_format(pool, "%s%s", repeats->estimated ? "about " : "",
                                   phrase_plural(repeats->distinct, "distinct value").text);
    advice->change = saving_as_category(data) ? cast_to(pool, claim, "category")
                                              : "keep one object for each value: sys.intern(text), "
                                                "or seen.setdefault(value, value) with a dict";
    if (saving_as_category(data) && repeats->distinct > repeats->count / MANY_CATEGORIES_SHARES)
        advice->change = pool_format(
            pool,
            "%s; with so many values, making the categories can raise the peak, so measure it",
            advice->change);
    if (data->form == PYTHON_OBJECTS)
        advice->change = pool_format(
            pool, "%s; in a loop, the line is a guess: a neighbour may make them", advice->change);
}

/* NULL where the pattern's own words will do. */
static const char *change_of(struct pool *pool, const struct claim *claim,
                             const struct python_data *data)
{
    bool is_column = python_is_column(data), is_array = data->form == PYTHON_ARRAY;
    const char *name = data->variable ? claim->contents->object.name : "array";
    const char *at_rest = claim_proviso(pool, claim, "if it never changes,");
    const struct contents *original = claim_original(claim);
    switch (claim->pattern) {
    case PATTERN_NARROW:
        return cast_to(pool, claim, claim->narrow_type.name + strlen("np."));
    case PATTERN_DICTIONARY:
        if (claim->code_bits == 1)
            return pool_format(pool, "keep one bit for each element, with np.packbits; %s",
                               provisional);
        return is_column ? cast_to(pool, claim, "category")
                         : pool_format(pool,
                                       "keep the values and %" PRIu64
                                       "-bit codes, from np.unique(%s, return_inverse=True); %s",
                                       claim->code_bits, name, provisional);
    case PATTERN_SPARSE: {
        struct phrase value = claim_value(claim, claim->figures->common_bits);
        if (is_column)
            return pool_format(pool, "use %s.astype(pd.SparseDtype(\"%s\", %s))", name,
                               data->element.name,
                               strstr(value.text, "nan") ? "np.nan" : value.text);
        return claim->figures->common_bits || !is_array
                   ? NULL
                   : "build it as a sparse matrix, such as scipy.sparse.csr_matrix";
    }
    case PATTERN_ZERO:
    case PATTERN_CONSTANT:
        return pool_format(pool, "%s %s", at_rest,
                           is_array
                               ? "use np.broadcast_to(value, shape), which stores the value once"
                               : "drop the column, and keep its one value");
    case PATTERN_SEQUENCE:
        return pool_format(pool,
                           "%s use a range or a slice, or compute the elements where they are used",
                           at_rest);
    case PATTERN_DUPLICATE:
        if (is_column && original && original->object.name) /* as merge() leaves them */
            return pool_format(pool, "%s keep only one: del %s, or its frame, after its last use",
                               at_rest, original->object.name);
        return pool_format(pool, "%s use the original, or a view of it, in place of a copy",
                           at_rest);
    case PATTERN_IDLE:
        if (data->column && *data->column == '.') /* by position, which del does not take */
            return "unless other input needs it later, drop the column after its last use";
        return data->variable
                   ? pool_format(pool,
                                 "unless other input needs it later, del %s after its last use",
                                 is_column ? name : data->variable)
                   : "unless other input needs it later, del what refers to it after its last use";
    default:
        return NULL;
    }
}

static bool has_arrays(const struct snapshot *snapshot)
{
    LIST_EACH (site, snapshot->sites)
        if (dialect_of_object(&(*site)->object) == DIALECT_NUMPY)
            return true;
    return false;
}

void python_advice_reword(struct pool *pool, const struct claim *claim,
                          struct memory_advice *advice)
{
    const struct python_data *data = claim->contents->object.python;
    /* Temporaries are freed within a statement, where no call can be put. */
    if (claim->pattern == PATTERN_RETAINED && claim->snapshot->allocator == ALLOCATOR_GLIBC &&
        has_arrays(claim->snapshot))
        advice->change = "run with MALLOC_MMAP_THRESHOLD_=131072, which returns arrays as they are "
                         "freed, at some cost in time; what small blocks left stays";
    if (!data)
        return;
    advice->shape = shape_of(pool, claim, data);
    if (claim->pattern == PATTERN_DUPLICATE && data->repeats.count) {
        advise_on_repeats(pool, claim, data, advice);
        return;
    }
    const char *change = change_of(pool, claim, data);
    advice->change = change ? change : advice->change;
}
