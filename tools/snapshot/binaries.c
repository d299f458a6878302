#include "snapshot/binaries.h"

#include <elfutils/libdwelf.h>
#include <fnmatch.h>
#include <gelf.h>
#include <string.h>
#include <sys/stat.h>

#include "base/phrase.h"
#include "symbols/image.h"
#include "symbols/runtime.h"

enum {
    FIRST_MODULE_ID = 1 << 20, /* above the library's own */
    MOST_SEGMENTS = 64,
    MOST_NOTE_BYTES = 1024,
    LEAST_UNNAMED_BYTES = 1 << 20,
};

struct headers {
    Elf64_Ehdr file;
    Elf64_Phdr segments[MOST_SEGMENTS];
    uintptr_t bias, end;
};

static const char *hex_of(struct pool *pool, const void *bytes, size_t count)
{
    char *text = pool_allocate(pool, 2 * count + 1, 1);
    for (size_t i = 0; i < count; i++)
        snprintf(text + 2 * i, 3, "%02x", ((const unsigned char *)bytes)[i]);
    return text;
}

/* By its inode. A first page that is not in RAM, as in a daemon that forked, is read from that. */
static const char *mapped_file(struct subject *subject, const struct subject_mapping *mapping)
{
    const char *names[] = {pool_format(&subject->pool, "%s%s", subject->root, mapping->path),
                           subject->executable};
    struct stat status;
    for (size_t i = 0; i < COUNT_OF(names) && subject->is_running; i++)
        if (!stat(names[i], &status) && S_ISREG(status.st_mode) && status.st_ino == mapping->inode)
            return names[i];
    return NULL;
}

/* Whether the mapping is the start of a loaded binary, and not of one that is merely mapped. */
static bool read_headers(struct subject *subject, const struct subject_mapping *mapping,
                         struct headers *headers)
{
    Elf64_Ehdr *file = &headers->file;
    if (source_copy(&subject->source, file, mapping->start, sizeof *file) != sizeof *file ||
        memcmp(file->e_ident, ELFMAG, SELFMAG) != 0 || file->e_phnum > MOST_SEGMENTS)
        return false;
    size_t bytes = file->e_phnum * sizeof *headers->segments, loads = 0;
    if (source_copy(&subject->source, headers->segments, mapping->start + file->e_phoff, bytes) !=
        (long)bytes)
        return false;
    uintptr_t last = 0;
    for (const Elf64_Phdr *segment = headers->segments; segment < headers->segments + file->e_phnum;
         segment++)
        if (segment->p_type == PT_LOAD) {
            headers->bias = loads++ ? headers->bias : mapping->start - page_floor(segment->p_vaddr);
            last = headers->bias + segment->p_vaddr;
            headers->end = last + segment->p_memsz;
        }
    const struct subject_mapping *data = loads ? subject_mapping_at(subject, last) : NULL;
    return data && data != mapping && headers->end >= last &&
           subject_mapping_at(subject, headers->end - 1);
}

static const char *read_build_id(struct subject *subject, const struct headers *headers)
{
    for (const Elf64_Phdr *segment = headers->segments;
         segment < headers->segments + headers->file.e_phnum; segment++) {
        char notes[MOST_NOTE_BYTES];
        static const char mark[] = "\3\0\0\0GNU"; /* NT_GNU_BUILD_ID, and the owner */
        long bytes =
            segment->p_type == PT_NOTE
                ? source_copy(&subject->source, notes, headers->bias + segment->p_vaddr,
                              segment->p_memsz < sizeof notes ? segment->p_memsz : sizeof notes)
                : 0;
        const char *found =
            bytes > 8 ? memmem(notes + 8, (size_t)bytes - 8, mark, sizeof mark) : NULL;
        size_t length = found ? (unsigned char)found[-4] : 0;
        if (length && found + sizeof mark + length <= notes + bytes)
            return hex_of(&subject->pool, found + sizeof mark, length);
    }
    return NULL;
}

