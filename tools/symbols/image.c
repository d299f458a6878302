#include "symbols/image.h"

#include <dlfcn.h>
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/message.h"

#define DEBUG_FOLDER "/usr/lib/debug"

int image_open_elf(struct elf_file *file, const char *name)
{
    struct stat status;
    if (stat(name, &status))
        return errno;
    if (!S_ISREG(status.st_mode) || status.st_size < EI_NIDENT)
        return ENOEXEC;
    int descriptor = open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0)
        return errno;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    if (elf_kind(elf) != ELF_K_ELF) {
        elf_end(elf);
        close(descriptor);
        return ENOEXEC;
    }
    *file = (struct elf_file){elf, descriptor, name};
    return 0;
}

void image_close_elf(struct elf_file *file)
{
    if (file->elf) {
        elf_end(file->elf);
        close(file->descriptor);
    }
    *file = (struct elf_file){0};
}

void image_each_symbol(Elf *elf, symbol_visitor *visit, void *argument)
{
    GElf_Shdr header;
    GElf_Sym symbol;
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) ||
            (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        const Elf_Data *names = elf_getdata(elf_getscn(elf, header.sh_link), NULL);
        const char *text = names && names->d_size ? names->d_buf : NULL;
        if (!text || text[names->d_size - 1])
            continue;
        for (int i = 0; data && gelf_getsym(data, i, &symbol); i++)
            if (symbol.st_shndx != SHN_UNDEF && symbol.st_name && symbol.st_name < names->d_size)
                visit(argument, &symbol, text + symbol.st_name);
    }
}

static const char *as_hex(struct pool *pool, const void *bytes, ssize_t size)
{
    char *digits = pool_allocate(pool, size > 0 ? 2 * (size_t)size + 1 : 1, 1);
    for (ssize_t i = 0; i < size; i++)
        snprintf(digits + 2 * i, 3, "%02x", ((const unsigned char *)bytes)[i]);
    return digits;
}

static bool has_build_id(struct pool *pool, Elf *elf, const char *build_id)
{
    const void *bytes = NULL;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
    return !strcmp(as_hex(pool, bytes, size), build_id);
}

