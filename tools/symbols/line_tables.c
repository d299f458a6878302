#include "symbols/line_tables.h"

#include <gelf.h>
#include <string.h>
#include <sys/mman.h>

#include "base/compiler.h"

/* DWARF 5, section 6.2.4. */
enum { LENGTH_BYTES = 4, VERSION_BYTES = 2, SIZES_BYTES = 2, LEAST_BYTES = 12 };

static Elf_Data *find_tables(Elf *elf)
{
    size_t names;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         !elf_getshdrstrndx(elf, &names) && (section = elf_nextscn(elf, section));) {
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (name && !strcmp(name, ".debug_line") && !(header.sh_flags & SHF_COMPRESSED))
            return elf_getdata(section, NULL);
    }
    return NULL;
}

void line_tables_keep_only_files(Dwarf *dwarf)
{
    Elf_Data *data = find_tables(dwarf_getelf(dwarf));
    char *table = data ? data->d_buf : NULL;
    size_t left = table ? data->d_size : 0, before = (uintptr_t)table % PAGE_BYTES;
    if (!left || mprotect(table - before, before + left, PROT_READ | PROT_WRITE))
        return;
    while (left >= LEAST_BYTES) {
        uint32_t length, header_bytes;
        uint16_t version;
        memcpy(&length, table, sizeof length);
        memcpy(&version, table + LENGTH_BYTES, sizeof version);
        if (length > left - LENGTH_BYTES || length == UINT32_MAX) /* the last is for 64 bits */
            return;
        uint32_t counted = VERSION_BYTES + (version >= 5 ? SIZES_BYTES : 0);
        memcpy(&header_bytes, table + LENGTH_BYTES + counted, sizeof header_bytes);
        uint64_t kept = (uint64_t)counted + sizeof header_bytes + header_bytes;
        if (kept < length)
            memcpy(table, &(uint32_t){(uint32_t)kept}, sizeof length);
        table += LENGTH_BYTES + (size_t)length;
        left -= LENGTH_BYTES + (size_t)length;
    }
}
