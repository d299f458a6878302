#include "context/dynamic.h"

#include <link.h>
#include <string.h>

const Elf64_Dyn *dynamic_entries(const struct module *module)
{
    return ((const struct link_map *)module->link_map)->l_ld;
}

uintptr_t dynamic_value(const struct module *module, int64_t tag)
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
