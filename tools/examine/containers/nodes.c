/* map, set, their unordered kin, list and forward_list, of libstdc++ and of libc++. */
#include "examine/walk/containers.h"

enum { WORD = sizeof(void *), MOST_HEIGHT = 128, NODES_AT_ONCE = BLOCKS_EXPECTED };

static bool has_value(Dwarf_Die *type, unsigned argument, struct step *step)
{
    bool found = entry_template_argument(type, argument, &step->target);
    step->target = found ? containers_value_of(step->target) : step->target;
    return found;
}

/* ---- Trees */

/* at[0] is the place of the root; at[1] of a node's two children, and at[2] their end. */

/* Several nodes are taken at a time, so that the waits for their memory overlap. */
static void visit_tree(struct walk *walk, struct holder *parent, struct step *step,
                       uintptr_t address)
{
    uintptr_t pending[MOST_HEIGHT * NODES_AT_ONCE], nodes[NODES_AT_ONCE];
    *pending = cache_word(&walk->cache, address + step->at[0]);
    for (size_t count = *pending != 0; count;) {
        size_t batch = count < NODES_AT_ONCE ? count : NODES_AT_ONCE;
        memcpy(nodes, pending + (count -= batch), batch * WORD);
        for (size_t i = 0; i < batch && walk->is_whole; i++)
            cache_expect(&walk->cache, nodes[i]);
        blocks_expect(&walk->blocks, nodes, walk->is_whole ? batch : 0);
        for (size_t i = 0; i < batch; i++) {
            if (!containers_take_node(walk, parent, step, nodes[i], step->at[2]))
                continue;
            for (size_t side = 0; side < 2 && count < COUNT_OF(pending); side++) {
                pending[count] = cache_word(&walk->cache, nodes[i] + step->at[1] + side * WORD);
                count += pending[count] != 0;
            }
        }
    }
}

/* A node is a colour, a parent and two children. The header's parent is the root. */
static bool is_gnu_tree(Dwarf_Die *type, struct step *step)
{
    step->at[0] = WORD, step->at[1] = 2 * WORD, step->at[2] = 4 * WORD;
    return containers_has(type, "_M_header", step->at) && has_value(type, 1, step);
}

/* A node is two children, a parent and a colour. The root follows the leftmost node. */
static bool is_llvm_tree(Dwarf_Die *type, struct step *step)
{
    step->at[0] = WORD, step->at[2] = 3 * WORD + 1;
    return containers_has(type, "__begin_node_", step->at) && has_value(type, 0, step);
}

const struct container gnu_tree = {
    "_Rb_tree<",      is_gnu_tree, visit_tree, "std::map or std::set", "a sorted std::vector",
    .has_nodes = true};
const struct container llvm_tree = {
    "__tree<",        is_llvm_tree, visit_tree, "std::map or std::set", "a sorted std::vector",
    .has_nodes = true};

/* ---- Chains. at[0] is the place of the first node; at[1] of a node's next, and at[2] its value */

/* One that comes back to its head, or to itself, meets something that is no untaken block. */
static void follow_chain(struct walk *walk, struct holder *parent, struct step *step,
                         uintptr_t node)
{
    while (containers_take_node(walk, parent, step, node, step->at[2]))
        node = cache_word(&walk->cache, node + step->at[1]);
}

static void visit_chain(struct walk *walk, struct holder *parent, struct step *step,
                        uintptr_t address)
{
    follow_chain(walk, parent, step, cache_word(&walk->cache, address + step->at[0]));
}

/*
 * In both, the buckets and their count come just before the first node. Once a destructor has freed
 * that, the buckets still lead to the rest.
 */
static void visit_hash_table(struct walk *walk, struct holder *parent, struct step *step,
                             uintptr_t address)
{
    uintptr_t table = cache_word(&walk->cache, address + step->at[0] - 2 * WORD);
    uint64_t buckets = cache_word(&walk->cache, address + step->at[0] - WORD);
    uintptr_t first = cache_word(&walk->cache, address + step->at[0]);
    bool has_table = buckets && !(buckets >> ADDRESS_BITS) &&
                     containers_take_table(walk, parent, step, table, buckets * WORD);
    if (!has_table || !first || blocks_at(&walk->blocks, first).state) {
        follow_chain(walk, parent, step, first);
        return;
    }
    for (uint64_t i = 0; i < buckets && !walk_is_spent(walk, step) && !walk_is_out_of_time(walk);
         i++) {
        uintptr_t node = cache_word(&walk->cache, table + i * WORD);
        if (blocks_untaken_at(&walk->blocks, node).state)
            follow_chain(walk, parent, step, node);
    }
}

static bool is_gnu_hash_table(Dwarf_Die *type, struct step *step)
{
    step->at[2] = WORD;
    return containers_has(type, "_M_before_begin", step->at) && has_value(type, 1, step);
}

static bool is_llvm_hash_table(Dwarf_Die *type, struct step *step)
{
    step->at[0] = step->at[2] = 2 * WORD;
    return containers_has(type, "__bucket_list_", step->at) && has_value(type, 0, step);
}

const struct container gnu_hash_table = {"_Hashtable<",
                                         is_gnu_hash_table,
                                         visit_hash_table,
                                         "std::unordered_map or std::unordered_set",
                                         "a table with open addressing",
                                         .has_nodes = true};
const struct container llvm_hash_table = {"__hash_table<",
                                          is_llvm_hash_table,
                                          visit_hash_table,
                                          "std::unordered_map or std::unordered_set",
                                          "a table with open addressing",
                                          .has_nodes = true};

/* Backwards, since libstdc++'s destructor starts at the front. */
static bool is_list(Dwarf_Die *type, struct step *step)
{
    bool is_gnu = containers_has(type, "_M_prev", step->at);
    step->at[1] = is_gnu ? WORD : 0, step->at[2] = 2 * WORD;
    return (is_gnu || containers_has(type, "__prev_", step->at)) && has_value(type, 0, step);
}

static bool is_forward_list(Dwarf_Die *type, struct step *step)
{
    step->at[2] = WORD;
    return (containers_has(type, "_M_head", step->at) ||
            containers_has(type, "__before_begin_", step->at)) &&
           has_value(type, 0, step);
}

const struct container standard_list = {
    "list<", is_list, visit_chain, "std::list", "a std::vector or a std::deque", .has_nodes = true};
const struct container standard_forward_list = {"forward_list<", is_forward_list,
                                                visit_chain,     "std::forward_list",
                                                "a std::vector", .has_nodes = true};
