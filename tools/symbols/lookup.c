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

static void read_table(struct lookup *lookup, Elf *elf, Elf_Scn *section, size_t strings)
{
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        int type = GELF_ST_TYPE(symbol.st_info);
        if (symbol.st_shndx == SHN_UNDEF ||
            (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE))
            continue;
        target_list covered =
            lookup_range(lookup->code, symbol.st_value, symbol.st_value + symbol.st_size);
        LIST_EACH (target, covered) {
            const char *name = elf_strptr(elf, strings, symbol.st_name);
            if (name && *name && is_better(target, name, symbol.st_value)) {
                target->symbol = name;
                target->symbol_start = symbol.st_value;
            }
        }
    }
}

static void read_tables(struct lookup *lookup, Elf *elf)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) &&
            (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM))
            read_table(lookup, elf, section, header.sh_link);
}

void lookup_symbols(struct lookup *lookup)
{
    read_tables(lookup, lookup->image.main.elf);
    read_tables(lookup, lookup->image.debug.elf);
}
