#include "snapshot/subject.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/user.h>
#include <unistd.h>

#include "base/progress.h"
#include "measure/pages.h"
#include "watch/remote.h"

enum { PROGRESS_BITS = 24 };
#define SEARCHED_BYTES ((uint64_t)16 << 30)

struct thread_registers subject_registers(const void *kernel_registers)
{
    struct user_regs_struct in;
    memcpy(&in, kernel_registers, sizeof in);
    return (struct thread_registers){{in.rax, in.rdx, in.rcx, in.rbx, in.rsi, in.rdi, in.rbp,
                                      in.rsp, in.r8, in.r9, in.r10, in.r11, in.r12, in.r13, in.r14,
                                      in.r15, in.rip},
                                     (1U << REGISTERS) - 1,
                                     in.fs_base};
}

const char *subject_line_of(struct pool *pool, json_t *record)
{
    size_t bytes = json_dumpb(record, NULL, 0, JSON_COMPACT);
    char *line = pool_allocate(pool, bytes + 1, 1);
    json_dumpb(record, line, bytes, JSON_COMPACT);
    json_decref(record);
    return line;
}

struct subject_mapping *subject_mapping_at(const struct subject *subject, uintptr_t address)
{
    for (size_t low = 0, high = subject->mappings.count; low < high;) {
        struct subject_mapping *middle = &subject->mappings.items[low + (high - low) / 2];
        if (address < middle->start)
            high = low + (high - low) / 2;
        else if (address >= middle->end)
            low += (high - low) / 2 + 1;
        else
            return middle;
    }
    return NULL;
}

static const uint8_t *window_of(struct subject *subject, uintptr_t page)
{
    static uint8_t states[SOURCE_WINDOW_PAGES];
    static const uint8_t absent[SOURCE_WINDOW_PAGES];
    uintptr_t first = page - page % SOURCE_WINDOW_PAGES;
    void **slot = table_slot(&subject->pool, &subject->windows, &first, sizeof first);
    if (!*slot) {
        subject->memory->read_states(subject->memory, first, states);
        *slot = memcmp(states, absent, sizeof states)
                    ? memcpy(pool_allocate(&subject->pool, 1, sizeof states), states, sizeof states)
                    : (void *)absent;
    }
    return *slot;
}

enum page_state subject_page(struct subject *subject, uintptr_t address)
{
    return window_of(subject, address / PAGE_BYTES)[address / PAGE_BYTES % SOURCE_WINDOW_PAGES];
}

uintptr_t subject_next_present(struct subject *subject, uintptr_t page,
                               const struct subject_mapping *mapping)
{
    uint64_t reach = mapping->rss_bytes ? SEARCHED_BYTES + 16 * mapping->rss_bytes : 0;
    for (const uint8_t *states = NULL; page < mapping->end && page - mapping->start < reach;
         page += PAGE_BYTES) {
        size_t index = page / PAGE_BYTES % SOURCE_WINDOW_PAGES;
        states = states && index ? states : window_of(subject, page / PAGE_BYTES);
        if (page_is_present(states[index]))
            return page;
    }
    return mapping->end;
}

static void read_states(struct source *source, uintptr_t first_page,
                        uint8_t states[SOURCE_WINDOW_PAGES])
{
    memcpy(states, window_of((struct subject *)source, first_page), SOURCE_WINDOW_PAGES);
}

static bool read_absent(const struct subject *subject, char *into, uintptr_t address, size_t bytes)
{
    const struct subject_mapping *mapping = subject_mapping_at(subject, address);
    memset(into, 0, bytes);
    if (!mapping || !mapping->file_name)
        return mapping && mapping->is_data;
    int file = open(mapping->file_name, O_RDONLY | O_CLOEXEC);
    bool read = file >= 0 &&
                pread(file, into, bytes, (off_t)(mapping->offset + address - mapping->start)) > 0;
    if (file >= 0)
        close(file);
    return read;
}

