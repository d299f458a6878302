#include "findings/fields.h"

#include "symbols/runtime.h"

enum { DOUBLE_ONLY_BITS = (1 << 29) - 1 }; /* the end of a mantissa, which a float does not have */

static void add_column(struct column_figures *sum, struct column_figures column)
{
    sum->varying |= column.varying | (column.reference ^ sum->reference);
    sum->magnitude |= column.magnitude;
}

void fields_merge(struct content_figures *sum, const struct content_figures *more)
{
    size_t count = more->columns.count, common = sum->columns.count;
    if (!count)
        sum->columns.count = 0;
    /* Two columns share words if they are equal modulo the strides' greatest common divisor. */
    for (size_t rest = count; rest;) {
        size_t next = common % rest;
        common = rest;
        rest = next;
    }
    for (size_t i = 0; common && i < sum->columns.count; i++)
        for (size_t other = i % common; other < count; other += common)
            add_column(&sum->columns.items[i], more->columns.items[other]);
}

/* The word at `offset` of records of `stride` bytes, of which the measured stride is a multiple
 * or a divisor. */
static struct column_figures column_at(const struct content_figures *figures, uint64_t stride,
                                       uint64_t offset)
{
    size_t first = offset / 4 % figures->columns.count;
    struct column_figures sum = figures->columns.items[first];
    for (size_t i = first + stride / 4; i < figures->columns.count; i += stride / 4)
        add_column(&sum, figures->columns.items[i]);
    return sum;
}

static bool may_be_negative(struct column_figures column)
{
    return (column.reference | column.varying) >> 31;
}

static void add_constant(struct field_list *list, struct field field, bool zero)
{
    struct field *last = list->count ? &list->fields[list->count - 1] : NULL;
    list->savable_bytes += field.size;
    field.zero = zero;
    bool alike = last && last->name == field.name && (!field.name || field.is_element);
    if (alike && !last->narrow_type && last->offset + last->size == field.offset) {
        last->size += field.size;
        last->zero &= zero;
    } else {
        list->fields[list->count++] = field;
    }
}

static void add_narrow(struct field_list *list, struct field field, struct number_type type)
{
    if (type.size >= field.size)
        return;
    field.narrow_type = type.name;
    list->savable_bytes += field.size - type.size;
    list->fields[list->count++] = field;
}

/* `low` holds all of the integer's value, in two's complement if it is `negative`. */
static void add_integer(struct field_list *list, struct field field, struct column_figures low,
                        bool negative)
{
    int64_t largest = negative ? low.magnitude : low.reference | low.varying;
    add_narrow(list, field, dialect_integer(list->dialect, negative ? -1 : 0, largest));
}

/*
 * Columns do not say which halves go together: where signs are mixed, -1 and 2^32 - 1 look alike.
 */
static bool is_sign_extension(struct column_figures low, struct column_figures high)
{
    bool always_negative = (low.reference & ~low.varying) >> 31;
    return !high.magnitude && !high.varying && (!high.reference || always_negative);
}

static bool has_short_mantissa(struct column_figures low)
{
    return !((low.reference | low.varying) & DOUBLE_ONLY_BITS);
}

static uint32_t exponent_of(uint32_t high)
{
    return high >> 20 & 0x7ff;
}

/* Every exponent that the varying bits can make must be one that a normal float has. */
static bool is_short_double(struct column_figures low, struct column_figures high)
{
    return has_short_mantissa(low) && exponent_of(high.reference & ~high.varying) >= 1023 - 126 &&
           exponent_of(high.reference | high.varying) <= 1023 + 127;
}

/* Whether two words seem to be one signed integer or round double, neither half a field. */
static bool seems_one_number(struct column_figures low, struct column_figures high)
{
    uint32_t exponent = exponent_of(high.reference);
    if (!high.magnitude)
        return low.varying && may_be_negative(low);
    return high.varying && has_short_mantissa(low) &&
           (exponent ? exponent - (1023 - 100) <= 200 : high.magnitude >> 28 >= 3);
}

/* An executable that is not position-independent lies below 4 GiB, and so does its heap. */
static bool may_be_low_pointer(struct column_figures low, struct column_figures high)
{
    uint32_t bits = low.reference | low.varying;
    return low.varying && !(high.reference | high.varying) && bits >= 4 << 20 && bits % 8 == 0;
}

static void guess_word(struct field_list *list, uint64_t offset, struct column_figures word)
{
    struct field field = {.offset = offset, .size = 4};
    if (!word.varying)
        add_constant(list, field, !word.reference);
    else
        add_integer(list, field, word, may_be_negative(word));
}

