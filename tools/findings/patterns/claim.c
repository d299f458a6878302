#include "findings/patterns/claim.h"

#include <inttypes.h>

enum { FEWEST_ELEMENTS = 16 };

/* What a block of that size takes from glibc. Other allocators round small sizes much alike. */
static uint64_t chunk_bytes(double block_bytes)
{
    uint64_t bytes = ((uint64_t)block_bytes + 8 + 15) / 16 * 16;
    return bytes < 32 ? 32 : bytes;
}

struct element claim_guessed_element(const struct content_figures *figures)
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

const struct width_figures *claim_figures_at(const struct contents *contents, uint64_t size)
{
    return size <= 8 && __builtin_popcountll(size) == 1
               ? contents->figures.widths[__builtin_ctzll(size)]
               : NULL;
}

bool claim_is_float_zeros(const struct claim *claim)
{
    const struct float_figures *floats = claim->figures ? claim->figures->floats : NULL;
    return claim->element.kind == CONTENT_FLOAT && floats && !floats->has_nan &&
           floats->minimum == 0 && floats->maximum == 0;
}

bool claim_is_one_value(uint64_t bits, uint64_t size)
{
    return size >= 8 || bits >> 8 * size == (bits & UINT64_MAX >> 8 * size);
}

void claim_save_share(struct claim *claim, double share)
{
    double block =
        (double)claim->total.bytes / (double)(claim->total.blocks + !claim->total.blocks);
    const struct object *largest = &claim->contents->object;
    bool is_small =
        largest->kind == OBJECT_HEAP && largest->bytes && largest->bytes < SMALL_BLOCK_BYTES;
    if (is_small && block >= 1 && share < 1) {
        double freed = (double)(chunk_bytes(block) - chunk_bytes(block * (1 - share)));
        share = freed < block * share / 2 ? freed / block : share;
    }
    claim->savable_bytes = (uint64_t)(share * (double)claim->total.resident_bytes + 0.5);
}

void claim_shrink_to(struct claim *claim, double new_bytes)
{
    double share =
        1 - new_bytes / ((double)claim->figures->elements * (double)claim->figures->size);
    if (share >= 0.25)
        claim_save_share(claim, share);
}

double claim_entry_bytes(const struct width_figures *figures)
{
    return (double)figures->size + (figures->elements > UINT32_MAX ? 8 : 4);
}

void claim_whole_blocks(struct claim *claim, struct block_total blocks)
{
    if (4 * blocks.resident_bytes < claim->total.resident_bytes)
        return;
    /* Which of the blocks have a tail is not known, unless these are all of them. */
    if (blocks.blocks < claim->total.blocks)
        claim->unwritten_bytes = 0;
    else if (claim->unwritten_bytes)
        blocks.bytes = claim->total.bytes;
    claim->total = blocks;
    claim->savable_bytes = blocks.resident_bytes;
}

struct phrase claim_value(const struct claim *claim, uint64_t bits)
{
    uint64_t size = claim->element.size < 8 ? claim->element.size : 8;
    bits &= UINT64_MAX >> (64 - 8 * size);
    if (claim->element.kind == CONTENT_POINTER && !bits)
        return phrase_safe("NULL");
    if (claim->element.values == VALUES_UNSIGNED && claim->element.kind != CONTENT_INTEGER && bits)
        return phrase_format("%#" PRIx64, bits);
    return arrays_short_value(bits, size, claim->element.values);
}

bool claim_has_values(const struct claim *claim)
{
    return claim->figures && claim->figures->elements >= FEWEST_ELEMENTS &&
           claim->element.kind != CONTENT_TEXT;
}

bool claim_has_numbers(const struct claim *claim)
{
    return claim_has_values(claim) &&
           (claim->element.kind == CONTENT_INTEGER || claim->element.kind == CONTENT_FLOAT);
}

const struct contents *claim_original(const struct claim *claim)
{
    const struct contents *contents = claim->contents;
    if (!patterns_have(claim->pattern, TRAIT_COMPARES_BLOCKS) || !contents->snapshot)
        return NULL;
    LIST_EACH (other, contents->snapshot->contents)
        if ((*other)->item == contents->original_item && *other != contents)
            return *other;
    return NULL;
}

void claim_of_site(struct pool *pool, struct claim *claim, const struct object *object,
                   struct block_total total, bool estimated)
{
    struct contents *contents = POOL_NEW(pool, struct contents);
    *contents = (struct contents){.object = *object,
                                  .block = MODEL_UNKNOWN,
                                  .estimated = estimated,
                                  .total = total,
                                  .figures.size = 1};
    claim->contents = contents;
    claim->declared = model_element_type(object);
    claim->element = patterns_element(contents, claim->declared);
    claim->total = total;
}

const char *claim_proviso(struct pool *pool, const struct claim *claim, const char *condition)
{
    if (claim->writes == WRITES_NONE)
        return "it was not seen to change once filled, so";
    return claim->writes == WRITES_SEEN ? pool_format(pool, "it was written again; %s", condition)
                                        : condition;
}
