/* Parses /proc/PID/smaps: Documentation/filesystems/proc.rst in Linux. */
#include "measure/regions.h"

#include <stdlib.h>
#include <string.h>

enum { TEXT_BYTES = 32768 }; /* a line holds at most a path, in which a byte may take four */

/* What one entry says, apart from what its region keeps. */
struct entry {
    struct region region;
    bool writable, shared, of_shared_memory, of_device;
    uint64_t anonymous_bytes;
};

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

/* "start-end rwxp offset device inode   name" */
static struct entry parse_heading(const char *line)
{
    struct entry entry = {0};
    char *rest;
    entry.region.start = strtoull(line, &rest, 16);
    entry.region.end = strtoull(rest + (*rest == '-'), &rest, 16);
    const char *name = rest + strspn(rest, " ");
    if (strlen(name) >= 4) {
        entry.region.readable = name[0] == 'r';
        entry.writable = name[1] == 'w';
        entry.shared = name[3] == 's';
    }
    for (int field = 0; field < 4; field++) {
        name += strcspn(name, " ");
        name += strspn(name, " ");
    }
    entry.region.kind = kind_of_name(name);
    entry.of_shared_memory = names_shared_memory(name);
    entry.of_device =
        !entry.of_shared_memory &&
        (starts_with(name, "/dev") || starts_with(name, "/sys/") || starts_with(name, "/proc/") ||
         starts_with(name, "anon_inode:") || starts_with(name, "socket:") ||
         starts_with(name, "/[aio]") || starts_with(name, "/secretmem"));

    name = *name ? name : "[anon]";
    const char *deleted = strstr(name, " (deleted)");
    size_t length = deleted ? (size_t)(deleted - name) : strlen(name);
    size_t kept = length < sizeof entry.region.name ? length : sizeof entry.region.name - 1;
    memcpy(entry.region.name, name + length - kept, kept);
    return entry;
}

static void parse_figure(struct entry *entry, const char *line)
{
    struct region *region = &entry->region;
    const struct {
        const char *label;
        uint64_t *bytes;
    } figures[] = {
        {"Rss:", &region->rss_bytes},
        {"Referenced:", &region->referenced_bytes},
        {"Anonymous:", &entry->anonymous_bytes},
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
        entry->of_device |= strstr(line, " io") || strstr(line, " pf");
    }
}

static struct region conclude(const struct entry *entry)
{
    struct region region = entry->region;
    bool written =
        entry->writable && (entry->shared || 2 * entry->anonymous_bytes > region.rss_bytes);
    if (entry->of_device)
        region.kind = REGION_DEVICE;
    else if (region.kind == REGION_FILE && (entry->of_shared_memory || written))
        region.kind = REGION_SHARED;
    bool has_pages = region.rss_bytes || region.uncounted_bytes;
    region.used_end = has_pages && !entry->of_device ? region.end : region.start;
    region.rest = entry->of_device ? PAGE_UNKNOWN : PAGE_ABSENT;
    return region;
}

/* The list may change between two reads, and the kernel then repeats a part of it. */
static void add(struct source *source, region_list *regions, const struct entry *entry)
{
    if (entry->region.end <= entry->region.start)
        return;
    while (regions->count && regions->items[regions->count - 1].end > entry->region.start)
        regions->count--;
    LIST_PUSH(source, *regions, conclude(entry));
}

void regions_read(struct source *source, region_list *regions, uintptr_t limit)
{
    char text[TEXT_BYTES];
    struct entry entry = {0};
    size_t held = 0;
    long length = 0;
    regions->count = 0;
    for (uint64_t offset = 0;
         entry.region.start < limit &&
         (length = source->read_map(source, text + held, sizeof text - held, offset)) > 0;
         offset += (uint64_t)length) {
        char *line = text, *end = text + held + length;
        for (char *newline; (newline = memchr(line, '\n', (size_t)(end - line)));
             line = newline + 1) {
            *newline = '\0';
            if (*line >= 'A' && *line <= 'Z') {
                parse_figure(&entry, line);
            } else {
                add(source, regions, &entry);
                entry = parse_heading(line);
            }
        }
        held = (size_t)(end - line);
        memmove(text, line, held);
    }
    if (entry.region.start < limit)
        add(source, regions, &entry);
    if (length < 0) /* a part of the list would have the rest taken for unmapped */
        regions->count = 0;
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
