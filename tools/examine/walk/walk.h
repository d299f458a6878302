/*
 * Gives blocks their declared types, by following typed pointers from static and stack variables.
 * Memory may hold anything: each block is taken once, and nothing is read but through the cache.
 *
 * Evidence is used in order of its strength. Containers take their blocks at once. A plain pointer
 * waits until nothing stronger is left, since the first path to a block is often not its owner's.
 */
#ifndef REDSPY_WALK_WALK_H
#define REDSPY_WALK_WALK_H

#include "examine/walk/blocks.h"
#include "examine/walk/layout.h"

/* The examiner. Of an examination it needs the source, blocks, modules and threads. */
void walk_examine(struct examination *examination);

/* ---- For the rest of this folder */

enum evidence {
    EVIDENCE_EXACT,    /* a pointer to a struct of just the block's size */
    EVIDENCE_ARRAY,    /* or to a type that fills it */
    EVIDENCE_SITE,     /* then come allocation sites: walk/sites.c */
    EVIDENCE_INTERIOR, /* an item of a pool */
    EVIDENCE_TEXT,
    EVIDENCE_PREFIX, /* a struct that the block starts with: it leads on, but types nothing */
    EVIDENCES,
};

struct holder_figures {
    double blocks, bytes, resident_bytes, objects, room, spare_bytes, link_bytes;
};

/* The blocks that one expression leads to. */
struct holder {
    const char *name;
    struct holder *parent;
    const struct step *step;
    struct layout *layout;             /* of their objects; NULL for a container's own tables */
    const struct container *container; /* NULL for a variable, or a site */
    uint64_t offset;                   /* of the first object in a block */
    bool is_single;                    /* it points to one object, as far as has been seen */
    bool is_pool;
    bool has_tails;     /* its blocks hold more than its objects */
    bool has_stand_ins; /* blocks that there was no time to compare */
    uint32_t number;
    struct holder_figures figures;
    double guessed_blocks; /* among those: not reached, but like the samples of their size */
    struct repeats repeats;
    uint64_t other_than_text; /* blocks that were to be compared as strings, and are none */
};

struct job {
    uintptr_t address;
    uint64_t count;
    struct holder *holder;
};

struct lead {
    uintptr_t address;
    struct holder *parent;
    struct step *step;
    struct layout *layout;
};

/* First in, first out. */
#define QUEUE(type)                                                                                \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses): a type */                              \
        size_t count, capacity, next;                                                              \
    }

struct walked_module {
    const struct examined_module *module;
    struct lookup lookup;
    uintptr_t start, end;
    struct table *vtables; /* walk/vtables.c */
};

struct stack_extent {
    uintptr_t start, end;
};

struct walk {
    struct examination *examination;
    struct source *source;
    struct pool pool;
    struct layouts layouts;
    LIST(struct walked_module *) modules;
    LIST(struct holder *) holders;                 /* the 0th is none */
    struct table paths, variables, pools, classes; /* of holders */
    struct table stack_objects, dynamic_types, tree_steps, totals;
    LIST(struct block_note) notes;    /* walk/shares.c */
    LIST(struct stack_extent) stacks; /* the live frames of each thread */
    struct blocks blocks;
    size_t survey_stride; /* of the plots that stand for all small blocks */
    QUEUE(struct job) jobs;
    QUEUE(struct lead) leads[EVIDENCES];
    struct {
        uintptr_t *slots;
        size_t count, capacity;
    } items; /* of pools */
    struct site_types *sites;
    bool is_whole; /* there is time for every block */
    uint64_t most_leaves, most_bytes, streamed_bytes, long_text_bytes, turns;
    int nesting;
    bool is_cut, is_overdue; /* the first: something was passed over for lack of time */
    struct cache cache;
};

/* NULL if nothing has taken it. */
static inline struct holder *walk_holder_of(const struct walk *walk,
                                            const struct walked_block *block)
{
    return walk->holders.items[block->state->holder];
}

/* That of no block, if it has none. */
static inline const struct block_origin_facts *walk_origin(const struct walk *walk,
                                                           const struct walked_block *block)
{
    return &walk->examination->origins.items[block->known ? block->known->origin : 0];
}

static inline uint64_t walk_resident(const struct walk *walk, const struct walked_block *block)
{
    return block->bytes >= BLOCK_LARGE_BYTES && block->known
               ? walk_origin(walk, block)->resident_bytes
               : block->bytes;
}