/* Without a build ID, it must at least be laid out as what was loaded. */
static bool is_file_of(struct pool *pool, const char *file_name, const struct headers *headers,
                       const char *build_id)
{
    struct elf_file file = {0};
    if (image_open_elf(&file, file_name))
        return false;
    const void *id = NULL;
    ssize_t length = dwelf_elf_gnu_build_id(file.elf, &id);
    const Elf64_Ehdr *header = elf64_getehdr(file.elf);
    const Elf64_Phdr *segments = elf64_getphdr(file.elf);
    bool same = build_id
                    ? length > 0 && !strcmp(build_id, hex_of(pool, id, (size_t)length))
                    : header && segments && !memcmp(header, &headers->file, sizeof *header) &&
                          !memcmp(segments, headers->segments, header->e_phnum * sizeof *segments);
    image_close_elf(&file);
    return same;
}

/* Its plain path lasts longest, but in a container that is another file or none. */
static const char *find_file(struct subject *subject, const struct subject_mapping *mapping,
                             const char *path, const struct headers *headers,
                             const struct binary *identity)
{
    struct pool *pool = &subject->pool;
    bool is_given = identity->executable && subject->executable && !*subject->root;
    const char *names[] = {is_given ? NULL : path,
                           is_given ? NULL : pool_format(pool, "%s%s", subject->root, path),
                           identity->executable ? subject->executable : NULL,
                           *subject->root ? pool_format(pool, "/proc/%d/map_files/%lx-%lx",
                                                        subject->pid, mapping->start, mapping->end)
                                          : NULL};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i] && is_file_of(pool, names[i], headers, identity->build_id))
            return names[i];
    return NULL;
}

static struct module_place place_of(struct pool *pool, const struct examined_module *module)
{
    const struct binary *binary = module->binary;
    json_t *record = json_pack(
        "{ss sI ss ss ss? sI sI sI sb}", "type", "module", "id", (json_int_t)module->id, "path",
        binary->path, "path_hex", hex_of(pool, binary->file_name, strlen(binary->file_name)),
        "build_id", binary->build_id, "file_bytes", (json_int_t)(binary->file_bytes & INT64_MAX),
        "modified_ns", (json_int_t)(binary->modified_ns & INT64_MAX), "bias",
        (json_int_t)(module->bias & INT64_MAX), "executable", binary->executable);
    const char *text = subject_line_of(pool, record);
    return (struct module_place){NULL, (uint32_t)module->id, (uint32_t)strlen(text) - 1, text, 0};
}

/* ---- Static data */

static int compare_extents(const void *left, const void *right)
{
    const struct extent *a = left, *b = right;
    return a->start != b->start ? ORDER(a->start, b->start) : ORDER(b->bytes, a->bytes);
}

static void list_variables(struct subject *subject, Elf *elf, uintptr_t bias,
                           extent_list *variables)
{
    GElf_Shdr header;
    GElf_Sym symbol;
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        Elf_Data *data = gelf_getshdr(section, &header) &&
                                 (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM)
                             ? elf_getdata(section, NULL)
                             : NULL;
        for (int i = 0; data && gelf_getsym(data, i, &symbol); i++)
            if (GELF_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_size >= BLOCK_LARGE_BYTES)
                LIST_PUSH(&subject->source, *variables,
                          (struct extent){
                              bias + symbol.st_value, symbol.st_size,
                              .symbol = pool_copy(&subject->pool, elf_strptr(elf, header.sh_link,
                                                                             symbol.st_name))});
    }
}

static void add_extent(struct subject *subject, struct loaded_binaries *binaries,
                       struct module_place place, uintptr_t bias, struct extent extent)
{
    extent.place = place;
    extent.place.offset = extent.start - bias;
    if (extent.is_segment || extent.symbol || (int64_t)extent.bytes >= LEAST_UNNAMED_BYTES)
        LIST_PUSH(&subject->source, binaries->extents, extent);
}

static void add_statics(struct subject *subject, struct loaded_binaries *binaries,
                        const struct examined_module *module, const struct headers *headers,
                        const extent_list *variables)
{
    struct module_place place = place_of(&subject->pool, module);
    *LIST_ADD(&subject->pool, binaries->records) = place.record;
    for (const Elf64_Phdr *segment = headers->segments;
         segment < headers->segments + headers->file.e_phnum; segment++) {
        uintptr_t start = module->bias + segment->p_vaddr, end = start + segment->p_memsz,
                  bss = start + segment->p_filesz;
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W) || end > headers->end ||
            end < start)
            continue;
        add_extent(subject, binaries, place, module->bias,
                   (struct extent){start, end - start, .is_segment = true});
        uintptr_t at = start;
        for (size_t i = 0; i <= variables->count; i++) {
            struct extent next =
                i < variables->count ? variables->items[i] : (struct extent){.start = end};
            if (next.start < at || next.start > end || next.bytes > end - next.start)
                continue;
            uintptr_t unnamed = ((at > bss ? at : bss) + 7) & ~(uintptr_t)7;
            add_extent(
                subject, binaries, place, module->bias,
                (struct extent){.start = unnamed, .bytes = (next.start - unnamed) & ~(uint64_t)7});
            next.initialized = next.start < bss;
            add_extent(subject, binaries, place, module->bias, next);
            at = next.start + next.bytes;
        }
    }
}

