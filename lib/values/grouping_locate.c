/* Where the groups lie: their index ranges, and the map. */
#include "values/grouping_passes.h"
#include "values/range_list.h"

enum { SAMPLED_BLOCKS = 8 }; /* of each cell of the map */

static void mark_members(const struct chunk *chunk, const struct membership *membership,
                         uint64_t *masks)
{
    chunk_mark_value(chunk, membership->founder, masks);
    for (size_t rival = 0; rival < membership->rival_count; rival++) {
        uint64_t taken[CHUNK_BLOCKS];
        chunk_mark_value(chunk, membership->rivals[rival], taken);
        for (size_t block = 0; block < chunk->blocks; block++)
            masks[block] &= ~taken[block];
    }
}

/* Reads only until every list is whole or cut, which for scattered values is soon. */
static bool list_members(const struct grouping_job *job, struct chunk *chunk)
{
    struct grouping *result = job->result;
    if (result->group_count && result->groups[0].members == result->elements)
        return range_list_append(&result->groups[0].indexes,
                                 (struct index_range){0, result->elements - 1}, 0, job->tools);
    uint64_t found[GROUPING_MAX_GROUPS] = {0};
    bool searching = true;
    for (size_t start = 0; searching && chunk_move(chunk, start, CHUNK_ELEMENTS);
         start += CHUNK_ELEMENTS) {
        searching = false;
        for (size_t i = 0; i < result->group_count; i++) {
            struct value_group *group = &result->groups[i];
            if (group->indexes.truncated || found[i] >= group->members)
                continue;
            searching = true;
            uint64_t masks[CHUNK_BLOCKS];
            mark_members(chunk, &job->memberships[i], masks);
            if (!range_list_extend(&group->indexes, chunk, masks, job->tools, &found[i]))
                return false;
        }
    }
    return true;
}

/* The redundant elements of the block last looked at: in a small array, cells share blocks. */
struct sampler {
    const struct grouping_job *job;
    struct chunk *chunk;
    size_t block;
    uint64_t redundant;
};

static uint64_t redundant_in(struct sampler *sampler, size_t block)
{
    if (block != sampler->block &&
        chunk_move(sampler->chunk, block * BLOCK_ELEMENTS, BLOCK_ELEMENTS)) {
        uint64_t masks[CHUNK_BLOCKS];
        chunk_mark_adjacent(sampler->chunk, masks);
        sampler->block = block;
        sampler->redundant = masks[0];
        for (size_t i = 0; i < sampler->job->result->group_count; i++) {
            mark_members(sampler->chunk, &sampler->job->memberships[i], masks);
            sampler->redundant |= masks[0];
        }
    }
    return sampler->redundant;
}

static uint8_t percent_redundant(struct sampler *sampler, size_t first, size_t last)
{
    size_t first_block = first / BLOCK_ELEMENTS, last_block = last / BLOCK_ELEMENTS;
    size_t blocks = last_block - first_block + 1;
    size_t samples = blocks < SAMPLED_BLOCKS ? blocks : SAMPLED_BLOCKS;
    uint64_t seen = 0, redundant = 0;
    for (size_t sample = 0; sample < samples; sample++) {
        /*
         * Anywhere in its share of the cell: evenly spaced samples would beat with a grid's rows.
         */
        size_t from = blocks * sample / samples, to = blocks * (sample + 1) / samples;
        size_t block = first_block + from + mixer_scramble(first + sample) % (to - from);
        uint64_t inside = UINT64_MAX;
        if (block == first_block)
            inside &= UINT64_MAX << first % BLOCK_ELEMENTS;
        if (block == last_block)
            inside &= UINT64_MAX >> (BLOCK_ELEMENTS - 1 - last % BLOCK_ELEMENTS);
        seen += (uint64_t)__builtin_popcountll(inside);
        redundant += (uint64_t)__builtin_popcountll(inside & redundant_in(sampler, block));
    }
    return (uint8_t)(seen ? (100 * redundant + seen / 2) / seen : 0);
}

bool grouping_locate(const struct grouping_job *job)
{
    struct grouping *result = job->result;
    struct chunk chunk;
    chunk_open(&chunk, job->request, job->tools);
    struct sampler sampler = {.job = job, .chunk = &chunk, .block = SIZE_MAX};
    size_t count = result->elements;
    size_t cells = result->map_cells = count < GROUPING_MAP_CELLS ? count : GROUPING_MAP_CELLS;
    for (size_t cell = 0; cell < cells; cell++)
        result->map[cell] =
            percent_redundant(&sampler, count * cell / cells, count * (cell + 1) / cells - 1);
    return list_members(job, &chunk);
}
