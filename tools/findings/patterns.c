#include "findings/patterns.h"

#include "findings/fields.h"
#include "symbols/runtime.h"

enum { SHORTEST_MEAN_RUN = 16, FEWEST_ELEMENTS = 16 };

const char *const pattern_names[PATTERN_COUNT] = {
    "zero", "constant", "sequence", "duplicate", "sparse", "narrow", "dictionary", "runs", "fields",
};

double patterns_merit(const struct claim *claim)
{
    static const double ease[PATTERN_COUNT] = {1.04, 1.03, 1.02, 1.01, 0.99, 1, 0.9, 0.92, 0.75};
    return (double)claim->savable_bytes * ease[claim->pattern] * (claim->lossy ? 0.4 : 1);
}

static struct element guessed_element(const struct content_figures *figures)
{
    static const char *const integers[SCAN_WIDTHS] = {"int8", "int16", "int32", "int64"};
    uint64_t size = figures->size;
    switch (figures->kind) {
    case CONTENT_INTEGER:
        return (struct element){integers[__builtin_ctzll(size)], size, false, CONTENT_INTEGER,
                                VALUES_SIGNED};
    case CONTENT_FLOAT:
        return (struct element){size == 4 ? "float" : "double", size, false, CONTENT_FLOAT,
                                VALUES_FLOAT};
    case CONTENT_POINTER:
        return (struct element){"pointer", size, false, CONTENT_POINTER, VALUES_UNSIGNED};
    case CONTENT_TEXT:
        return (struct element){"char", 1, false, CONTENT_TEXT, VALUES_UNSIGNED};
    default:
        return (struct element){"byte", 1, false, CONTENT_BLANK, VALUES_UNSIGNED};
    }
}

static bool is_scalar(const struct declared_type *type)
{
    return type->kind < DECLARED_STRUCT && type->size <= 8 && __builtin_popcountll(type->size) == 1;
}

static struct element declared_element(const struct declared_type *type,
                                       const struct content_figures *figures)
{
    struct element element = {type->name, type->size, true, CONTENT_INTEGER, VALUES_UNSIGNED};
    if (!is_scalar(type) || type->kind == DECLARED_POINTER)
        element.kind = is_scalar(type) ? CONTENT_POINTER : CONTENT_BLANK;
    else if (type->kind == DECLARED_FLOAT)
        element = (struct element){type->name, type->size, true, CONTENT_FLOAT, VALUES_FLOAT};
    else if (type->kind == DECLARED_CHAR && figures->kind == CONTENT_TEXT)
        element.kind = CONTENT_TEXT;
    else if (type->kind != DECLARED_UNSIGNED)
        element.values = VALUES_SIGNED;
    return element;
}

/* What a block of that size takes from glibc. Other allocators round small sizes much alike. */
static uint64_t chunk_bytes(double block_bytes)
{
    uint64_t bytes = ((uint64_t)block_bytes + 8 + 15) / 16 * 16;
    return bytes < 32 ? 32 : bytes;
}

/* Takes a share off each block, as far as the allocator would let tiny ones shrink. */
static void save_share(struct claim *claim, double share)
{
    double block =
        (double)claim->total.bytes / (double)(claim->total.blocks + !claim->total.blocks);
    if (claim->contents->estimated && block >= 1 && share < 1) {
        double freed = (double)(chunk_bytes(block) - chunk_bytes(block * (1 - share)));
        share = freed < block * share / 2 ? freed / block : share;
    }
    claim->savable_bytes = (uint64_t)(share * (double)claim->total.resident_bytes + 0.5);
}

/* The saving if the elements took `new_bytes` in all. Figures may be of a sample, hence a share. */
static void shrink_to(struct claim *claim, double new_bytes)
{
    double share =
        1 - new_bytes / ((double)claim->figures->elements * (double)claim->figures->size);
    if (share >= 0.25)
        save_share(claim, share);
}

/* An element and its index, or a run's value and length. */
static double entry_bytes(const struct width_figures *figures)
{
    return (double)figures->size + (figures->elements > UINT32_MAX ? 8 : 4);
}

