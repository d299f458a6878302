/* What examiners found at a snapshot: redspy-profile(5) has the records. */
#ifndef REDSPY_PROFILE_TYPED_H
#define REDSPY_PROFILE_TYPED_H

#include "profile/record.h"

struct repeated_value {
    const char *text;
    uint64_t count;
};

/* Values that were compared whole: strings, small objects, or a member that is an array. */
struct copy_figures {
    uint64_t count, distinct; /* both 0 if none were */
    uint64_t copy_bytes;      /* what all but one of each cost, with the allocator's share */
    bool estimated;           /* from a sample of the values, and not only of their hashes */
    LIST(struct repeated_value) values; /* the commonest first */
};

/* A member, over every object of its type. */
struct member_figures {
    struct declared_member declared;
    uint64_t alignment;
    bool measured;            /* not so the insides of a library's class, a union or a lock */
    int64_t minimum, maximum; /* of integers, of floats that are all whole, or of a text's length */
    bool constant, zero;      /* every object has the same bytes; and those are 0 */
    bool blank;               /* an array of which nearly every page is all zeros */
    bool empty;               /* it is a container, and `zero` says that it holds nothing */
    bool whole, single;       /* floats that an integer, or single precision, holds exactly */
    uint64_t bits;            /* a constant's, or their hash */
    const char *equals;       /* an earlier member that always has the same value, or NULL */
    uint64_t absent_bytes;    /* of a long array, on average: not in RAM, or in scattered pages */
    struct copy_figures copies;
};

/* A "type" record. */
struct type_figures {
    const char *name;
    uint64_t size; /* 0 if objects differ in size */
    uint64_t objects, bytes, resident_bytes;
    uint64_t read_objects; /* fewer than `objects` if the members' figures are of a sample */
    bool estimated;
    uint64_t packed_size; /* with its members in the best order; 0 if that is no smaller */
    const char *order;
    LIST(struct member_figures) members;
};

/* A "site_type" record. All but the site may be absent, which is 0 or NULL. */
struct typed_site {
    const struct live_site *listing;
    const char *name; /* an expression, as the user would write it */
    const struct declared_type *element;
    bool opaque; /* its blocks are a container's, so no advice on their bytes as such is of use */
    const struct type_figures *type; /* of the objects that they hold */
    uint64_t blocks, bytes, objects; /* of that type */
    uint64_t offset;                 /* of the first object in a block */
    bool estimated;
    const char *container; /* "std::vector" */
    const char *remedy;    /* how that one gives up spare room, or what is flat in its place */
    uint64_t room;         /* for so many objects */
    uint64_t spare_bytes;  /* resident, and freed if each had just the room that it uses */
    uint64_t link_bytes;   /* of nodes: what they cost beyond their objects */
    struct copy_figures copies;
};

/* Part of a snapshot. */
struct typed_records {
    uint64_t typed_bytes;
    bool estimated;
    LIST(const struct type_figures *) types;
    LIST(const struct typed_site *) sites;
};

struct copy_figures typed_parse_copies(struct record record, const char *name);
void typed_parse_examination(struct record record);
void typed_parse_type(struct record record);
void typed_parse_site(struct record record);

/*
 * Gives each object of the scan the name and element of its site, from the examination in which
 * the site was largest.
 */
void typed_apply(struct model *model);

#endif