/* How much of a block may not have been asked for. One that is mapped alone ends with its page. */
static inline uint64_t walk_slack(const struct walk *walk, const struct walked_block *block)
{
    if (!walk->examination->sizes_are_rounded || (block->known && block->known->kind != BLOCK_HEAP))
        return 0;
    return block->bytes >= BLOCK_LARGE_BYTES && (block->start + block->bytes) % PAGE_BYTES == 0
               ? PAGE_BYTES + 23
           : block->bytes <= 24 ? 23
                                : 15;
}

/* Whether that many bytes may be what was asked for. */
static inline bool walk_has_size(const struct walk *walk, const struct walked_block *block,
                                 uint64_t bytes)
{
    return block->bytes - bytes <= walk_slack(walk, block);
}

/* How many objects it holds for sure. */
static inline uint64_t walk_count(const struct walk *walk, const struct walked_block *block,
                                  uint64_t size)
{
    uint64_t slack = walk_slack(walk, block);
    return slack ? (block->bytes - slack + size - 1) / size : block->bytes / size;
}

/* With the allocator's share. */
static inline uint64_t walk_cost(const struct walk *walk, uint64_t bytes)
{
    return bytes ? bytes + heap_overhead_bytes(walk->source->tables.allocator, bytes) : 0;
}

bool walk_is_out_of_time(struct walk *walk);

/* Whether a step has used up its share of the time. */
static inline bool walk_is_spent(const struct walk *walk, const struct step *step)
{
    return step->spent >= walk->most_leaves;
}

enum yield { YIELD_NOTHING, YIELD_LEAF, YIELD_OBJECT }; /* a leaf is merely hashed */

/* Charges a step for leading to an address. */
void walk_charge(struct walk *walk, struct step *step, uintptr_t address, enum yield yield);

/* The untaken block that starts where a container points, if there is time for it. */
struct walked_block walk_reach(struct walk *walk, struct step *step, uintptr_t start);

struct holder *walk_holder(struct walk *walk, struct holder *parent, struct step *step,
                           struct layout *layout);
struct holder *walk_named_holder(struct walk *walk, const char *name, struct layout *layout);

/* Gives a block to a holder, and has `count` objects from `first` on read. */
void walk_take(struct walk *walk, struct holder *holder, const struct walked_block *block,
               uintptr_t first, uint64_t count);

/* Has more objects of a block that it has taken read. */
void walk_read_later(struct walk *walk, struct holder *holder, uintptr_t first, uint64_t count);

/* Counts the value that a block holds, in `bytes` from `address` on. */
void walk_compare(struct walk *walk, struct holder *holder, const struct walked_block *block,
                  uintptr_t address, uint64_t bytes);

/* Follows the steps of consecutive objects of a holder, now. */
void walk_follow(struct walk *walk, struct holder *holder, uintptr_t address, uint64_t count);

/* Keeps a plain pointer until its turn. */
void walk_defer(struct walk *walk, enum evidence evidence, struct lead lead);

struct walked_module *walk_module_at(const struct walk *walk, uintptr_t address);

bool walk_is_on_stack(const struct walk *walk, uintptr_t address);

static inline uintptr_t pointers_without_high_tag(uintptr_t word)
{
    return word % ((uintptr_t)1 << 48);
}

/* walk/pointers.c: acts on a lead whose turn has come. */
void pointers_take(struct walk *walk, struct lead lead);
/* Counts the string that a block holds from an address on, if it does. */
void pointers_compare_text(struct walk *walk, struct holder *holder,
                           const struct walked_block *block, uintptr_t address);

/* walk/vtables.c: the class of the object at an address, by its vtable pointer; or NULL. */
struct layout *vtables_class_at(struct walk *walk, uintptr_t address);

/* The type that a vtable of one of Rust's traits is for; or NULL. */
struct layout *vtables_implementor(struct walk *walk, uintptr_t vtable);

/* walk/commons.c */
void commons_take(struct walk *walk, struct walked_module *module);

/* walk/roots.c */
void roots_follow(struct walk *walk);

/* walk/sites.c: the element that the block's allocation site gives it, or NULL. */
struct layout *sites_element(struct walk *walk, const struct walked_block *block);
/* The same, but NULL for the node or the buffer of a container. */
struct layout *sites_plain_element(struct walk *walk, const struct walked_block *block);
/* Takes the blocks that have a context and were not reached; C strings only the last time. */
void sites_take_rest(struct walk *walk, bool is_last);
/* Counts the small blocks that are left as the samples of their size were typed. */
void sites_estimate_rest(struct walk *walk);

/* walk/results.c */
void results_write(struct walk *walk);

#endif
