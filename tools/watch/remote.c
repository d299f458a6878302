/*
 * By /proc/PID/mem: process_vm_readv needs more rights, and unshares what a fork has left shared.
 */
#include "watch/remote.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/phrase.h"
#include "measure/pages.h"

enum { MOST_RECORD_BYTES = 65536, LONG_READ_BYTES = 16384 };

static int open_file(pid_t pid, const char *name)
{
    return open(phrase_format("/proc/%d/%s", pid, name).text, O_RDONLY | O_CLOEXEC);
}

FILE *remote_file(pid_t pid, const char *name)
{
    return fopen(phrase_format("/proc/%d/%s", pid, name).text, "re");
}

word_list remote_command(struct pool *pool, pid_t pid)
{
    word_list words = {0};
    FILE *file = remote_file(pid, "cmdline");
    char *word = NULL;
    for (size_t capacity = 0; file && getdelim(&word, &capacity, '\0', file) > 0;)
        *LIST_ADD(pool, words) = phrase_as_utf8(pool, word);
    free(word);
    if (file)
        fclose(file);
    return words;
}

static long read_parts(struct source *source, void *into, size_t bytes, const struct iovec *parts,
                       size_t count)
{
    pid_t pid = ((struct remote *)source)->direct_pid;
    if (pid && bytes >= LONG_READ_BYTES && !source->shares_pages &&
        process_vm_readv(pid, &(struct iovec){into, bytes}, 1, parts, count, 0) == (ssize_t)bytes)
        return (long)bytes;
    size_t done = 0;
    for (size_t i = 0; i < count && done + parts[i].iov_len <= bytes; i++) {
        ssize_t copied = pread(((struct remote *)source)->memory, (char *)into + done,
                               parts[i].iov_len, (off_t)(uintptr_t)parts[i].iov_base);
        if (!copied) /* the address space is gone */
            return -ESRCH;
        done += copied > 0 ? (size_t)copied : 0;
        if (copied != (ssize_t)parts[i].iov_len)
            break;
    }
    return (long)done;
}

static void read_states(struct source *source, uintptr_t first_page,
                        uint8_t states[SOURCE_WINDOW_PAGES])
{
    uint64_t entries[SOURCE_WINDOW_PAGES];
    ssize_t bytes = pread(((struct remote *)source)->pagemap, entries, sizeof entries,
                          (off_t)(first_page * sizeof *entries));
    for (size_t i = 0; i < SOURCE_WINDOW_PAGES; i++)
        states[i] =
            (uint8_t)((ssize_t)(i * sizeof *entries) < bytes ? page_state_of_entry(entries[i])
                                                             : PAGE_UNKNOWN);
}

bool remote_has_page(const struct remote *remote, uintptr_t address)
{
    uint64_t entry;
    return pread(remote->pagemap, &entry, sizeof entry,
                 (off_t)(address / PAGE_BYTES * sizeof entry)) == sizeof entry &&
           page_is_present(page_state_of_entry(entry));
}

static long read_map(struct source *source, char *text, size_t capacity, uint64_t offset)
{
    ssize_t bytes = pread(((struct remote *)source)->smaps, text, capacity, (off_t)offset);
    return bytes < 0 ? -errno : bytes;
}

static bool read_table(struct source *source, void *into, uintptr_t address, size_t bytes)
{
    return source_copy(source, into, address, bytes) == (long)bytes;
}

/* An item of an array to which a pointer among the tables leads. The array may move meanwhile. */
static bool read_item(struct source *source, uintptr_t pointer, size_t index, void *item,
                      size_t bytes)
{
    uintptr_t array = 0, still = 0;
    return pointer && read_table(source, &array, pointer, sizeof array) &&
           read_table(source, item, array + index * bytes, bytes) &&
           read_table(source, &still, pointer, sizeof still) && still == array;
}

struct module_place remote_place(struct source *source, uint32_t point)
{
    struct module_place place;
    return read_item(source, source->tables.instructions, point, &place, sizeof place)
               ? place
               : (struct module_place){0};
}

json_t *remote_place_record(struct source *source, const struct module_place *place)
{
    char text[MOST_RECORD_BYTES];
    if (place->record_bytes >= sizeof text ||
        !source->read_table(source, text, (uintptr_t)place->record, place->record_bytes))
        return NULL;
    text[place->record_bytes] = '}'; /* a module's record is left open */
    return json_loadb(text, place->record_bytes + (place->module_id != 0), 0, NULL);
}

/* A parent is older than its child, so whatever is read, a path ends. */
static struct tree_node read_frame(struct source *source, context_id context)
{
    struct tree_node node;
    bool known = read_item(source, source->tables.tree_nodes, context, &node, sizeof node);
    return known && node.parent < context ? node : (struct tree_node){.parent = TREE_PARTIAL_ROOT};
}

void *remote_resize(void *memory, size_t bytes)
{
    if (bytes)
        return realloc(memory, bytes);
    free(memory);
    return NULL;
}

/* The library's first mapping holds its ELF header, whose entry address is that of the tables. */
static uintptr_t find_tables(struct remote *remote, pid_t pid)
{
    FILE *maps = remote_file(pid, "maps");
    char *line = NULL;
    uintptr_t base = 0;
    for (size_t capacity = 0; maps && !base && getline(&line, &capacity, maps) > 0;)
        if (strstr(line, "/libredspy.so"))
            base = strtoull(line, NULL, 16);
    free(line);
    if (maps)
        fclose(maps);
    Elf64_Ehdr header;
    return base && read_table(&remote->source, &header, base, sizeof header) ? base + header.e_entry
                                                                             : 0;
}

bool remote_read_tables(struct source *source, uintptr_t address)
{
    struct tables tables;
    if (!read_table(source, &tables, address, sizeof tables) || tables.layout != TABLES_LAYOUT)
        return false;
    source->read_table = read_table;
    source->read_frame = read_frame;
    source->tables = tables;
    source->forked = tables.forked;
    source->shares_pages = tables.shares_pages;
    source->out_of_memory = false;
    return true;
}

bool remote_refresh(struct remote *remote)
{
    return remote_read_tables(&remote->source, remote->tables);
}

void remote_adopt(struct remote *remote, int memory, int pagemap, int smaps)
{
    *remote = (struct remote){{read_parts, read_states, read_map, read_table, read_frame,
                               remote_resize, .has_pagemap = true},
                              .memory = memory,
                              .pagemap = pagemap,
                              .smaps = smaps};
}

bool remote_open(struct remote *remote, pid_t pid)
{
    remote_adopt(remote, open_file(pid, "mem"), open_file(pid, "pagemap"), open_file(pid, "smaps"));
    if (remote->memory >= 0 && remote->pagemap >= 0 && remote->smaps >= 0 &&
        (remote->tables = find_tables(remote, pid)) && remote_refresh(remote))
        return true;
    remote_close(remote);
    return false;
}

void remote_close(struct remote *remote)
{
    int *files[] = {&remote->memory, &remote->pagemap, &remote->smaps};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (*files[i] >= 0)
            close(*files[i]);
        *files[i] = -1;
    }
}
