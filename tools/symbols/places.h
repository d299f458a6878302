/* Where variables are, by the simple forms of DWARF's location expressions. */
#ifndef REDSPY_SYMBOLS_PLACES_H
#define REDSPY_SYMBOLS_PLACES_H

#include "base/pool.h"
#include "symbols/entry.h"

enum place_kind {
    PLACE_REGISTER, /* its value is the register's, plus the offset */
    PLACE_MEMORY,   /* its address is */
};

/* Beside DWARF's numbers for registers: the frame's canonical address. */
enum { PLACE_CFA = 17 };

struct place {
    Dwarf_Die variable;
    uint64_t start, end; /* the instructions at which it is there */
    enum place_kind kind;
    unsigned base;
    int64_t offset;
    bool indirect;                    /* what is there is its address */
    uint64_t part_offset, part_bytes; /* of the variable; no bytes for all of it */
    unsigned depth;                   /* of inlining */
};

typedef LIST(struct place) place_list;

/* Of a function's variables, inlined ones too, at any instruction from `start` up to `end`. */
place_list places_in_function(struct pool *pool, Dwarf_Die *function, uint64_t start, uint64_t end);

enum fixed_place { FIXED_NOWHERE, FIXED_IN_FILE, FIXED_IN_THREAD };

/* Gives its address in the file, or its offset among the file's thread-local variables. */
enum fixed_place places_fixed(Dwarf_Die *variable, Dwarf_Addr *address);

#endif
