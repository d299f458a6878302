#include "watch/glimpses.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "measure/inventory.h"
#include "measure/python.h"
#include "measure/spots.h"
#include "watch/remote.h"

enum { MOST_AT_ONCE = 64, MOST_BLOCKS = 65536 };
_Static_assert((int)GLIMPSED_SPOTS == SPOTS, "only those may be touched");

uint64_t glimpses_most_changes(const struct glimpsed *block)
{
    uint64_t most = 0;
    for (size_t spot = 0; spot < SPOTS; spot++)
        most = block->changes[spot] > most ? block->changes[spot] : most;
    return most;
}

struct glimpse {
    uint64_t hashes[SPOTS];
    bool any, uniform;
    uint64_t word; /* that they all repeat, if uniform */
};

static struct glimpse glimpse_at(struct remote *remote, const struct block *block)
{
    struct glimpse glimpse = {.uniform = true};
    for (size_t spot = 0; spot < SPOTS; spot++) {
        uint64_t words[PAGE_BYTES / sizeof(uint64_t)];
        uintptr_t page = page_floor(spots_address(block, spot));
        if (!remote_has_page(remote, page) ||
            source_copy(&remote->source, words, page, PAGE_BYTES) != PAGE_BYTES)
            continue;
        glimpse.hashes[spot] = XXH3_64bits(words, sizeof words) | 1;
        glimpse.word = glimpse.any ? glimpse.word : words[0];
        glimpse.uniform &=
            words[0] == glimpse.word && !memcmp(words, words + 1, sizeof words - sizeof *words);
        glimpse.any = true;
    }
    return glimpse;
}

static void note(struct glimpsed *block, const struct glimpse *glimpse, double time_ms)
{
    block->looks++;
    block->uniform_looks += glimpse->uniform;
    block->zero_looks += glimpse->uniform && !glimpse->word;
    block->last_ms = time_ms;
    for (size_t spot = 0; spot < SPOTS; spot++) {
        if (block->hashes[spot] && glimpse->hashes[spot] &&
            block->hashes[spot] != glimpse->hashes[spot]) {
            block->changes[spot]++;
            block->changed_ms = time_ms;
        }
        block->hashes[spot] = glimpse->hashes[spot] ? glimpse->hashes[spot] : block->hashes[spot];
    }
}

/* Among equals the lowest comes first, as it is the one that stands for its site. */
static int compare_sizes(const void *left, const void *right)
{
    const struct block *a = &((const struct target *)left)->block,
                       *b = &((const struct target *)right)->block;
    return a->bytes != b->bytes ? ORDER(b->bytes, a->bytes) : ORDER(a->start, b->start);
}

/* Only the kernel's list could tell a device, so mappings of files are left alone. */
static void list_large_blocks(struct source *source, target_list *targets)
{
    extent_list extents = {0};
    inventory_list_blocks(source, SPOTS_LEAST_BLOCK_BYTES, targets);
    inventory_list_extents(source, &extents);
    for (size_t i = 0; i < extents.count; i++)
        if (!extents.items[i].is_segment)
            LIST_PUSH(source, *targets,
                      (struct target){.block = {.start = extents.items[i].start,
                                                .bytes = extents.items[i].bytes}});
    LIST_RELEASE(source, extents);

    bool has_python = python_is_in(source);
    size_t kept = 0;
    for (size_t i = 0; i < targets->count; i++)
        if (targets->items[i].block.bytes >= SPOTS_LEAST_BLOCK_BYTES &&
            !targets->items[i].block.shared &&
            !(has_python && python_is_arena(&targets->items[i].block)))
            targets->items[kept++] = targets->items[i];
    pool_sort(targets->items, kept, sizeof *targets->items, compare_sizes);
    targets->count = kept < MOST_AT_ONCE ? kept : MOST_AT_ONCE;
}

void glimpses_take(struct pool *pool, struct table *blocks, struct remote *remote, double time_ms)
{
    struct source *source = &remote->source;
    target_list targets = {0};
    list_large_blocks(source, &targets);
    for (size_t i = 0; i < targets.count; i++) {
        struct glimpse glimpse = glimpse_at(remote, &targets.items[i].block);
        uint64_t identity = target_identity(&targets.items[i]);
        if (!glimpse.any || !target_is_live(source, &targets.items[i]))
            continue;
        struct glimpsed *block = table_find(blocks, &identity, sizeof identity);
        if (!block && blocks->count < MOST_BLOCKS) {
            block = *table_slot(pool, blocks, &identity, sizeof identity) =
                POOL_NEW(pool, struct glimpsed);
            *block = (struct glimpsed){.first_ms = time_ms, .changed_ms = NAN};
        }
        if (block)
            note(block, &glimpse, time_ms);
    }
    LIST_RELEASE(source, targets);
}
