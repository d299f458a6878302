/* The file is a header, then entries, each followed by its cells. It is only ever a cache. */
#include "probes/memo.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/descriptor.h"
#include "base/heap.h"
#include "base/system.h"
#include "context/modules.h"
#include "probes/span.h"
#include "state/settings.h"

/* A smaller module is searched in some tens of milliseconds. */
enum { MIN_CODE_BYTES = 2 << 20, MAX_FILE_BYTES = 64 << 20 };

/* As far from a site as span.c looks. */
enum { REACH = SPAN_MAX_BYTES + INSTRUCTION_MAX_BYTES + 1 };

struct header {
    uint64_t checksum, code_bytes;
};

struct entry {
    uint64_t code_hash; /* of the bytes that its cells describe */
    uint32_t function, listing_bytes, first, count;
    uint32_t open, unsound;
};

static bool name_file(struct memo *memo, const char *path, const struct functions *functions,
                      unsigned operations)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < functions->segment_count; i++)
        bytes += functions->segments[i].p_flags & PF_X ? functions->segments[i].p_filesz : 0;
    if (bytes < MIN_CODE_BYTES || !settings.cache || !functions->count)
        return false;
    /* The loader may have yet to announce it. */
    struct module found = {.bias = functions->bias};
    for (size_t i = 0; i < functions->segment_count && !found.build_id_bytes; i++)
        if (functions->segments[i].p_type == PT_NOTE)
            module_find_build_id(&found, &functions->segments[i]);
    const struct module *ours = module_at((uintptr_t)memo_open);
    struct stat file = {0};
    if (!found.build_id_bytes && !system_call(SYS_newfstatat, AT_FDCWD, path, &file, 0)) {
        uint64_t identity[] = {file.st_dev, file.st_ino, (uint64_t)file.st_size,
                               (uint64_t)file.st_ctim.tv_sec, (uint64_t)file.st_ctim.tv_nsec};
        memcpy(found.build_id, identity, found.build_id_bytes = sizeof identity);
    }
    if (!found.build_id_bytes || !ours || !ours->build_id_bytes)
        return false;
    uint64_t seed = XXH64(ours->build_id, ours->build_id_bytes, bytes << 16 ^ operations);
    return snprintf(memo->path, sizeof memo->path, "%s/%016lx.sites", settings.cache,
                    XXH64(found.build_id, found.build_id_bytes, seed)) < (int)sizeof memo->path;
}

static uint64_t checksum_of(const struct memo *memo)
{
    return XXH64(memo->bytes + sizeof(uint64_t), memo->length - sizeof(uint64_t), 0);
}

static void append(struct memo *memo, const void *bytes, size_t length)
{
    if (memo->length + length > memo->capacity) {
        size_t capacity = 2 * (memo->length + length);
        uint8_t *grown = heap_resize(HEAP_PROBES, memo->bytes, capacity);
        if (!grown) {
            *memo->path = '\0';
            return;
        }
        memo->bytes = grown;
        memo->capacity = capacity;
    }
    memcpy(memo->bytes + memo->length, bytes, length);
    memo->length += length;
}

/* It decides what is written into code, so it must be the user's own. */
static bool read_file(struct memo *memo)
{
    struct descriptor file;
    struct stat status;
    if (descriptor_open(&file, memo->path, O_RDONLY | O_NOFOLLOW))
        return false;
    if (descriptor_is_intact(&file, &status) && S_ISREG(status.st_mode) &&
        status.st_uid == system_call(SYS_geteuid) && !(status.st_mode & (S_IWGRP | S_IWOTH)) &&
        status.st_size >= (off_t)sizeof(struct header) && status.st_size <= MAX_FILE_BYTES)
        memo->bytes = heap_resize(HEAP_PROBES, NULL, memo->capacity = (size_t)status.st_size);
    memo->length = memo->capacity = memo->bytes ? memo->capacity : 0;
    bool is_sound =
        memo->bytes &&
        system_call(SYS_pread64, file.number, memo->bytes, memo->length, 0) == status.st_size &&
        ((const struct header *)memo->bytes)->checksum == checksum_of(memo);
    descriptor_close(&file);
    return is_sound;
}

