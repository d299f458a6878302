#include "context/modules.h"

#include <link.h>
#include <string.h>
#include <sys/auxv.h>

#include "base/heap.h"
#include "base/host.h"
#include "base/index.h"
#include "base/loaded.h"
#include "base/lock.h"
#include "base/memory.h"
#include "context/module_file.h"
#include "profile/profile.h"
#include "state/health.h"

enum {
    MAX_SEGMENTS = 64,
    MAX_LOADED_MODULES = 65536,
    MAX_FIRST_MODULES = 512,
    MAX_NOTE_BYTES = 1024
};

static struct lock lock;
static struct module *modules; /* newest first */
static const struct module *executable;
static struct index latest_by_link_map;

/* Those that the program started with, in the loader's order. They are never unloaded. */
static const struct module *first_modules[MAX_FIRST_MODULES];
static size_t first_count;

bool module_exists_at(uintptr_t address)
{
    struct loaded found;
    return loaded_find(address, &found);
}

static bool is_placed_as(const struct module *module, const struct loaded *found)
{
    return module->link_map == found->link_map && module->start == found->start &&
           module->end == found->end && module->eh_frame_header == found->eh_frame_header;
}

bool module_holds(const struct module *module, uintptr_t address)
{
    if (module->permanent)
        return address >= module->start && address < module->end;
    /* The loader reuses both the addresses and the link map of a library that it has unloaded. */
    struct loaded found;
    return loaded_find(address, &found) && is_placed_as(module, &found) &&
           strcmp(found.link_map->l_name, module->loader_name) == 0 &&
           (!module->build_id_address || memcmp((const void *)module->build_id_address,
                                                module->build_id, module->build_id_bytes) == 0);
}

static void find_build_id(struct module *module, const Elf64_Phdr *segment)
{
    uint8_t notes[MAX_NOTE_BYTES];
    size_t length = segment->p_memsz < sizeof notes ? segment->p_memsz : sizeof notes;
    size_t padding = segment->p_align == 8 ? 7 : 3;
    uintptr_t address = module->bias + segment->p_vaddr;
    if (!memory_read(notes, address, length))
        return;
    for (size_t at = 0; at + sizeof(Elf64_Nhdr) + sizeof ELF_NOTE_GNU <= length;) {
        Elf64_Nhdr note;
        memcpy(&note, notes + at, sizeof note);
        size_t content = (at + sizeof note + note.n_namesz + padding) & ~padding;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_descsz <= MODULE_MAX_BUILD_ID &&
            content + note.n_descsz <= length &&
            memcmp(notes + at + sizeof note, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0) {
            memcpy(module->build_id, notes + content, note.n_descsz);
            module->build_id_bytes = note.n_descsz;
            /* Only the first page is sure to be readable in whatever library comes here next. */
            if (address + content + note.n_descsz <= module->start + PAGE_BYTES)
                module->build_id_address = address + content;
            return;
        }
        at = (content + note.n_descsz + padding) & ~padding;
    }
}