static void judge_sparse(struct claim *claim)
{
    const struct width_figures *figures = claim->figures;
    uint64_t others = figures->elements - figures->commons;
    if (10 * others <= figures->elements)
        shrink_to(claim, (double)others * entry_bytes(figures));
}

static void judge_narrow(struct claim *claim)
{
    const struct width_figures *figures = claim->figures;
    const struct float_figures *floats = figures->floats;
    struct number_type type = {.size = figures->size};
    if (claim->element.kind == CONTENT_INTEGER) {
        if (figures->minimum >= 0 || claim->element.values == VALUES_SIGNED)
            type = dialect_integer(claim->dialect, figures->minimum, figures->maximum);
    } else if (floats) {
        if (floats->whole && !floats->has_nan && floats->minimum <= floats->maximum &&
            floats->minimum > -0x1p53 && floats->maximum < 0x1p53)
            type =
                dialect_integer(claim->dialect, (int64_t)floats->minimum, (int64_t)floats->maximum);
        if (floats->single && type.size > sizeof(float))
            type = dialect_single(claim->dialect);
    }
    claim->narrow_type = type;
    shrink_to(claim, (double)figures->elements * (double)type.size);
}

static void judge_dictionary(struct claim *claim)
{
    const struct width_figures *figures = claim->figures;
    uint64_t distinct = claim->contents->figures.distinct;
    if (!distinct || distinct > 65536 || claim->contents->figures.size != figures->size)
        return;
    /* Packing codes into less than a byte is worth advising only where nothing else would save. */
    claim->code_bits = figures->size == 1 ? 1 : 8;
    while (distinct > (uint64_t)1 << claim->code_bits)
        claim->code_bits *= 2;
    shrink_to(claim, (double)figures->elements * (double)claim->code_bits / 8 +
                         (double)(distinct * figures->size));
}

static void judge_runs(struct claim *claim)
{
    const struct width_figures *figures = claim->figures;
    uint64_t most = figures->elements / SHORTEST_MEAN_RUN;
    claim->runs = figures->elements - figures->repeats;
    claim->lossy = claim->runs > most && claim->element.kind == CONTENT_FLOAT && figures->floats;
    if (claim->lossy)
        claim->runs = figures->floats->runs;
    if (claim->runs && claim->runs <= most)
        shrink_to(claim, (double)claim->runs * entry_bytes(figures));
}

/* Long runs of zeros can lie beside data that has none, so that the mean run is short. */
static void judge_zero_pages(struct claim *claim)
{
    uint64_t bytes = claim->contents->zero_page_bytes;
    if ((claim->savable_bytes && !claim->lossy) || claim->element.kind == CONTENT_TEXT || !bytes ||
        4 * bytes < claim->total.resident_bytes)
        return;
    claim->of_zero_pages = true;
    claim->lossy = false;
    claim->savable_bytes = bytes;
}

static void judge_sequence(struct claim *claim)
{
    const struct width_figures *figures = claim->figures;
    if (claim->element.kind == CONTENT_FLOAT ? figures->floats && figures->floats->has_step
                                             : figures->step != 0)
        shrink_to(claim, 0);
}

/* A few such blocks among a site's many are the data's nature, and no reason for a change. */
static void judge_whole_blocks(struct claim *claim, struct block_total blocks)
{
    if (4 * blocks.resident_bytes < claim->total.resident_bytes)
        return;
    claim->total = blocks;
    claim->savable_bytes = blocks.resident_bytes;
}

static bool is_all_float_zeros(const struct claim *claim)
{
    const struct float_figures *floats = claim->figures ? claim->figures->floats : NULL;
    return claim->element.kind == CONTENT_FLOAT && floats && !floats->has_nan &&
           floats->minimum == 0 && floats->maximum == 0;
}

/* Eight repeating bytes make a constant only if they hold one value of the element's size. */
static bool is_one_value(uint64_t bits, uint64_t size)
{
    return size >= 8 || bits >> 8 * size == (bits & UINT64_MAX >> 8 * size);
}