void memo_open(struct memo *memo, const char *path, const struct functions *functions,
               unsigned operations)
{
    *memo = (struct memo){.at = sizeof(struct header)};
    if (!operations || !name_file(memo, path, functions, operations)) {
        *memo->path = '\0';
        return;
    }
    descriptors_lock();
    memo->is_recalled = read_file(memo);
    descriptors_unlock();
    if (memo->is_recalled)
        return;
    memo->length = 0;
    append(memo, &(struct header){0}, sizeof(struct header));
}

/* Whoever reads it half-written finds a wrong checksum. */
static void write_file(struct memo *memo)
{
    struct rlimit limit = {0};
    system_call(SYS_prlimit64, 0, RLIMIT_FSIZE, NULL, &limit);
    if (memo->length > limit.rlim_cur || memo->length > MAX_FILE_BYTES)
        return;
    for (char *slash = memo->path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        system_call(SYS_mkdirat, AT_FDCWD, memo->path, S_IRWXU);
    }
    struct descriptor file;
    system_call(SYS_unlinkat, AT_FDCWD, memo->path, 0);
    descriptors_lock();
    if (!descriptor_open(&file, memo->path, O_WRONLY | O_CREAT | O_EXCL))
        system_write(file.number, memo->bytes, memo->length);
    descriptor_close(&file);
    descriptors_unlock();
}

void memo_close(struct memo *memo, bool is_whole, uint64_t *code_bytes)
{
    struct header *header = (struct header *)memo->bytes;
    if (memo->is_recalled) {
        *code_bytes = header->code_bytes;
    } else if (*memo->path && is_whole) {
        header->code_bytes = *code_bytes;
        header->checksum = checksum_of(memo);
        write_file(memo);
    }
    heap_free(HEAP_PROBES, memo->bytes);
}

static uint64_t hash_code(uintptr_t start, size_t bytes)
{
    const void *code = (const void *)start;
    return code ? XXH64(code, bytes, 0) : 0;
}

void memo_add(struct memo *memo, size_t index, const struct listing *listing)
{
    if (!*memo->path || memo->is_recalled)
        return;
    struct entry entry = {.function = (uint32_t)index};
    if (!listing)
        append(memo, &entry, sizeof entry);
    for (uint32_t at = 0; listing && at < listing->bytes; at++) {
        if (!(listing->cells[at].marks & MARK_SITE))
            continue;
        uint32_t first = at > REACH ? at - REACH : 0;
        uint32_t count = (listing->bytes - at > REACH ? at + REACH : listing->bytes) - first;
        entry = (struct entry){hash_code(listing->start + first, count),
                               entry.function,
                               listing->bytes,
                               first,
                               count,
                               listing->open,
                               listing->unsound};
        append(memo, &entry, sizeof entry);
        append(memo, listing->cells + first, count * sizeof(struct cell));
    }
}

/* The entry at the cursor, or NULL at the end. */
static const struct entry *peek(const struct memo *memo)
{
    const struct entry *entry = (const struct entry *)(memo->bytes + memo->at);
    size_t left = memo->length - memo->at;
    return left >= sizeof *entry && entry->count <= (left - sizeof *entry) / sizeof(struct cell)
               ? entry
               : NULL;
}

static void advance(struct memo *memo, const struct entry *entry)
{
    memo->at += sizeof *entry + entry->count * sizeof(struct cell);
}

bool memo_next(struct memo *memo, size_t *index)
{
    const struct entry *entry;
    while ((entry = peek(memo)) && entry->function < *index)
        advance(memo, entry);
    if (entry)
        *index = entry->function;
    return entry;
}

bool memo_recall(struct memo *memo, struct listing *listing, const struct function *function,
                 void *memory)
{
    const struct entry *head = memo->is_recalled ? peek(memo) : NULL;
    if (!head || !head->count || head->listing_bytes > function->limit - function->start)
        return false;
    *listing = (struct listing){function->start,
                                head->listing_bytes,
                                head->open,
                                head->unsound,
                                memset(memory, 0, (head->listing_bytes + 1) * sizeof(struct cell)),
                                NULL};
    for (const struct entry *entry; (entry = peek(memo)) && entry->function == head->function;
         advance(memo, entry)) {
        if (entry->first > listing->bytes || entry->count > listing->bytes - entry->first ||
            entry->code_hash != hash_code(listing->start + entry->first, entry->count))
            return false;
        memcpy(listing->cells + entry->first, entry + 1, entry->count * sizeof(struct cell));
    }
    return true;
}
