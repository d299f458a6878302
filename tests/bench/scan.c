/*
 * scan snapshot MIB SORT BLOCK_BYTES ROUNDS: fills that much memory with blocks of one sort of
 * data, and prints the best seconds of a snapshot, of copying the blocks with memcpy, and of
 * reading them through the kernel. Blocks of 0 bytes are of 2 to 8 KiB. scan allocate COUNT: makes
 * that many allocations, of which 4,096 are live at a time.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "redspy.h"
#include "unit/tap.h"

enum { LIVE = 4096, PIECE_BYTES = 64 << 10, MOST_COPIED_BYTES = 256 << 20 };

enum sort { ZEROS, SPARSE, FLAGS, NARROW, INDEXES, WHOLE, DOUBLES, RECORDS, TEXT, POINTERS, SORTS };

static const char *const names[SORTS] = {"zeros", "sparse",  "flags",   "narrow", "indexes",
                                         "whole", "doubles", "records", "text",   "pointers"};

static void *volatile kept[LIVE];

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static uint64_t bits_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static uint64_t word_of(enum sort sort, const uint64_t *block, size_t index, uint64_t random)
{
    switch (sort) {
    case SPARSE:
        return random % 32 ? 0 : random;
    case FLAGS:
        return random & 0x0101010101010101;
    case NARROW:
        return random & 0x3ff000003ff;
    case INDEXES:
        return random % 1000000;
    case WHOLE:
        return bits_of((double)(random % 200));
    case DOUBLES:
        return bits_of((double)random * 0x1p-60);
    case RECORDS: /* two doubles, a number and a kind, and a constant */
        return index % 4 < 2    ? bits_of((double)random * 0x1p-60)
               : index % 4 == 2 ? index / 4 | random % 5 << 32
                                : 1;
    case TEXT:
        return (random & 0x0f0f0f0f0f0f0f) + 0x2061616161616161;
    case POINTERS:
        return (uintptr_t)block + random % 65536 * 16;
    default:
        return 0;
    }
}

/* Into memory that is already in RAM, and larger than the caches. */
static double time_memcpy(const struct iovec *blocks, size_t count, char *copy)
{
    double start = now();
    for (size_t i = 0, at = 0; i < count; i++)
        for (size_t done = 0, bytes; done < blocks[i].iov_len; done += bytes) {
            bytes = blocks[i].iov_len - done;
            bytes = bytes < MOST_COPIED_BYTES - at ? bytes : MOST_COPIED_BYTES - at;
            memcpy(copy + at, (char *)blocks[i].iov_base + done, bytes);
            at = (at + bytes) % MOST_COPIED_BYTES;
        }
    __asm__ volatile("" : : "r"(copy) : "memory");
    return now() - start;
}

/* The least that a read costs which survives an munmap by another thread. Neighbours go as one. */
static double time_kernel(const struct iovec *blocks, size_t count, char *copy)
{
    long thread = syscall(SYS_gettid);
    double start = now();
    for (size_t i = 0; i < count;) {
        uintptr_t at = (uintptr_t)blocks[i].iov_base, end = at;
        for (; i < count && (uintptr_t)blocks[i].iov_base - end < 64; i++)
            end = (uintptr_t)blocks[i].iov_base + blocks[i].iov_len;
        for (; at < end; at += PIECE_BYTES) {
            size_t bytes = end - at < PIECE_BYTES ? end - at : PIECE_BYTES;
            if (syscall(SYS_process_vm_writev, thread, &(struct iovec){(void *)at, bytes}, 1,
                        &(struct iovec){copy, bytes}, 1, 0) != (long)bytes)
                abort();
        }
    }
    return now() - start;
}

static void *or_abort(void *memory)
{
    if (!memory)
        abort();
    return memory;
}

static int snapshot(size_t bytes, enum sort sort, size_t block_bytes, size_t rounds)
{
    uint64_t seed = 1;
    size_t count = 0, most = bytes / (block_bytes ? block_bytes : 2048) + 1;
    struct iovec *blocks = or_abort(malloc(most * sizeof *blocks));
    for (size_t filled = 0; filled < bytes; filled += blocks[count++].iov_len) {
        size_t length = block_bytes ? block_bytes : 2048 + next_random(&seed) % 193 * 32;
        uint64_t *block = or_abort(malloc(length));
        for (size_t i = 0; i < length / sizeof *block; i++)
            block[i] = word_of(sort, block, i, next_random(&seed));
        blocks[count] = (struct iovec){block, length};
    }
    double best[3] = {1e9, 1e9, 1e9};
    for (size_t round = 0; round < rounds; round++) {
        double start = now();
        if (redspy_snapshot("timed"))
            abort();
        double seconds[3] = {now() - start};
        char *copy = kept[0] = memset(or_abort(malloc(MOST_COPIED_BYTES)), 1, MOST_COPIED_BYTES);
        seconds[1] = time_memcpy(blocks, count, copy);
        seconds[2] = time_kernel(blocks, count, copy);
        free(copy);
        for (size_t i = 0; i < 3; i++)
            best[i] = seconds[i] < best[i] ? seconds[i] : best[i];
    }
    kept[0] = blocks;
    printf("%f %f %f\n", best[0], best[1], best[2]);
    return 0;
}

static int allocate(size_t count)
{
    uint64_t seed = 1;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = next_random(&seed);
        size_t slot = bits % LIVE, bytes = i % 256 ? 16 + (bits >> 20) % 200 : 8000;
        free(kept[slot]);
        kept[slot] = memset(malloc(bytes), (int)(bits >> 40), bytes);
    }
    return 0;
}

int main(int count, char **arguments)
{
    if (count == 3 && !strcmp(arguments[1], "allocate"))
        return allocate(strtoul(arguments[2], NULL, 10));
    for (enum sort sort = 0; sort < SORTS && count == 6; sort++)
        if (!strcmp(arguments[1], "snapshot") && !strcmp(arguments[3], names[sort]))
            return snapshot(strtoul(arguments[2], NULL, 10) << 20, sort,
                            strtoul(arguments[4], NULL, 10), strtoul(arguments[5], NULL, 10));
    return 2;
}
