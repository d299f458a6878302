#include "symbols/lookup.h"

#include <string.h>

#include "base/phrase.h"

static size_t first_from(target_list targets, uint64_t offset)
{
    size_t low = 0, high = targets.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (targets.items[middle].offset < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

target_list lookup_range(target_list targets, uint64_t start, uint64_t end)
{
    size_t first = first_from(targets, start), last = first;
    while (last < targets.count && targets.items[last].offset < end)
        last++;
    return first < last ? (target_list){targets.items + first, last - first, 0} : (target_list){0};
}

const char *lookup_keep(struct lookup *lookup, const char *text)
{
    return model_string(lookup->model, phrase_as_utf8(&lookup->pool, text));
}

/* The innermost symbol, and of its aliases the one that people call: strdup, not __GI___strdup. */
static bool is_better(const struct target *target, const char *name, uint64_t start)
{
    if (!target->symbol || start != target->symbol_start)
        return !target->symbol || start > target->symbol_start;
    int order = ORDER(strspn(name, "_"), strspn(target->symbol, "_"));
    return order ? order < 0 : strlen(name) < strlen(target->symbol);
}

static void offer_symbol(void *argument, const GElf_Sym *symbol, const char *name)
{
    const struct lookup *lookup = argument;
    int type = GELF_ST_TYPE(symbol->st_info);
    if (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE)
        return;
    target_list covered =
        lookup_range(lookup->code, symbol->st_value, symbol->st_value + symbol->st_size);
    LIST_EACH (target, covered)
        if (*name && is_better(target, name, symbol->st_value)) {
            target->symbol = name;
            target->symbol_start = symbol->st_value;
        }
}

void lookup_symbols(struct lookup *lookup)
{
    image_each_symbol(lookup->image.main.elf, offer_symbol, lookup);
    image_each_symbol(lookup->image.debug.elf, offer_symbol, lookup);
}

const char *lookup_symbol_at(const struct lookup *lookup, uint64_t offset)
{
    target_list known = lookup_range(lookup->code, offset, offset + 1);
    struct target target = {.offset = offset};
    if (!known.count)
        lookup_symbols(&(struct lookup){.image = lookup->image, .code = {&target, 1, 0}});
    return known.count ? known.items->symbol : target.symbol;
}
