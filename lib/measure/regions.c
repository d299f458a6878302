/* Parses /proc/PID/smaps and maps: Documentation/filesystems/proc.rst in Linux. */
#include "measure/regions.h"

#include <stdlib.h>
#include <string.h>

enum { TEXT_BYTES = 32768 }; /* a line holds at most a path, in which a byte may take four */

static bool starts_with(const char *text, const char *start)
{
    return !strncmp(text, start, strlen(start));
}

static bool names_shared_memory(const char *name)
{
    return starts_with(name, "/memfd:") || starts_with(name, "/SYSV") ||
           starts_with(name, "/dev/shm/") || starts_with(name, "/dev/zero") ||
           starts_with(name, "/dev/hugepages/") || starts_with(name, "/anon_hugepage") ||
           starts_with(name, "[anon_shmem:");
}

static enum region_kind kind_of_name(const char *name)
{
    if (!*name || starts_with(name, "[heap]") || starts_with(name, "[anon:"))
        return REGION_ANONYMOUS;
    return starts_with(name, "[stack") ? REGION_STACK : REGION_FILE;
}

static bool names_device(const char *name)
{
    return starts_with(name, "/dev") || starts_with(name, "/sys/") || starts_with(name, "/proc/") ||
           starts_with(name, "anon_inode:") || starts_with(name, "socket:") ||
           starts_with(name, "/[aio]") || starts_with(name, "/secretmem") ||
           starts_with(name, "[vvar");
}

/* "start-end rwxp offset device inode   name" */
static struct region parse_heading(const char *line)
{
    struct region region = {0};
    bool shared = false;
    char *rest;
    region.start = strtoull(line, &rest, 16);
    region.end = strtoull(rest + (*rest == '-'), &rest, 16);
    const char *name = rest + strspn(rest, " ");
    if (strnlen(name, 4) == 4) {
        region.readable = name[0] == 'r';
        region.writable = name[1] == 'w';
        shared = name[3] == 's';
    }
    for (int field = 0; field < 4; field++) {
        name += strcspn(name, " ");
        name += strspn(name, " ");
    }
    region.kind = names_shared_memory(name) ? REGION_SHARED
                  : names_device(name)      ? REGION_DEVICE
                                            : kind_of_name(name);
    region.may_be_device = region.kind == REGION_FILE && region.writable && shared;
    region.kind = region.may_be_device ? REGION_SHARED : region.kind;

    name = *name ? name : "[anon]";
    const char *deleted = strstr(name, " (deleted)");
    size_t length = deleted ? (size_t)(deleted - name) : strlen(name);
    size_t kept = length < sizeof region.name ? length : sizeof region.name - 1;
    memcpy(region.name, name + length - kept, kept);
    return region;
}

static void parse_figure(struct region *region, const char *line)
{
    const struct {
        const char *label;
        uint64_t *bytes;
    } figures[] = {
        {"Rss:", &region->rss_bytes},
        {"Referenced:", &region->referenced_bytes},
        {"Anonymous:", &region->anonymous_bytes},
        {"AnonHugePages:", &region->huge_bytes},
        {"Swap:", &region->uncounted_bytes},
        {"Shared_Hugetlb:", &region->uncounted_bytes},
        {"Private_Hugetlb:", &region->uncounted_bytes},
    };
    for (size_t i = 0; i < sizeof figures / sizeof *figures; i++)
        if (*line == *figures[i].label && starts_with(line, figures[i].label))
            *figures[i].bytes += strtoull(line + strlen(figures[i].label), NULL, 10) * 1024;
    if (starts_with(line, "VmFlags:")) {
        region->advised = strstr(line, " rr") || strstr(line, " sr");
        region->kind = strstr(line, " io") || strstr(line, " pf") ? REGION_DEVICE : region->kind;
    }
}

void regions_conclude(struct region *region)
{
    if (region->kind == REGION_FILE && region->writable &&
        2 * region->anonymous_bytes > region->rss_bytes)
        region->kind = REGION_SHARED;
    bool has_pages = region->rss_bytes || region->uncounted_bytes;
    region->used_end = has_pages && region->kind != REGION_DEVICE ? region->end : region->start;
    region->rest = region->kind == REGION_DEVICE ? PAGE_UNKNOWN : PAGE_ABSENT;
}

/* The list may change between two reads, and the kernel then repeats a part of it. */
static void add(struct source *source, region_list *regions, const struct region *region)
{
    if (region->end <= region->start)
        return;
    while (regions->count && regions->items[regions->count - 1].end > region->start)
        regions->count--;
    LIST_PUSH(source, *regions, *region);
}

static void parse(struct source *source, __typeof__(source->read_map) read_map,
                  region_list *regions, uintptr_t limit)
{
    char text[TEXT_BYTES];
    struct region region = {0};
    size_t held = 0;
    long length = 0;
    regions->count = 0;
    for (uint64_t offset = 0;
         region.start < limit &&
         (length = read_map(source, text + held, sizeof text - held, offset)) > 0;
         offset += (uint64_t)length) {
        char *line = text, *end = text + held + length;
        for (char *newline; (newline = memchr(line, '\n', (size_t)(end - line)));
             line = newline + 1) {
            *newline = '\0';
            if (*line >= 'A' && *line <= 'Z') {
                parse_figure(&region, line);
            } else {
                add(source, regions, &region);
                region = parse_heading(line);
            }
        }
        held = (size_t)(end - line);
        memmove(text, line, held);
    }
    if (region.start < limit)
        add(source, regions, &region);
    if (length < 0) /* a part of the list would have the rest taken for unmapped */
        regions->count = 0;
}

void regions_read(struct source *source, region_list *regions, uintptr_t limit)
{
    parse(source, source->read_map, regions, limit);
    for (size_t i = 0; i < regions->count; i++)
        regions_conclude(&regions->items[i]);
}

void regions_read_bare(struct source *source, region_list *regions)
{
    parse(source, source->scanner->read_map, regions, UINTPTR_MAX);
}

const struct region *regions_from(const region_list *regions, uintptr_t address)
{
    size_t low = 0;
    for (size_t high = regions->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (regions->items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return regions->items + low;
}