static void judge_values(struct claims *claims)
{
    const struct claim *any = &claims->of[PATTERN_SPARSE];
    enum content_kind kind = any->element.kind;
    if (!any->figures || any->figures->elements < FEWEST_ELEMENTS || kind == CONTENT_TEXT)
        return;
    judge_sparse(&claims->of[PATTERN_SPARSE]);
    if (kind != CONTENT_INTEGER && kind != CONTENT_FLOAT)
        return;
    judge_sequence(&claims->of[PATTERN_SEQUENCE]);
    judge_narrow(&claims->of[PATTERN_NARROW]);
    judge_dictionary(&claims->of[PATTERN_DICTIONARY]);
    judge_runs(&claims->of[PATTERN_RUNS]);
}

static void judge_fields(struct claim *claim, const struct declared_type *declared)
{
    struct field_list fields;
    if (!fields_find(&claim->contents->figures, declared, claim->dialect, &fields))
        return;
    if (!declared)
        claim->element = (struct element){"record", fields.stride, false, CONTENT_BLANK, 0};
    save_share(claim, (double)fields.savable_bytes / (double)fields.stride);
}

static const struct width_figures *figures_at(const struct contents *contents, uint64_t size)
{
    return size <= 8 && __builtin_popcountll(size) == 1
               ? contents->figures.widths[__builtin_ctzll(size)]
               : NULL;
}

struct claims patterns_judge(const struct contents *contents, const struct declared_type *declared,
                             enum dialect dialect)
{
    struct element element = declared ? declared_element(declared, &contents->figures)
                                      : guessed_element(&contents->figures);
    /* Two halves that alternate all the way, as those of 9.81 seem to, are one wide value. */
    if (!declared && contents->constant.resident_bytes == contents->total.resident_bytes &&
        element.kind != CONTENT_TEXT && !is_one_value(contents->constant_bits, element.size))
        element = guessed_element(&(struct content_figures){.kind = element.kind, .size = 8});
    struct claim blank = {.contents = contents,
                          .element = element,
                          .dialect = dialect,
                          .figures = figures_at(contents, element.size),
                          .total = contents->total};
    struct claims claims;
    for (enum pattern pattern = 0; pattern < PATTERN_COUNT; pattern++) {
        claims.of[pattern] = blank;
        claims.of[pattern].pattern = pattern;
    }
    if (declared && runtime_is_opaque(declared->name, NULL))
        return claims;
    /* An array of structs can still be sparse, word by word. */
    if (declared && !is_scalar(declared)) {
        struct claim *sparse = &claims.of[PATTERN_SPARSE];
        sparse->element = guessed_element(&contents->figures);
        sparse->element.kind = sparse->element.kind == CONTENT_TEXT ? CONTENT_TEXT : CONTENT_BLANK;
        sparse->figures = figures_at(contents, sparse->element.size);
    }
    bool zeros = is_all_float_zeros(&blank);
    judge_whole_blocks(&claims.of[PATTERN_ZERO], zeros ? contents->total : contents->zero);
    if (!zeros && is_one_value(contents->constant_bits, element.size))
        judge_whole_blocks(&claims.of[PATTERN_CONSTANT], contents->constant);
    if (contents->copies.resident_bytes) {
        claims.of[PATTERN_DUPLICATE].savable_bytes = contents->copies.resident_bytes;
    }
    judge_values(&claims);
    judge_zero_pages(&claims.of[PATTERN_RUNS]);
    judge_fields(&claims.of[PATTERN_FIELDS], declared);
    /* Rows of a narrow matrix are no records. */
    if (claims.of[PATTERN_FIELDS].savable_bytes <= claims.of[PATTERN_NARROW].savable_bytes)
        claims.of[PATTERN_FIELDS].savable_bytes = 0;
    bool uniform =
        claims.of[PATTERN_ZERO].savable_bytes + claims.of[PATTERN_CONSTANT].savable_bytes ==
        contents->total.resident_bytes;
    for (enum pattern pattern = PATTERN_SPARSE; pattern < PATTERN_COUNT; pattern++)
        claims.of[pattern].trivial = uniform;
    return claims;
}
