/*
 * overhead blocks BYTES MIB: holds that much in such blocks, and prints its RSS and the part of
 * that which is anonymous, in bytes.
 * overhead tree DEPTH: the same for a tree that a recursion builds.
 * overhead pause BYTES MIB: fills and frees, and prints the seconds of its longest allocator call.
 * overhead mmap COUNT: maps, touches and unmaps so often, and prints the seconds.
 * overhead work MIB: fills that much and exits, as a short child does.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#include "unit/tap.h"

enum { LEAF_BYTES = 16384, MAPPED_BYTES = 65536 };

struct link {
    struct link *next, *other;
};

static void *volatile kept;
static double longest_seconds;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void end_call(double began)
{
    double seconds = now() - began;
    longest_seconds = seconds > longest_seconds ? seconds : longest_seconds;
}

static struct link *new_block(size_t bytes, struct link *next)
{
    static uint64_t seed = 1;
    double began = now();
    uint64_t *words = malloc(bytes);
    end_call(began);
    if (!words)
        exit(1);
    for (size_t i = 0; i < bytes / sizeof *words; i++)
        words[i] = next_random(&seed) % 200;
    ((struct link *)words)->next = next;
    return (struct link *)words;
}

static struct link *new_list(size_t block_bytes, size_t bytes)
{
    struct link *list = NULL;
    for (size_t made = 0; made < bytes; made += block_bytes)
        list = new_block(block_bytes, list);
    return kept = list;
}

__attribute__((noinline)) static struct link *new_tree(size_t depth)
{
    if (!depth)
        return new_block(sizeof(struct link), new_block(LEAF_BYTES, NULL));
    struct link *node = new_block(sizeof *node, new_tree(depth - 1));
    node->other = new_tree(depth - 1);
    return node;
}

static void free_list(struct link *list)
{
    for (struct link *next; list; list = next) {
        next = list->next;
        double began = now();
        free(list);
        end_call(began);
    }
}

/* By the page tables, since the counters of /proc/self/status lag. */
static int print_rss(void)
{
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    for (char line[256]; file && fgets(line, sizeof line, file);)
        if (!strncmp(line, "Rss:", 4) || !strncmp(line, "Anonymous:", 10))
            printf("%lu\n", strtoul(strchr(line, ':') + 1, NULL, 10) * 1024);
    return !file || fclose(file);
}

static int map_often(size_t count)
{
    double began = now();
    for (size_t i = 0; i < count; i++) {
        char *pages =
            mmap(NULL, MAPPED_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (pages == MAP_FAILED)
            return 1;
        *pages = 1;
        munmap(pages, MAPPED_BYTES);
    }
    return printf("%f\n", now() - began) < 0;
}

int main(int count, char **arguments)
{
    if (count < 3)
        return 2;
    const char *task = arguments[1];
    size_t amount = strtoul(arguments[2], NULL, 10), bytes = strtoul(arguments[count - 1], NULL, 10)
                                                             << 20;
    if (!strcmp(task, "mmap"))
        return map_often(amount);
    if (!strcmp(task, "work"))
        return !new_list(bytes, bytes);
    if (!strcmp(task, "pause")) {
        free_list(new_list(amount, bytes));
        return printf("%f\n", longest_seconds) < 0;
    }
    kept = strcmp(task, "tree") ? new_list(amount, bytes) : new_tree(amount);
    /* Once a snapshot has left its working memory behind. */
    free_list(new_list(1 << 22, 1 << 22));
    return print_rss();
}