static bool has_debug_information(Elf *elf)
{
    size_t names = 0;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         elf && !elf_getshdrstrndx(elf, &names) && (section = elf_nextscn(elf, section));) {
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (name && strstr(name, "debug_info"))
            return true;
    }
    return false;
}

static void read_binary(struct subject *subject, struct loaded_binaries *binaries,
                        const struct examined_module *module, const struct headers *headers)
{
    const struct binary *binary = module->binary;
    struct image image;
    extent_list variables = {0};
    image_open(&image, &subject->pool, binary, (struct image_wishes){0});
    list_variables(subject, image.main.elf, module->bias, &variables);
    list_variables(subject, image.debug.elf, module->bias, &variables);
    bool is_ours = !fnmatch("libredspy.so*", binary->name, 0);
    binaries->have_debug_information |=
        runtime_is_walked(binary) &&
        (has_debug_information(image.main.elf) || has_debug_information(image.debug.elf));
    image_close(&image);

    pool_sort(variables.items, variables.count, sizeof *variables.items, compare_extents);
    add_statics(subject, binaries, module, headers, &variables);
    LIST_RELEASE(&subject->source, variables);
    binaries->tables = is_ours ? module->bias + headers->file.e_entry : binaries->tables;
    binaries->have_python |= strstr(binary->name, "python") != NULL;
    binaries->has_other_malloc |= !fnmatch("lib@(je|tc|mi)malloc*", binary->name, FNM_EXTMATCH);
}

const char *binaries_find(struct subject *subject, struct examination *examination,
                          struct loaded_binaries *binaries)
{
    struct pool *pool = &subject->pool;
    LIST_EACH (mapping, subject->mappings) {
        struct headers headers;
        if (*mapping->path != '/' || mapping->offset || !strncmp(mapping->path, "/dev/", 5))
            continue;
        mapping->file_name = mapped_file(subject, mapping);
        if (!read_headers(subject, mapping, &headers)) {
            mapping->file_name = NULL;
            continue;
        }
        const char *deleted = strstr(mapping->path, " (deleted)");
        const char *path =
            deleted ? pool_format(pool, "%.*s", (int)(deleted - mapping->path), mapping->path)
                    : mapping->path;
        struct binary identity = {.path = phrase_as_utf8(pool, path),
                                  .build_id = read_build_id(subject, &headers),
                                  .executable = subject->entry - mapping->start <
                                                headers.end - mapping->start};
        const char *file_name = find_file(subject, mapping, path, &headers, &identity);
        if (!file_name && identity.executable && subject->executable && !*subject->root)
            return pool_format(
                pool, "%s is not the executable that the core is of, which was %s%s%s",
                subject->executable, path, identity.build_id ? " with the build ID " : "",
                identity.build_id ? identity.build_id : "");
        struct stat status = {0};
        if (file_name)
            stat(file_name, &status);
        identity.file_name = file_name ? file_name : path;
        identity.file_bytes = (uint64_t)status.st_size;
        identity.modified_ns =
            (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec;
        for (struct subject_mapping *part = mapping;
             part < subject->mappings.items + subject->mappings.count && part->start < headers.end;
             part++)
            part->file_name = strcmp(part->path, mapping->path) ? NULL : file_name;
        if (!file_name && identity.executable)
            *LIST_ADD(pool, subject->notices) =
                pool_format(pool,
                            "%s is missing or has been rebuilt, so nothing in it has a name; give "
                            "the executable after the core",
                            identity.path);

        struct examined_module *module = LIST_ADD(&examination->model.pool, examination->modules);
        *module =
            (struct examined_module){model_binary(&examination->model, &identity),
                                     FIRST_MODULE_ID + examination->modules.count, headers.bias};
        read_binary(subject, binaries, module, &headers);
    }
    return NULL;
}
