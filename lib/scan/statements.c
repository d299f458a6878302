#include "scan/statements.h"

#include "base/system.h"
#include "base/usage.h"
#include "context/python.h"
#include "context/tree.h"
#include "objects/blocks.h"
#include "objects/samples.h"
#include "scan/examine.h"
#include "state/thread.h"

enum {
    LEAST_BYTES = 6 << 20,
    NEW_SHARES = 8,              /* so much of what is live must be new */
    ALLOWANCE_BYTES = 128 << 20, /* and twice the peak */
    ARENA_EFFORT = 2,            /* to count objects takes so many times more than to read them */
    WEIGHTY_SHARES = 8,
    LEAST_COLUMN_BYTES = 256 << 10,
    COLUMN_SHARES = 256,
    CENSUS_BLOCKS = 128,
    MOST_CENSUS_BLOCKS = 2048, /* between two moments */
    MOST_ENDS = 2,             /* a prompt or an embedding program leaves Python many times */
};

/* Threads race for these, which only moves a look. */
static _Atomic int64_t new_bytes;   /* since the last moment, and not from an import */
static _Atomic int64_t arena_bytes; /* live, and roughly not from an import */
static _Atomic uint64_t last_serial, spent_bytes, largest_bytes, ends;
static _Atomic uint64_t base_bytes; /* before the first data: the interpreter and its imports */
static _Atomic uint64_t census_blocks;
static _Atomic bool has_data, has_workers;

static void note_moment(void)
{
    last_serial = blocks_last_serial();
    new_bytes = 0;
    census_blocks = 0;
}

/*
 * The next line may allocate only small blocks, as a sum does, and then return. So those that
 * follow any work on large blocks all get a context.
 */
static void await_next_line(const struct block *block)
{
    if (block->bytes < LEAST_COLUMN_BYTES || block->kind != BLOCK_HEAP || new_bytes < LEAST_BYTES ||
        census_blocks >= MOST_CENSUS_BLOCKS)
        return;
    census_blocks += CENSUS_BLOCKS - this_thread.census_left;
    samples_take_next(CENSUS_BLOCKS);
}

bool statements_after_allocation(const struct block *block, const struct pace *pace,
                                 uint64_t live_bytes, uint64_t now_ns)
{
    bool is_new_line = this_thread.is_at_new_line;
    this_thread.is_at_new_line = false;
    if (!python_module || this_thread.is_importing)
        return false;
    uint64_t weight = block_weight(block);
    int64_t before = atomic_fetch_add_explicit(&new_bytes, (int64_t)weight, memory_order_relaxed);
    if (before + (int64_t)weight >= LEAST_BYTES && !has_data)
        has_data = true;
    if (python_is_arena(block))
        arena_bytes += PYTHON_ARENA_BYTES;
    await_next_line(block);
    if (is_new_line && this_thread.number_plus_one != 1)
        has_workers = true;
    if (!is_new_line || before < LEAST_BYTES)
        return false;
    /* Reservations, such as Arrow's, are live but cost nothing. */
    struct rusage usage = usage_ask_kernel();
    uint64_t peak = (uint64_t)usage.ru_maxrss * 1024,
             size = peak < live_bytes - weight ? peak : live_bytes - weight;
    if ((uint64_t)before < size / NEW_SHARES)
        return false;
    /* Growth pays for itself. Beyond that and the allowance, time does: a nanosecond for a byte. */
    if (!largest_bytes)
        base_bytes = size > (uint64_t)before ? size - (uint64_t)before : 0;
    uint64_t largest = largest_bytes, base = base_bytes;
    uint64_t effort = size + ARENA_EFFORT * (uint64_t)(arena_bytes > 0 ? arena_bytes : 0);
    if (!pace->deep && largest > base && size < largest + (largest - base) / 4 &&
        spent_bytes + effort > ALLOWANCE_BYTES + 2 * peak + now_ns / 100 * pace->budget_percent)
        return false;
    spent_bytes += effort;
    largest_bytes = size > largest_bytes ? size : largest_bytes;
    note_moment();
    last_serial = block->serial - 1;
    new_bytes = (int64_t)weight;
    return true;
}

bool statements_before_release(const struct block *block)
{
    if (!python_module)
        return false;
    if (python_is_arena(block) && arena_bytes > 0)
        arena_bytes -= PYTHON_ARENA_BYTES;
    if (has_data && ends < MOST_ENDS && python_is_at_rest()) {
        has_data = false;
        ends++;
        note_moment();
        return true;
    }
    await_next_line(block);
    int64_t weight = (int64_t)block_weight(block);
    if (block->serial > last_serial &&
        atomic_fetch_sub_explicit(&new_bytes, weight, memory_order_relaxed) < weight)
        new_bytes = 0;
    return false;
}

bool statements_have_missed(const struct pace *pace, uint64_t rss_bytes)
{
    return has_workers && has_data && rss_bytes > pace->examined_bytes + pace->examined_bytes / 4;
}

bool statements_is_of_import(const struct block *freed)
{
    return this_thread.is_importing && !has_data && freed->bytes < LEAST_BYTES;
}

static bool is_package_context(context_id context)
{
    bool is_in_package = false;
    while (context > TREE_PARTIAL_ROOT) {
        struct tree_node node = tree_get(context);
        struct module_place place = points_place(node.point);
        const char *line = place.module ? NULL : place.record;
        if (line && !python_is_installed(line))
            return is_in_package;
        is_in_package |=
            line && (strstr(line, PYTHON_IMPORT) ||
                     (strstr(line, "-packages/") && !strstr(line, "-packages/numpy/")));
        context = node.parent;
    }
    return false;
}

/*
 * A large array that goes before any such moment still has its dtype, objects that are being
 * deleted have their values, and a worker ends at once.
 */
bool statements_allow_examination(const struct block *freed, uint64_t rss_bytes)
{
    int64_t weighty_bytes = (int64_t)(rss_bytes / WEIGHTY_SHARES);
    if (!python_module || !freed)
        return !python_module || (has_data && new_bytes >= LEAST_BYTES);
    if (freed->serial <= last_serial || is_package_context(freed->context))
        return false;
    return python_is_arena(freed)
               ? new_bytes >= 2 * weighty_bytes && arena_bytes >= 2 * weighty_bytes
               : (int64_t)freed->bytes >= weighty_bytes;
}

bool statements_is_passing(const struct block *freed, uint32_t turn, const struct pace *pace)
{
    return python_module && turn == 1 && freed->serial > last_serial &&
           freed->bytes >= LEAST_COLUMN_BYTES &&
           freed->bytes >= pace->listed.peak_rss_bytes / COLUMN_SHARES;
}

bool statements_pass_over(const struct block *passing, const struct pace *pace)
{
    return !pace->deep && is_package_context(passing->context) && examine_can_help();
}

bool statements_leave_block_to_command(const struct block *block)
{
    return python_module && python_is_arena(block);
}

bool statements_leave_to_command(const struct site *site)
{
    const struct block *block = &site->largest.block;
    return python_module &&
           (python_is_arena(block) || (!site->merged && is_package_context(block->context)));
}

void statements_restart_in_child(void)
{
    note_moment();
    has_data = has_workers = false;
    spent_bytes = largest_bytes = ends = 0;
}