/* Returns the bytes read, or a negative errno value. */
static long read_part(struct subject *subject, char *into, uintptr_t start, size_t bytes)
{
    LIST_EACH (stack, subject->stacks)
        if (start - stack->start < stack->bytes && bytes <= stack->bytes - (start - stack->start)) {
            memcpy(into, stack->copy + (start - stack->start), bytes);
            return (long)bytes;
        }
    uintptr_t at = start, limit = start + bytes;
    while (at < limit && !(limit >> ADDRESS_BITS)) {
        enum page_state state = subject_page(subject, at);
        uintptr_t end = page_floor(at) + PAGE_BYTES;
        while (end < limit && page_is_present(state) && page_is_present(subject_page(subject, end)))
            end += PAGE_BYTES;
        size_t length = (end < limit ? end : limit) - at;
        long copied =
            page_is_present(state) ? source_copy(subject->memory, into + (at - start), at, length)
            : state == PAGE_ABSENT && read_absent(subject, into + (at - start), at, length)
                ? (long)length
                : 0;
        if (copied < 0)
            return copied;
        at += (size_t)copied;
        if ((size_t)copied < length)
            break;
    }
    return (long)(at - start);
}

static long read_parts(struct source *source, void *into, size_t bytes, const struct iovec *parts,
                       size_t count)
{
    struct subject *subject = (struct subject *)source;
    size_t done = 0;
    for (size_t i = 0; i < count && done + parts[i].iov_len <= bytes; i++) {
        long copied =
            read_part(subject, (char *)into + done, (uintptr_t)parts[i].iov_base, parts[i].iov_len);
        if (copied < 0)
            return copied;
        done += (size_t)copied;
        if ((size_t)copied < parts[i].iov_len)
            break;
    }
    if ((subject->read_bytes + done) >> PROGRESS_BITS != subject->read_bytes >> PROGRESS_BITS)
        progress_step("MiB of memory read", subject->read_bytes >> 20,
                      (subject->read_bytes > subject->rss_bytes ? subject->read_bytes + done
                                                                : subject->rss_bytes) >>
                          20);
    subject->read_bytes += done;
    return (long)done;
}

static long read_map(struct source *source, char *text, size_t capacity, uint64_t offset)
{
    const struct subject *subject = (struct subject *)source;
    size_t bytes =
        subject->smaps_bytes - offset < capacity ? subject->smaps_bytes - offset : capacity;
    memcpy(text, subject->smaps + offset, bytes);
    return (long)bytes;
}

static void add_mapping(struct subject *subject, const char *line)
{
    struct subject_mapping mapping = {0};
    char rights[5] = "";
    int name = 0;
    /* NOLINTNEXTLINE(cert-err34-c): the kernel wrote it */
    if (sscanf(line, "%lx-%lx %4s %lx %*s %lu %n", &mapping.start, &mapping.end, rights,
               &mapping.offset, &mapping.inode, &name) < 5 ||
        !name)
        return;
    mapping.path = pool_copy(&subject->pool, line + name);
    mapping.is_data =
        !strncmp(rights, "rw", 2) && rights[3] == 'p' && (!*mapping.path || *mapping.path == '[');
    while (subject->mappings.count &&
           subject->mappings.items[subject->mappings.count - 1].end > mapping.start)
        subject->mappings.count--;
    if (mapping.start < mapping.end)
        *LIST_ADD(&subject->pool, subject->mappings) = mapping;
}

void subject_begin(struct subject *subject)
{
    subject->source = (struct source){.read = read_parts,
                                      .read_states = read_states,
                                      .read_map = read_map,
                                      .resize = remote_resize,
                                      .has_pagemap = true};
    subject->smaps_bytes = strlen(subject->smaps);
    struct pool scratch = {0};
    char *rest = pool_copy(&scratch, subject->smaps);
    for (const char *line; (line = strsep(&rest, "\n"));)
        if (!strncmp(line, "Rss:", 4) && subject->mappings.count)
            subject->rss_bytes += subject->mappings.items[subject->mappings.count - 1].rss_bytes =
                strtoull(line + 4, NULL, 10) * 1024;
        else if (!strncmp(line, "Shared_Dirty:", 13) && subject->mappings.count)
            subject->shares_pages |= subject->mappings.items[subject->mappings.count - 1].is_data &&
                                     strtoull(line + 13, NULL, 10);
        else if (*line < 'A' || *line > 'Z')
            add_mapping(subject, line);
    pool_release(&scratch);
}
