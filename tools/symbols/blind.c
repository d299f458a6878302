#include "symbols/blind.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "symbols/image.h"

struct traits {
    bool interpreted, sanitized, defines_malloc;
};

static bool starts_sanitizer(const char *name)
{
    static const char *const starters[] = {"__asan_init", "__tsan_init", "__msan_init",
                                           "__lsan_init", "__hwasan_init"};
    for (size_t i = 0; i < COUNT_OF(starters); i++)
        if (!strcmp(name, starters[i]))
            return true;
    return false;
}

static void read_symbols(Elf *elf, Elf_Scn *section, size_t strings, struct traits *traits)
{
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(elf, strings, symbol.st_name);
        bool defined = symbol.st_shndx != SHN_UNDEF;
        /* A weak reference only asks whether a sanitizer is there. */
        if (!name || (!defined && GELF_ST_BIND(symbol.st_info) == STB_WEAK))
            continue;
        traits->sanitized |= starts_sanitizer(name);
        traits->defines_malloc |= defined && !strcmp(name, "malloc");
    }
}

static struct traits traits_of(Elf *elf)
{
    struct traits traits = {0};
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        traits.interpreted |= segment.p_type == PT_INTERP;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_DYNSYM)
            read_symbols(elf, section, header.sh_link, &traits);
    return traits;
}

static struct blind_spot blind_spot_in(Elf *elf, const char *program)
{
    GElf_Ehdr header;
    if (gelf_getehdr(elf, &header) &&
        (header.e_machine != EM_X86_64 || gelf_getclass(elf) != ELFCLASS64))
        return (struct blind_spot){"is not an x86-64 program, so it runs unprofiled", true};
    struct traits traits = traits_of(elf);
    if (traits.sanitized)
        return (struct blind_spot){"is built with a sanitizer, whose allocator must come first, "
                                   "so it runs unprofiled; build it without -fsanitize",
                                   true};
    if (!traits.interpreted && strncmp(basename(program), "ld-", 3) != 0)
        return (struct blind_spot){"is statically linked, so no library can be preloaded and only "
                                   "the programs that it starts are profiled; link it dynamically",
                                   false};
    if (traits.defines_malloc)
        return (struct blind_spot){"has its allocator linked in, so its heap blocks cannot be told "
                                   "apart; link the allocator as a shared library",
                                   false};
    return (struct blind_spot){0};
}

static bool gains_privileges(const char *program)
{
    struct stat status;
    if (stat(program, &status))
        return false;
    return ((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
           ((status.st_mode & S_ISGID) && status.st_gid != getgid()) ||
           (getuid() != 0 && getxattr(program, "security.capability", NULL, 0) > 0);
}

struct blind_spot blind_spot_of(const char *program)
{
    if (gains_privileges(program))
        return (struct blind_spot){"is setuid or setgid, or has capabilities, so the loader "
                                   "ignores LD_PRELOAD; profile a plain copy of it",
                                   false};
    struct elf_file file = {0};
    if (image_open_elf(&file, program))
        return (struct blind_spot){0};
    struct blind_spot spot = blind_spot_in(file.elf, program);
    image_close_elf(&file);
    return spot;
}