static void read_segments(struct module *module, Elf64_Phdr *segments)
{
    uintptr_t table = getauxval(AT_PHDR);
    size_t count = getauxval(AT_PHNUM);
    if (!module->executable) {
        Elf64_Ehdr header;
        if (!memory_read(&header, module->start, sizeof header) ||
            memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
            return;
        table = module->start + header.e_phoff;
        count = header.e_phnum;
    }
    if (count > MAX_SEGMENTS || !memory_read(segments, table, count * sizeof *segments))
        return;
    module->segment_count = count;

    for (const Elf64_Phdr *segment = segments; segment < segments + count; segment++) {
        /* For an executable with gaps, the loader reported one segment and not the whole. */
        if (segment->p_type == PT_LOAD && module->executable) {
            uintptr_t start = module->bias + segment->p_vaddr, end = start + segment->p_memsz;
            module->start = start < module->start ? page_floor(start) : module->start;
            module->end = end > module->end ? end : module->end;
        }
        if (segment->p_type == PT_NOTE && !module->build_id_bytes)
            find_build_id(module, segment);
    }
}

/* Ahead of need, since the command may have to write it for a process that ends unseen. */
static void prepare_record(struct module *module)
{
    struct record *record = &module->record;
    record_begin(record, "module");
    record_count(record, "id", module->id);
    record_text(record, "path", module->path);
    if (!record_is_valid_text(module->path))
        record_hex(record, "path_hex", module->path, strlen(module->path));
    if (module->build_id_bytes)
        record_hex(record, "build_id", module->build_id, module->build_id_bytes);
    else
        record_null(record, "build_id");
    record_id(record, "file_bytes", module->file_bytes < 0 ? 0 : (uint64_t)module->file_bytes);
    if (module->file_bytes < 0)
        record_null(record, "modified_ns");
    else
        record_integer(record, "modified_ns", module->modified_ns);
    record_count(record, "bias", module->bias);
    record_bool(record, "executable", module->executable);
}

/* Gives a module that stands on the stack a place in the list. */
static const struct module *keep(const struct module *seen)
{
    char path[PATH_MAX];
    struct module named = *seen;
    module_file_locate(&named, path);

    size_t segment_bytes = seen->segment_count * sizeof *seen->segments;
    size_t name_bytes = strlen(seen->loader_name) + 1, path_bytes = strlen(path) + 1;
    struct module *module =
        heap_allocate(HEAP_CONTEXTS, sizeof *module + segment_bytes + name_bytes + path_bytes);
    if (!module) {
        health_report_loss("out of memory for the list of libraries");
        return NULL;
    }
    char *tail = (char *)(module + 1);
    *module = named;
    module->segments = memcpy(tail, seen->segments, segment_bytes);
    module->loader_name = memcpy(tail + segment_bytes, seen->loader_name, name_bytes);
    module->path = memcpy(tail + segment_bytes + name_bytes, path, path_bytes);
    module->id = modules ? modules->id + 1 : 1;
    module->next = modules;
    prepare_record(module);
    return modules = module;
}

/* The library may be unloaded at any moment, so nothing of it is read directly. */
static const struct module *intern(const struct loaded *found, bool is_executable)
{
    struct link_map link;
    char name[PATH_MAX];
    Elf64_Phdr segments[MAX_SEGMENTS];
    if (!memory_read(&link, (uintptr_t)found->link_map, sizeof link) ||
        !memory_read_text(name, (uintptr_t)link.l_name, sizeof name))
        return NULL;
    struct module seen = {
        .executable = is_executable,
        .ours = !is_executable && host_is_our_address(found->start),
        .start = found->start,
        .end = found->end,
        .bias = link.l_addr,
        .eh_frame_header = found->eh_frame_header,
        .segments = segments,
        .link_map = found->link_map,
        .loader_name = name,
        .name_address = (uintptr_t)link.l_name,
    };
    uintptr_t in_libc = (uintptr_t)host.__libc_start_main;
    seen.permanent = is_executable || seen.ours || (in_libc >= seen.start && in_libc < seen.end);
    read_segments(&seen, segments);

    lock_acquire(&lock);
    const struct module *module = modules;
    while (module && !(is_placed_as(module, found) && strcmp(module->loader_name, name) == 0 &&
                       memcmp(module->build_id, seen.build_id, sizeof seen.build_id) == 0))
        module = module->next;
    if (!module)
        module = keep(&seen);
    if (module)
        index_store(&latest_by_link_map, HEAP_CONTEXTS, (uintptr_t)found->link_map,
                    (uintptr_t)module);
    lock_release(&lock);
    return module;
}

/* The module that was last seen with a link map, if one read shows that it has not changed. */
static const struct module *find_unchanged(uintptr_t link_map, struct link_map *link)
{
    const struct module *module = (const struct module *)index_find(&latest_by_link_map, link_map);
    if (!module || (module->build_id_bytes && !module->build_id_address))
        return NULL;
    char copy[sizeof *link + MODULE_MAX_BUILD_ID + PATH_MAX], *build_id = copy + sizeof *link;
    struct iovec parts[] = {{(void *)link_map, sizeof *link},
                            {(void *)module->build_id_address, module->build_id_bytes},
                            {(void *)module->name_address, strlen(module->loader_name) + 1}};
    size_t bytes = parts[0].iov_len + parts[1].iov_len + parts[2].iov_len;
    struct loaded found;
    if (memory_gather(copy, bytes, parts, COUNT_OF(parts)) != (long)bytes)
        return NULL;
    memcpy(link, copy, sizeof *link);
    return (uintptr_t)link->l_name == module->name_address &&
                   loaded_find((uintptr_t)link->l_ld, &found) && is_placed_as(module, &found) &&
                   !memcmp(build_id, module->build_id, parts[1].iov_len) &&
                   !memcmp(build_id + parts[1].iov_len, module->loader_name, parts[2].iov_len)
               ? module
               : NULL;
}

static void note_first(const struct module *module, void *count)
{
    if (*(size_t *)count < MAX_FIRST_MODULES) {
        ((struct module *)module)->permanent = true;
        first_modules[(*(size_t *)count)++] = module;
    }
}

void modules_start(bool before_constructors)
{
    struct loaded found;
    size_t count = 0;
    if (loaded_find(getauxval(AT_ENTRY), &found))
        executable = intern(&found, true);
    if (before_constructors)
        modules_each(note_first, &count);
    first_count = count;
}

const struct module *module_executable(void)
{
    return executable;
}

const struct module *module_at(uintptr_t address)
{
    struct loaded found;
    if (!loaded_find(address, &found))
        return NULL;
    if (executable && executable->link_map == found.link_map)
        return executable;
    for (size_t i = 0; i < first_count; i++)
        if (first_modules[i]->link_map == found.link_map)
            return first_modules[i];
    const struct module *module = find_unchanged((uintptr_t)found.link_map, &(struct link_map){0});
    return module ? module : intern(&found, false);
}

void modules_each(void (*visit)(const struct module *module, void *argument), void *argument)
{
    /*
     * dl_iterate_phdr takes a lock that a fork may have left held. Without it a link may be freed
     * under us, so each counts only if a lock-free look-up agrees.
     */
    uintptr_t at = executable ? (uintptr_t)executable->link_map : 0;
    for (size_t i = 0; i < first_count; i++) {
        visit(first_modules[i], argument);
        at = (uintptr_t)((const struct link_map *)first_modules[i]->link_map)->l_next;
    }
    struct link_map link;
    for (int count = 0; at && count < MAX_LOADED_MODULES; count++, at = (uintptr_t)link.l_next) {
        const struct module *module = find_unchanged(at, &link);
        if (!module && !memory_read(&link, at, sizeof link))
            return;
        module = module ? module : module_at((uintptr_t)link.l_ld);
        if (module && (uintptr_t)module->link_map == at)
            visit(module, argument);
    }
}

struct module_place module_place_of(const struct module *module, uintptr_t address)
{
    if (!module)
        return (struct module_place){.offset = address};
    return (struct module_place){module, module->id, (uint32_t)module->record.length,
                                 module->record.text, address - module->bias};
}

static void write_module(const struct module *module)
{
    struct record record = record_copy(&module->record);
    record_commit(&record);
}

void module_describe(struct record *record, const struct module *module)
{
    record_id(record, "module", module ? module->id : 0);
    if (!module)
        return;
    lock_acquire(&lock);
    if (module->written_edition != profile_edition())
        write_module(module);
    ((struct module *)module)->written_edition = profile_edition();
    lock_release(&lock);
}
