#include "objects/symbols.h"

#include <elf.h>
#include <string.h>

struct bytes {
    const char *start; /* NULL if it would lie outside the file */
    size_t length;
};

static struct bytes part_of(struct bytes file, uint64_t offset, uint64_t length)
{
    if (offset > file.length || length > file.length - offset)
        return (struct bytes){0};
    return (struct bytes){file.start + offset, length};
}

/* Structures are copied out, since nothing says that the file has them aligned. */
static bool read_section(struct bytes file, const Elf64_Ehdr *header, uint64_t index,
                         Elf64_Shdr *section)
{
    if (header->e_shoff > file.length || index > file.length / sizeof *section)
        return false;
    struct bytes entry = part_of(file, header->e_shoff + index * sizeof *section, sizeof *section);
    if (entry.start)
        memcpy(section, entry.start, sizeof *section);
    return entry.start;
}

static bool find_table(struct bytes file, const Elf64_Ehdr *header, Elf64_Shdr *table)
{
    Elf64_Shdr section;
    if (!header->e_shoff || !read_section(file, header, 0, &section))
        return false;
    /* From 65,280 sections on, the first one holds their number. */
    uint64_t count = header->e_shnum ? header->e_shnum : section.sh_size;
    table->sh_type = SHT_NULL;
    for (uint64_t index = 0; index < count && read_section(file, header, index, &section); index++)
        if (section.sh_type == SHT_SYMTAB ||
            (section.sh_type == SHT_DYNSYM && table->sh_type != SHT_SYMTAB))
            *table = section;
    return table->sh_type != SHT_NULL;
}

static bool find_symbols(struct bytes file, struct bytes *entries, struct bytes *names)
{
    Elf64_Ehdr header;
    Elf64_Shdr table, strings;
    if (file.length < sizeof header)
        return false;
    memcpy(&header, file.start, sizeof header);
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        header.e_shentsize != sizeof table || !find_table(file, &header, &table) ||
        !read_section(file, &header, table.sh_link, &strings))
        return false;
    *entries = part_of(file, table.sh_offset, table.sh_size);
    *names = part_of(file, strings.sh_offset, strings.sh_size);
    return entries->start && names->length && names->start[names->length - 1] == '\0';
}

bool symbols_mention_in_image(const void *image, size_t bytes, const char *text)
{
    struct bytes entries, names;
    return find_symbols((struct bytes){image, bytes}, &entries, &names) &&
           memmem(names.start, names.length, text, strlen(text));
}

bool symbols_has_section(const void *image, size_t bytes, const char *name)
{
    struct bytes file = {image, bytes};
    Elf64_Ehdr header;
    Elf64_Shdr section;
    if (bytes < sizeof header)
        return false;
    memcpy(&header, image, sizeof header);
    if (!read_section(file, &header, header.e_shstrndx, &section))
        return false;
    struct bytes names = part_of(file, section.sh_offset, section.sh_size);
    return names.start && memmem(names.start, names.length, name, strlen(name));
}

bool symbols_each_in_image(const void *image, size_t bytes, enum symbol_kind kind,
                           symbol_visitor *visit, void *argument)
{
    struct bytes entries, names;
    if (!find_symbols((struct bytes){image, bytes}, &entries, &names))
        return false;

    unsigned wanted = kind == SYMBOL_VARIABLE ? STT_OBJECT : STT_FUNC;
    for (size_t at = 0; entries.length - at >= sizeof(Elf64_Sym); at += sizeof(Elf64_Sym)) {
        Elf64_Sym entry;
        memcpy(&entry, entries.start + at, sizeof entry);
        if (ELF64_ST_TYPE(entry.st_info) == wanted && entry.st_shndx != SHN_UNDEF &&
            entry.st_shndx != SHN_ABS && entry.st_name < names.length)
            visit(&(struct symbol){names.start + entry.st_name, entry.st_value, entry.st_size},
                  argument);
    }
    return true;
}