static bool is_same_build(struct pool *pool, const struct elf_file *file,
                          const struct binary *binary)
{
    if (binary->build_id)
        return has_build_id(pool, file->elf, binary->build_id);
    struct stat status;
    return !fstat(file->descriptor, &status) && (uint64_t)status.st_size == binary->file_bytes &&
           (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec ==
               binary->modified_ns;
}

static void open_main(struct image *image, struct pool *pool, const struct binary *binary)
{
    int error = image_open_elf(&image->main, binary->file_name);
    if (error == ENOEXEC) {
        image->gap = "is not a binary any more, so its code has no names";
    } else if (error) {
        image->gap =
            pool_format(pool, "cannot be read (%s), so its code has no names", strerror(error));
    } else if (!is_same_build(pool, &image->main, binary)) {
        image->gap = "has changed since the run, so its code has no names";
        image_close_elf(&image->main);
    }
}

/* What a debug file must match: a build ID, or else the checksum of a debug link. */
struct wanted_file {
    const char *build_id;
    GElf_Word checksum;
};

static bool has_checksum(Elf *elf, GElf_Word checksum)
{
    size_t size = 0;
    const char *bytes = elf_rawfile(elf, &size);
    return bytes && crc32_z(0, (const Bytef *)bytes, size) == checksum;
}

static bool try_file(struct elf_file *file, struct pool *pool, struct wanted_file wanted,
                     const char *name)
{
    if (!name || image_open_elf(file, name))
        return false;
    if (wanted.build_id ? has_build_id(pool, file->elf, wanted.build_id)
                        : has_checksum(file->elf, wanted.checksum))
        return true;
    image_close_elf(file);
    return false;
}

/* The cached file's name. libdebuginfod brings a whole HTTP stack, so it is loaded only here. */
static const char *fetch(struct pool *pool, const char *build_id)
{
    void *library = dlopen("libdebuginfod.so.1", RTLD_NOW);
    if (!library)
        message_fail("--debuginfod needs libdebuginfod: %s", dlerror());
    void *(*begin)(void) = dlsym(library, "debuginfod_begin");
    int (*find)(void *, const char *, int, char **) = dlsym(library, "debuginfod_find_debuginfo");
    void (*end)(void *) = dlsym(library, "debuginfod_end");
    void *client = begin();
    if (!client)
        return NULL;
    char *name = NULL;
    int descriptor = find(client, build_id, 0, &name); /* a length of 0 means hexadecimal */
    end(client);
    if (descriptor < 0)
        return NULL;
    close(descriptor);
    const char *copy = pool_copy(pool, name);
    free(name);
    return copy;
}

/* Looks where gdb does. `link` is a name that `owner` holds, or NULL. */
static bool find_debug_file(struct elf_file *file, struct pool *pool, struct wanted_file wanted,
                            const char *owner, const char *link, bool debuginfod)
{
    const char *id = wanted.build_id;
    if (id && try_file(file, pool, wanted,
                       pool_format(pool, DEBUG_FOLDER "/.build-id/%.2s/%s.debug", id, id + 2)))
        return true;
    if (link) {
        const char *folder = pool_format(pool, "%.*s", (int)(basename(owner) - owner), owner);
        const char *names[] = {
            pool_format(pool, "%s%s", *link == '/' ? "" : folder, link),
            pool_format(pool, "%s.debug/%s", folder, link),
            pool_format(pool, DEBUG_FOLDER "%s%s", folder, link),
        };
        for (size_t i = 0; i < COUNT_OF(names); i++)
            if (try_file(file, pool, wanted, names[i]))
                return true;
    }
    return debuginfod && id && try_file(file, pool, wanted, fetch(pool, id));
}

static Dwarf *begin_dwarf(Elf *elf)
{
    Dwarf *dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
    Dwarf_CU *unit;
    if (dwarf && dwarf_get_units(dwarf, NULL, &unit, NULL, NULL, NULL, NULL) == 0)
        return dwarf;
    dwarf_end(dwarf);
    return NULL;
}

/* libdw would find dwz's common file by itself, but without checking its build ID. */
static void attach_shared(struct image *image, struct pool *pool, bool debuginfod)
{
    const char *link;
    const void *id;
    ssize_t size = dwelf_dwarf_gnu_debugaltlink(image->dwarf, &link, &id);
    if (size <= 0)
        return;
    const char *owner = image->debug.elf ? image->debug.name : image->main.name;
    if (find_debug_file(&image->shared, pool, (struct wanted_file){as_hex(pool, id, size), 0},
                        owner, link, debuginfod))
        image->shared_dwarf = dwarf_begin_elf(image->shared.elf, DWARF_C_READ, NULL);
    if (image->shared_dwarf) {
        dwarf_setalt(image->dwarf, image->shared_dwarf);
        return;
    }
    image->gap =
        pool_format(pool, "has no source lines: its shared debug file %s is missing", link);
    dwarf_end(image->dwarf);
    image->dwarf = NULL;
}

/* libelf reads it from release 0.189, if it was built to. */
static bool has_zstd_section(Elf *elf)
{
    enum { ZSTD = 2 }; /* ELFCOMPRESS_ZSTD, which glibc has from 2.37 */
    GElf_Chdr header;
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));)
        if (gelf_getchdr(section, &header) && header.ch_type == ZSTD)
            return true;
    return false;
}

bool image_open(struct image *image, struct pool *pool, const struct binary *binary,
                struct image_wishes wishes)
{
    *image = (struct image){0};
    open_main(image, pool, binary);
    if (wishes.dwarf)
        image->dwarf = begin_dwarf(image->main.elf);
    if (!image->dwarf) {
        struct wanted_file wanted = {binary->build_id, 0};
        const char *link =
            image->main.elf ? dwelf_elf_gnu_debuglink(image->main.elf, &wanted.checksum) : NULL;
        find_debug_file(&image->debug, pool, wanted, binary->file_name, link, wishes.debuginfod);
        if (wishes.dwarf)
            image->dwarf = begin_dwarf(image->debug.elf);
    }
    if (!image->main.elf && !image->debug.elf)
        return false;
    image->gap = NULL;
    if (wishes.dwarf && !image->dwarf &&
        (has_zstd_section(image->main.elf) || has_zstd_section(image->debug.elf)))
        image->gap = "has debug information in zstd, which this system's libelf cannot read: "
                     "convert it with objcopy --compress-debug-sections=zlib";
    else if (image->dwarf)
        attach_shared(image, pool, wishes.debuginfod);
    else if (wishes.dwarf)
        image->gap =
            "has no source lines: build it with -g, or install its debug symbols, to also get the "
            "names of variables, declared types, and advice on members and containers";
    return true;
}

void image_close(struct image *image)
{
    if (image->unwinding)
        dwarf_cfi_end(image->unwinding);
    dwarf_end(image->dwarf);
    dwarf_end(image->shared_dwarf);
    image_close_elf(&image->main);
    image_close_elf(&image->debug);
    image_close_elf(&image->shared);
}
