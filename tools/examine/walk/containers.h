/*
 * How the walk gets from a pointer or a container to its blocks. Each kind is a row of one table.
 */
#ifndef REDSPY_WALK_CONTAINERS_H
#define REDSPY_WALK_CONTAINERS_H

#include "examine/walk/walk.h"

struct container {
    const char *prefix; /* of the name of the type that is handled */
    /* Checks that the type is the library's, and fills in the step's `target` and `at`. */
    bool (*recognize)(Dwarf_Die *type, struct step *step);
    /* Takes or defers what the one at `address`, in an object of `parent`, leads to. */
    void (*visit)(struct walk *walk, struct holder *parent, struct step *step, uintptr_t address);
    const char *name;   /* for advice */
    const char *remedy; /* how it gives up spare room, or what is flat in place of its nodes */
    bool holds_text;
    bool has_nodes; /* its blocks hold more than its elements */
};

#define CONTAINER_ROWS(ROW)                                                                        \
    ROW(standard_vector)                                                                           \
    ROW(standard_string)                                                                           \
    ROW(standard_deque)                                                                            \
    ROW(gnu_tree)                                                                                  \
    ROW(llvm_tree)                                                                                 \
    ROW(gnu_hash_table)                                                                            \
    ROW(llvm_hash_table)                                                                           \
    ROW(standard_list)                                                                             \
    ROW(standard_forward_list)                                                                     \
    ROW(standard_shared_pointer)                                                                   \
    ROW(standard_unique_pointer)                                                                   \
    ROW(standard_optional)                                                                         \
    ROW(rust_vector)                                                                               \
    ROW(rust_string)                                                                               \
    ROW(rust_raw_vector)                                                                           \
    ROW(rust_slice_box)                                                                            \
    ROW(rust_trait_box)                                                                            \
    ROW(rust_trait_pointer)                                                                        \
    ROW(rust_hash_table)                                                                           \
    ROW(rust_tree)

#define CONTAINER_DECLARATION(name) extern const struct container name;
CONTAINER_ROWS(CONTAINER_DECLARATION)

/* These are told by their tags, and not by a name. */
extern const struct container plain_pointer, union_arm, nested_array, fortran_array;

/*
 * Sets up the step if the type, which has no typedefs or qualifiers, is a pointer or a container.
 */
bool containers_recognize(Dwarf_Die *bare, struct step *step);

/* If a type is that of a container's node, changes it to what the node holds, and says whose. */
const struct container *containers_unwrap_node(Dwarf_Die *type, uint64_t *offset);

/* Whether the name, which may be NULL, is of a type in Rust's standard library. */
bool containers_is_rust_library(const char *name);

/* Adds a step for each variant of a Rust enum. */
void containers_add_variants(struct layouts *layouts, struct layout *layout, Dwarf_Die *variants);

/* ---- For the handlers */

/* libc++'s maps wrap their pairs. */
Dwarf_Die containers_value_of(Dwarf_Die type);

/* Whether the type has that member, at any depth; if so, adds its place to *offset. */
bool containers_has(Dwarf_Die *type, const char *member, uint64_t *offset);

/* Takes one block with room for `room` elements. */
void containers_take_buffer(struct walk *walk, struct holder *parent, struct step *step,
                            uintptr_t start, uint64_t used, uint64_t room);

/* Takes a node whose value lies after `header_bytes`. False if it is not there to take. */
bool containers_take_node(struct walk *walk, struct holder *parent, struct step *step,
                          uintptr_t node, uint64_t header_bytes);

/* Takes a block of the container's own, such as its buckets. */
bool containers_take_table(struct walk *walk, struct holder *parent, struct step *step,
                           uintptr_t start, uint64_t least_bytes);

/* The type of letters. */
struct layout *containers_text(struct walk *walk, bool of_rust);

#endif
