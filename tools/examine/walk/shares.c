#include "examine/walk/shares.h"

#include <math.h>

enum { NOTED_BLOCKS = 65536 };

struct block_note {
    const struct examined_block *known;
    uint64_t hash;
    uint32_t value_bytes; /* 0 if it is a note of spare room */
    float spare;
};

static void note(struct walk *walk, const struct walked_block *block, struct block_note note)
{
    if (block->known &&
        (block->bytes >= BLOCK_LARGE_BYTES ||
         (block->start * GOLDEN_FACTOR >> 32) % walk->examination->blocks.count < NOTED_BLOCKS))
        *LIST_ADD(&walk->pool, walk->notes) = note;
}

void shares_note_value(struct walk *walk, const struct walked_block *block,
                       const struct repeat *value)
{
    note(walk, block, (struct block_note){block->known, value->hash, value->bytes, 0});
}

void shares_note_spare(struct walk *walk, const struct walked_block *block, double spare_bytes)
{
    note(walk, block,
         (struct block_note){block->known, .spare = (float)(spare_bytes / (double)block->bytes)});
}

static struct site_shares *site_of(struct walk *walk, struct site_shares *sites,
                                   const struct walked_block *block)
{
    size_t site = walk_origin(walk, block)->site, count = walk->examination->site_count;
    return &sites[site < count ? site : count];
}

static struct share *share_of(struct walk *walk, struct site_shares *site, struct holder *holder)
{
    LIST_EACH (share, site->shares)
        if (share->holder == holder)
            return share;
    struct share *share = LIST_ADD(&walk->pool, site->shares);
    share->holder = holder;
    return share;
}

static void weigh(struct walk *walk, struct site_shares *sites)
{
    LIST_EACH (known, walk->examination->blocks) {
        struct walked_block block = blocks_known(&walk->blocks, known);
        struct holder *holder = walk_holder_of(walk, &block);
        struct site_shares *site = site_of(walk, sites, &block);
        double weight = (double)block_weight(&walk_origin(walk, &block)->record);
        site->weight += weight;
        if (!holder)
            continue;
        struct share *share = share_of(walk, site, holder);
        site->block_bytes = block.bytes;
        share->weight += weight;
        share->block_count += weight / fmax(1, (double)walk_origin(walk, &block)->record.bytes);
    }
}

static void read_notes(struct walk *walk, struct site_shares *sites)
{
    LIST_EACH (note, walk->notes) {
        struct walked_block block = blocks_known(&walk->blocks, note->known);
        struct holder *holder = walk_holder_of(walk, &block);
        uint64_t times = holder && note->value_bytes
                             ? repeats_times(&holder->repeats, note->hash, note->value_bytes)
                             : 0;
        if (!holder || (note->value_bytes && !times))
            continue;
        struct share *share = share_of(walk, site_of(walk, sites, &block), holder);
        struct rate *rate = times ? &share->copy_rate : &share->spare_rate;
        rate->sum += times ? 1 - 1 / (double)times : note->spare;
        rate->count++;
    }
}

/* What each of a holder's figures is dealt out by. */
struct keys {
    double bytes, blocks, used_bytes, spare_bytes, copies, copy_bytes;
};

/* The holder's own rate counts as one more block, so it stands in where none was seen. */
static struct keys keys_of(const struct share *share)
{
    const struct holder *holder = share->holder;
    double copies = (double)(holder->repeats.count - repeats_distinct(&holder->repeats)) /
                    fmax(1, (double)holder->repeats.count);
    double spare = holder->figures.spare_bytes / fmax(1, holder->figures.bytes);
    copies = (share->copy_rate.sum + copies) / (share->copy_rate.count + 1);
    spare = (share->spare_rate.sum + spare) / (share->spare_rate.count + 1);
    return (struct keys){
        share->weight,         share->block_count,          share->weight * fmax(1 - spare, 1e-9),
        share->weight * spare, share->block_count * copies, share->weight * copies};
}

static double part(double figure, double key, double all_keys)
{
    return all_keys > 0 ? figure * (key / all_keys) : 0;
}

static void deal(struct share *share, const struct keys *all)
{
    const struct holder_figures *whole = &share->holder->figures;
    const struct repeats *repeats = &share->holder->repeats;
    struct keys own = keys_of(share);
    double blocks = part(whole->blocks, own.blocks, all->blocks);
    share->figures = (struct holder_figures){
        blocks,
        part(whole->bytes, own.bytes, all->bytes),
        part(whole->resident_bytes, own.bytes, all->bytes),
        whole->objects == whole->blocks ? blocks
                                        : part(whole->objects, own.used_bytes, all->used_bytes),
        part(whole->room, own.bytes, all->bytes),
        part(whole->spare_bytes, own.spare_bytes, all->spare_bytes),
        part(whole->link_bytes, own.blocks, all->blocks)};
    /* Of any bytes, some start like a string. */
    if (share->holder->other_than_text >= repeats->count)
        return;
    share->compared = part((double)repeats->count, own.blocks, all->blocks);
    share->copies =
        part((double)(repeats->count - repeats_distinct(repeats)), own.copies, all->copies);
    share->copy_bytes = part((double)repeats_copy_bytes(repeats), own.copy_bytes, all->copy_bytes);
    if (share->copies > share->compared) {
        share->copy_bytes *= share->compared / share->copies;
        share->copies = share->compared;
    }
    /* A part has no more copies among itself than it has in the whole. */
    if (share->holder->guessed_blocks >= 1 || share->holder->has_stand_ins)
        share->copy_bytes *=
            fmax(1, whole->blocks / (double)(repeats->count + share->holder->other_than_text));
}

struct site_shares *shares_deal(struct walk *walk)
{
    size_t count = walk->examination->site_count + 1;
    struct site_shares *sites = pool_allocate(&walk->pool, count, sizeof *sites);
    struct keys *sums = pool_allocate(&walk->pool, walk->holders.count, sizeof *sums);
    weigh(walk, sites);
    read_notes(walk, sites);
    for (struct site_shares *site = sites; site < sites + count; site++)
        LIST_EACH (share, site->shares) {
            struct keys *sum = &sums[share->holder->number], own = keys_of(share);
            *sum =
                (struct keys){sum->bytes + own.bytes,           sum->blocks + own.blocks,
                              sum->used_bytes + own.used_bytes, sum->spare_bytes + own.spare_bytes,
                              sum->copies + own.copies,         sum->copy_bytes + own.copy_bytes};
        }
    for (struct site_shares *site = sites; site < sites + count; site++)
        LIST_EACH (share, site->shares)
            deal(share, &sums[share->holder->number]);
    return sites;
}
