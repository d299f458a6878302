/* A block, mapping or static variable that is to be measured. */
#ifndef REDSPY_MEASURE_TARGET_H
#define REDSPY_MEASURE_TARGET_H

#include "measure/regions.h"

struct target {
    struct block block;
    block_id id;      /* 0 if it has no record */
    uint16_t group;   /* its number in the snapshot */
    uint8_t likeness; /* measure_likeness */
    uint64_t site;    /* equal for the targets of one site */
    union {
        const struct extent *extent; /* of a static variable: tables.h */
        const struct region *region; /* of what no hook saw: regions.h */
    };
    uint64_t resident_bytes;
    /* Filled in as it is measured. */
    uint64_t own_bytes; /* resident in pages that no other process maps */
    uint64_t hash;      /* 0 unless all of it was read and is not constant */
};

typedef LIST_OF(struct target) target_list;
typedef LIST_OF(struct extent) extent_list;

struct block_total {
    uint64_t blocks, bytes, resident_bytes;
};

/* How many blocks it stands for. */
static inline uint64_t target_blocks(const struct target *target)
{
    return (block_weight(&target->block) + target->block.bytes / 2) / target->block.bytes;
}

static inline void target_add_to_total(struct block_total *total, const struct target *target)
{
    uint64_t blocks = target_blocks(target);
    total->blocks += blocks;
    total->bytes += blocks * target->block.bytes;
    total->resident_bytes += blocks * target->resident_bytes;
}

/* Another thread may have freed it during a read, and what was read is then nobody's data. */
static inline bool target_is_live(struct source *source, const struct target *target)
{
    uintptr_t segment = 0;
    struct block block;
    return !target->id ||
           (source->read_table(source, &segment,
                               source->tables.block_segments +
                                   target->id / BLOCK_SEGMENT_RECORDS * sizeof segment,
                               sizeof segment) &&
            source->read_table(source, &block,
                               segment + target->id % BLOCK_SEGMENT_RECORDS * sizeof block,
                               sizeof block) &&
            block.serial == target->block.serial && block.start == target->block.start &&
            block.bytes == target->block.bytes);
}

/* A number that no other block of the process has, and that stays the same. */
static inline uint64_t target_identity(const struct target *target)
{
    return target->id ? target->block.serial : target->block.start | (uint64_t)1 << 52;
}

#endif
