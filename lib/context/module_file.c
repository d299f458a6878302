#include "context/module_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "base/descriptor.h"
#include "base/system.h"
#include "state/settings.h"

static const char own_executable[] = "/proc/thread-self/exe";

static bool read_link(const char *link, char path[PATH_MAX])
{
    long length = system_call(SYS_readlinkat, AT_FDCWD, link, path, PATH_MAX - 1);
    path[length < 0 ? 0 : length] = '\0';
    return length > 0;
}

/* The kernel knows the file behind a mapping, wherever the host has moved to since. */
static bool read_mapped_path(const struct module *module, char path[PATH_MAX])
{
    for (size_t i = 0; i < module->segment_count; i++) {
        const Elf64_Phdr *segment = &module->segments[i];
        uintptr_t start = module->bias + segment->p_vaddr;
        char link[64];
        snprintf(link, sizeof link, "/proc/self/map_files/%" PRIxPTR "-%" PRIxPTR,
                 page_floor(start), page_ceiling(start + segment->p_filesz));
        if (segment->p_type == PT_LOAD && read_link(link, path))
            return true;
    }
    return false;
}

/* Not so under `ld.so ./program`. */
static bool was_started_by_kernel(const struct module *module)
{
    return module->executable && getauxval(AT_BASE);
}

static void find_path(const struct module *module, char path[PATH_MAX])
{
    if (was_started_by_kernel(module) && read_link(own_executable, path))
        return;
    const char *name = module->executable ? (char *)getauxval(AT_EXECFN) : module->loader_name;
    bool is_vdso = module->start == getauxval(AT_SYSINFO_EHDR);
    bool is_relative = name && *name != '/' && !is_vdso;
    /* Our own path leads to the command, so it must not be that of a link from elsewhere. */
    if ((is_relative || module->ours) && read_mapped_path(module, path))
        return;
    if (is_relative && settings_make_absolute(path, name))
        return;
    snprintf(path, PATH_MAX, "%s", name ? name : "");
}

static int64_t modified_ns(const struct stat *status)
{
    return status->st_mtim.tv_sec * 1000000000 + status->st_mtim.tv_nsec;
}

void module_file_locate(struct module *module, char path[PATH_MAX])
{
    find_path(module, path);
    struct stat status = {0};
    bool exists = *path == '/' && system_call(SYS_newfstatat, AT_FDCWD, path, &status, 0) == 0;
    module->file_bytes = exists ? status.st_size : -1;
    module->modified_ns = exists ? modified_ns(&status) : -1;
}

static bool is_what_was_loaded(const struct module *module, struct file_image image,
                               const struct stat *status)
{
    if (module->build_id_bytes)
        for (size_t i = 0; i < module->segment_count; i++) {
            const Elf64_Phdr *notes = &module->segments[i];
            if (notes->p_type == PT_NOTE && notes->p_offset <= image.length &&
                notes->p_filesz <= image.length - notes->p_offset &&
                memmem((const char *)image.bytes + notes->p_offset, notes->p_filesz,
                       module->build_id, module->build_id_bytes))
                return true;
        }
    return !module->build_id_bytes && status->st_size == module->file_bytes &&
           modified_ns(status) == module->modified_ns;
}

static struct file_image map_path(const struct module *module, const char *path)
{
    struct descriptor file;
    struct stat status = {0};
    long address = -1;
    descriptors_lock();
    if (descriptor_open(&file, path, O_RDONLY) == 0 && descriptor_is_intact(&file, &status) &&
        S_ISREG(status.st_mode))
        address = system_call(SYS_mmap, NULL, status.st_size, PROT_READ, MAP_PRIVATE, file.number);
    descriptor_close(&file);
    descriptors_unlock();
    if (address < 0)
        return (struct file_image){0};

    struct file_image image = {(const void *)address, (size_t)status.st_size};
    if (is_what_was_loaded(module, image, &status))
        return image;
    module_file_unmap(image);
    return (struct file_image){0};
}

struct file_image module_file_map(const struct module *module)
{
    /* The link still works after the executable has been deleted or replaced. */
    struct file_image image = {0};
    if (was_started_by_kernel(module))
        image = map_path(module, own_executable);
    return image.bytes || *module->path != '/' ? image : map_path(module, module->path);
}

void module_file_unmap(struct file_image image)
{
    if (image.bytes)
        system_unmap((void *)image.bytes, image.length);
}
