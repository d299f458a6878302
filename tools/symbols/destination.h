/*
 * What becomes of the pointer that a call returns: the variables and members that it is put in, and
 * the constructor that it is given to. It is followed through the instructions after the call.
 */
#ifndef REDSPY_SYMBOLS_DESTINATION_H
#define REDSPY_SYMBOLS_DESTINATION_H

#include "symbols/lookup.h"

struct destination {
    Dwarf_Die element; /* the largest type that it points to; without `addr` if there is none */
    struct destination_facts facts;
    bool is_text; /* it has no element, but is known to be the letters of a std::string */
};

/* `offset` is in the call. Without debug information, it only tells whether it is returned. */
struct destination destination_find(struct lookup *lookup, uint64_t offset);

/* For the code targets that allocation contexts need. */
void destination_resolve(struct lookup *lookup, bool came_with_python);

/*
 * Takes in the next frame out, whose element has `size` bytes, or 0. Returns whether that is now
 * the block's element. Start with a sum that `is_returned`, and go on while it is.
 */
bool destination_add(struct destination_facts *sum, uint64_t *sum_size,
                     struct destination_facts next, uint64_t size);

#endif
