#include "context/dynamic.h"

#include <link.h>
#include <string.h>
#include <sys/mman.h>

#include "base/system.h"

/* They end with DT_NULL. */
static const Elf64_Dyn *dynamic_entries(const struct module *module)
{
    return ((const struct link_map *)module->link_map)->l_ld;
}

/* The value of the first entry with that tag, or 0. Addresses are as in memory. */
static uintptr_t dynamic_value(const struct module *module, int64_t tag)
{
    for (const Elf64_Dyn *entry = dynamic_entries(module); entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag != tag)
            continue;
        /* The loader has added the bias, unless the section is read-only. */
        bool is_address = tag == DT_STRTAB || tag == DT_SYMTAB || tag == DT_HASH;
        uintptr_t value = entry->d_un.d_val;
        return is_address && value < module->start ? value + module->bias : value;
    }
    return 0;
}

bool dynamic_mentions(const struct module *module, const char *text)
{
    const char *names = (const char *)dynamic_value(module, DT_STRTAB);
    return names && memmem(names, dynamic_value(module, DT_STRSZ), text, strlen(text));
}

bool dynamic_needs(const struct module *module, const char *text)
{
    for (const Elf64_Dyn *entry = dynamic_entries(module); entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED &&
            strstr((const char *)dynamic_value(module, DT_STRTAB) + entry->d_un.d_val, text))
            return true;
    return false;
}

/* The loader skips a symbol whose value is 0. */
void dynamic_withdraw(const struct module *library, bool (*is_unwanted)(const char *name))
{
    Elf64_Sym *symbols = (Elf64_Sym *)dynamic_value(library, DT_SYMTAB);
    const char *strings = (const char *)dynamic_value(library, DT_STRTAB);
    const uint32_t *hash_table = (const uint32_t *)dynamic_value(library, DT_HASH);
    uint32_t count = hash_table ? hash_table[1] : 0;
    uintptr_t pages = page_floor((uintptr_t)symbols);
    size_t length = (uintptr_t)(symbols + count) - pages;
    if (system_call(SYS_mprotect, pages, length, PROT_READ | PROT_WRITE) != 0)
        return;
    for (Elf64_Sym *symbol = symbols; symbol < symbols + count; symbol++)
        if (is_unwanted(strings + symbol->st_name))
            symbol->st_value = 0;
    system_call(SYS_mprotect, pages, length, PROT_READ);
}