/* The upper half of a pointer or a double hardly varies, yet is no field of its own. */
static void guess_pair(struct field_list *list, uint64_t offset, struct column_figures low,
                       struct column_figures high)
{
    struct field field = {.offset = offset, .size = 8};
    uint32_t upper = high.reference | high.varying;
    bool wide_low = low.magnitude > UINT16_MAX;
    if (may_be_low_pointer(low, high))
        return;
    if (low.varying && is_sign_extension(low, high)) {
        add_integer(list, field, low, may_be_negative(high));
    } else if (high.varying && is_short_double(low, high)) {
        add_narrow(list, field, dialect_single(list->dialect));
    } else if (!seems_one_number(low, high) &&
               !(low.varying && wide_low && (upper >> 12) - 5 < 3) &&
               !(low.varying && wide_low && (upper & INT32_MAX) >> 28 >= 3)) {
        guess_word(list, offset, low);
        guess_word(list, offset + 4, high);
    }
}

static void guess_fields(const struct content_figures *figures, struct field_list *list)
{
    const struct column_figures *columns = figures->columns.items;
    bool paired = figures->columns.count % 2 == 0 &&
                  !(figures->kind == CONTENT_FLOAT && figures->size == sizeof(float));
    for (size_t i = 0; i < figures->columns.count; i += paired ? 2 : 1)
        if (paired)
            guess_pair(list, 4 * i, columns[i], columns[i + 1]);
        else
            guess_word(list, 4 * i, columns[i]);
}

/* Adds the field if it is constant, and says whether it is. */
static bool judge_constant(const struct content_figures *figures, struct field_list *list,
                           struct field field)
{
    uint32_t varying = 0, set = 0;
    for (uint64_t at = field.offset; at < field.offset + field.size; at++) {
        struct column_figures column = column_at(figures, list->stride, at);
        varying |= column.varying >> at % 4 * 8 & 0xff;
        set |= column.reference >> at % 4 * 8 & 0xff;
    }
    if (!varying && list->count < COUNT_OF(list->fields))
        add_constant(list, field, !set);
    return !varying;
}

/* An element of an array can go, but not narrow. Smaller ones than a word are text, or like it. */
static void judge_elements(const struct content_figures *figures, struct field_list *list,
                           struct field array, uint64_t size)
{
    for (uint64_t at = 0; size >= 4 && at + size <= array.size; at += size)
        judge_constant(figures, list,
                       (struct field){array.name, array.offset + at, size, .is_element = true});
}

static void judge_member(const struct content_figures *figures, struct field_list *list,
                         const struct declared_member *member)
{
    struct field field = {.name = member->name, .offset = member->offset, .size = member->size};
    if (runtime_is_opaque(member->type_name, member->name) || judge_constant(figures, list, field))
        return;
    if (member->size != member->element_size)
        judge_elements(figures, list, field, member->element_size);
    if (member->offset % 4 || member->size != member->element_size || member->size < 4)
        return;
    struct column_figures low = column_at(figures, list->stride, member->offset);
    struct column_figures high =
        column_at(figures, list->stride, member->offset + member->size - 4);
    bool is_signed = member->kind == DECLARED_SIGNED;
    if (member->kind == DECLARED_FLOAT && member->size == 8 && is_short_double(low, high))
        add_narrow(list, field, dialect_single(list->dialect));
    else if ((is_signed || (member->kind == DECLARED_UNSIGNED && !may_be_negative(high))) &&
             (member->size == 4 || (member->size == 8 && is_sign_extension(low, high))))
        add_integer(list, field, low, may_be_negative(high));
}

static void declared_fields(const struct content_figures *figures, const struct declared_type *type,
                            struct field_list *list)
{
    uint64_t measured = list->stride, end = 0;
    if (type->size % 4 || (type->size % measured && measured % type->size) ||
        type->size > 16 * SCAN_MAX_STRIDE)
        return;
    list->stride = type->size;
    LIST_EACH (member, type->members) {
        if (member->offset < end || member->offset > type->size ||
            member->size > type->size - member->offset || list->count == COUNT_OF(list->fields))
            continue;
        judge_member(figures, list, member);
        end = member->offset + member->size;
    }
}

bool fields_find(const struct content_figures *figures, const struct declared_type *declared,
                 enum dialect dialect, struct field_list *list)
{
    list->dialect = dialect;
    list->stride = 4 * figures->columns.count;
    list->count = list->savable_bytes = 0;
    if (!list->stride)
        return false;
    if (!declared)
        guess_fields(figures, list);
    else if (declared->kind == DECLARED_STRUCT)
        declared_fields(figures, declared, list);
    else if (list->stride % declared->size == 0) /* rows, as of double[N][3] */
        judge_elements(figures, list, (struct field){.size = list->stride}, declared->size);
    /* Most records have a small counter or two, so guessed fields have to save more. */
    bool constant = false, named = declared && declared->kind == DECLARED_STRUCT;
    for (size_t i = 0; i < list->count; i++)
        constant |= !list->fields[i].narrow_type;
    /* One field that is the whole record is a plain array. */
    return list->count && list->fields[0].size < list->stride &&
           (named || constant ? 8 : 4) * list->savable_bytes >= list->stride;
}
