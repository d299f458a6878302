/* By hand, since the dlopen that dlsym needs would run libc's constructors before their time. */
#include "base/imports.h"

#include <gnu/libc-version.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>

#include "base/loaded.h"
#include "base/memory.h"
#include "base/system.h"

enum { OLD_VERSION = 0x8000 };

struct library {
    struct loaded place;
    const Elf64_Sym *symbols;
    const char *names;
};

static uintptr_t value_of(const struct library *library, int64_t tag)
{
    for (const Elf64_Dyn *entry = library->place.link_map->l_ld; entry->d_tag; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader has added the bias, unless the section is read-only. */
static const void *table_of(const struct library *library, int64_t tag)
{
    uintptr_t value = value_of(library, tag), bias = library->place.link_map->l_addr;
    return (const void *)(value && value < bias ? value + bias : value);
}

static bool find_library(const void *inside, struct library *library)
{
    if (!loaded_find((uintptr_t)inside, &library->place))
        return false;
    library->symbols = table_of(library, DT_SYMTAB);
    library->names = table_of(library, DT_STRTAB);
    return library->symbols && library->names;
}

static bool are_equal(const char *left, const char *right)
{
    while (*left && *left == *right)
        left++, right++;
    return *left == *right;
}

static const Elf64_Sym *find_symbol(const struct library *library, const char *name)
{
    const struct {
        uint32_t bucket_count, first_symbol, filter_words, filter_shift;
        uint64_t filter[];
    } *table = table_of(library, DT_GNU_HASH);
    const Elf64_Half *versions = table_of(library, DT_VERSYM);
    if (!table)
        return NULL;
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (uint8_t)*letter;

    const uint32_t *buckets = (const uint32_t *)(table->filter + table->filter_words);
    const uint32_t *chains = buckets + table->bucket_count;
    for (uint32_t i = buckets[hash % table->bucket_count]; i; i++) {
        const Elf64_Sym *symbol = &library->symbols[i];
        if (!(versions && versions[i] & OLD_VERSION) &&
            are_equal(library->names + symbol->st_name, name))
            return symbol;
        if (chains[i - table->first_symbol] & 1)
            break;
    }
    return NULL;
}

static uintptr_t find_function(const struct library *library, const char *name)
{
    const Elf64_Sym *symbol = find_symbol(library, name);
    if (!symbol)
        return 0;
    uintptr_t address = library->place.link_map->l_addr + symbol->st_value;
    return ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC ? ((uintptr_t(*)(void))address)()
                                                           : address;
}

static void store(uintptr_t *slot, uintptr_t function)
{
    uintptr_t page = page_floor((uintptr_t)slot);
    bool sealed = !memory_is_writable((uintptr_t)slot, sizeof *slot);
    if (system_call(SYS_mprotect, page, PAGE_BYTES, PROT_READ | PROT_WRITE) != 0)
        return;
    *slot = function;
    if (sealed)
        system_call(SYS_mprotect, page, PAGE_BYTES, PROT_READ);
}

static void rebind(const struct library *ours, const struct library *libc, int64_t table_tag,
                   int64_t size_tag)
{
    const Elf64_Rela *entries = table_of(ours, table_tag);
    for (size_t i = 0; entries && i < value_of(ours, size_tag) / sizeof *entries; i++) {
        uint64_t type = ELF64_R_TYPE(entries[i].r_info);
        const Elf64_Sym *symbol = &ours->symbols[ELF64_R_SYM(entries[i].r_info)];
        if ((type != R_X86_64_GLOB_DAT && type != R_X86_64_JUMP_SLOT) ||
            symbol->st_shndx != SHN_UNDEF || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC)
            continue;
        uintptr_t *slot = (uintptr_t *)(ours->place.link_map->l_addr + entries[i].r_offset);
        if (loaded_holds(&libc->place, *slot))
            continue;
        uintptr_t function = find_function(libc, ours->names + symbol->st_name);
        if (function && function != *slot)
            store(slot, function);
    }
}

void imports_replace(const void *inside, const char *name, uintptr_t bound, uintptr_t function)
{
    static const int64_t tags[][2] = {{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}};
    struct library library;
    for (size_t table = 0; table < COUNT_OF(tags) && find_library(inside, &library); table++) {
        const Elf64_Rela *entries = table_of(&library, tags[table][0]);
        size_t count = entries ? value_of(&library, tags[table][1]) / sizeof *entries : 0;
        for (size_t i = table ? 0 : value_of(&library, DT_RELACOUNT); i < count; i++) {
            const Elf64_Sym *symbol = &library.symbols[ELF64_R_SYM(entries[i].r_info)];
            uint64_t type = ELF64_R_TYPE(entries[i].r_info);
            uintptr_t *slot = (uintptr_t *)(library.place.link_map->l_addr + entries[i].r_offset);
            if ((type == R_X86_64_GLOB_DAT || type == R_X86_64_JUMP_SLOT) &&
                (!bound || *slot == bound) && symbol->st_shndx == SHN_UNDEF &&
                are_equal(library.names + symbol->st_name, name))
                store(slot, function);
        }
    }
}

void *imports_find(const void *inside, const char *name)
{
    struct library library;
    return find_library(inside, &library) ? (void *)find_function(&library, name) : NULL;
}

/* The segment that holds a symbol table, while it is writable. */
static struct {
    uintptr_t start;
    size_t bytes;
    int protection;
} opened;

void imports_end_diversions(void)
{
    if (opened.bytes)
        system_call(SYS_mprotect, opened.start, opened.bytes, opened.protection);
    opened.bytes = 0;
}

/* A symbol table lies in the first segment, which older linkers also fill with code. */
static bool open_for_writing(const Elf64_Sym *symbol, uintptr_t bias)
{
    if (opened.bytes && opened.start == bias)
        return (uintptr_t)(symbol + 1) - bias <= opened.bytes;
    imports_end_diversions();
    Elf64_Ehdr header;
    Elf64_Phdr segment = {0};
    if (!memory_read(&header, bias, sizeof header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    for (size_t i = 0; i < header.e_phnum && segment.p_type != PT_LOAD; i++)
        memory_read(&segment, bias + header.e_phoff + i * sizeof segment, sizeof segment);
    int protection = PROT_READ | (segment.p_flags & PF_W ? PROT_WRITE : 0) |
                     (segment.p_flags & PF_X ? PROT_EXEC : 0);
    if (segment.p_type != PT_LOAD || (uintptr_t)(symbol + 1) - bias > segment.p_memsz ||
        system_call(SYS_mprotect, bias, segment.p_memsz, protection | PROT_WRITE) != 0)
        return false;
    opened = (__typeof__(opened)){bias, segment.p_memsz, protection};
    return true;
}

void imports_divert(const void *function, const char *name, void *(*resolver)(void))
{
    struct library library;
    Elf64_Sym *symbol =
        find_library(function, &library) ? (Elf64_Sym *)find_symbol(&library, name) : NULL;
    if (!symbol || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC ||
        find_function(&library, name) != (uintptr_t)function)
        return;
    uintptr_t bias = (uintptr_t)function - symbol->st_value;
    if (!open_for_writing(symbol, bias))
        return;
    symbol->st_value = (uintptr_t)resolver - bias;
    symbol->st_info = (uint8_t)ELF64_ST_INFO(ELF64_ST_BIND(symbol->st_info), STT_GNU_IFUNC);
}

void imports_bind_to_libc(void)
{
    struct library ours, libc;
    if (!find_library((void *)imports_bind_to_libc, &ours) ||
        !find_library(gnu_get_libc_version(), &libc))
        return;
    rebind(&ours, &libc, DT_RELA, DT_RELASZ);
    rebind(&ours, &libc, DT_JMPREL, DT_PLTRELSZ);
}

bool imports_name_us(uintptr_t address)
{
    struct library library;
    if (!find_library((const void *)address, &library))
        return false;
    for (const Elf64_Dyn *entry = library.place.link_map->l_ld; entry->d_tag; entry++)
        if (entry->d_tag == DT_NEEDED && strstr(library.names + entry->d_un.d_val, "libredspy"))
            return true;
    return false;
}
