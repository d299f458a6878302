/* What a set of profiles holds, in types.
 *
 * Binaries, locations, variables and contexts are shared by all processes: the same call path in
 * two processes is the same pointer, so merging needs no more than a table keyed by pointers.
 * Everything lives in the model's pool and never moves. Strings are valid UTF-8 unless they are
 * said to be file names, but may hold control characters. What is unknown is NULL. */
#ifndef REDSPY_PROFILE_MODEL_H
#define REDSPY_PROFILE_MODEL_H

#include <stdbool.h>
#include <stdint.h>

#include "base/pool.h"
#include "base/table.h"
#include "measure/block.h"
#include "profile/declared.h"

/* An integer that a profile leaves null. Real ones are below 2^63. */
#define MODEL_UNKNOWN UINT64_MAX

/* One build of an executable or a library. */
struct binary {
    const char *path, *name; /* the name is the path's last part */
    const char *file_name;   /* the path's own bytes, for opening it */
    const char *build_id;
    uint64_t file_bytes, modified_ns; /* identify a file without a build ID; may be unknown */
    bool executable;
    const char *gap; /* why names or lines are missing, as a phrase that follows the name */
    LIST(struct location *) locations;
    LIST(struct variable *) variables;
};

/* Which of its function's calls a frame is at, in terms that do not depend on lines. */
struct call_place {
    const char *callee; /* demangled; NULL if it was inlined, or is not known */
    unsigned ordinal;   /* among the function's calls of that callee */
    const char *part;   /* ".cold" or the like, if the ordinal counts only in that part of it */
};

struct frame {
    const char *function, *file; /* the function is demangled */
    unsigned line;               /* 0 if unknown */
    const struct binary *binary;
    uint64_t offset;
    struct call_place call;
    bool inlined; /* into the next frame */
    bool fake;    /* stands for no real function */
    bool python;  /* it then has a function and a file, and no binary */
};

/* Frames, leaf first. */
typedef LIST(struct frame) frame_list;

enum { MODEL_MAX_INLINED = 256 };

/* What becomes of the block that a call returns. */
struct destination_facts {
    const char *name; /* of the variable or member that it is put in */
    bool is_stored;   /* that is no local variable */
    bool is_returned; /* to the next frame */
    bool is_certain;  /* its element is an allocator's own */
};

/* An instruction. Without a binary, the offset is an absolute address. */
struct location {
    struct binary *binary;
    uint64_t offset;
    bool resolved;                       /* looked up, whether or not a name was found */
    frame_list frames;                   /* as the binary names them; may be empty */
    const struct declared_type *element; /* of the block that the call there returns */
    struct destination_facts destination;
};

/* A static variable. */
struct variable {
    struct binary *binary;
    uint64_t offset;
    const char *symbol; /* mangled */
    bool resolved;
    const char *name; /* demangled; there once symbols are resolved, if the symbol is */
    const char *file; /* where it is declared */
    unsigned line;
    unsigned ordinal;                    /* among the binary's variables of that name */
    const struct declared_type *element; /* its type, less any array dimensions */
};

/* A call path. */
struct context {
    const struct context *parent; /* the caller */
    struct location *location;
    bool partial;   /* the stack could not be unwound past this path's outermost frame */
    bool named;     /* by a record, and not only as another's parent */
    bool allocates; /* a record names it as where an object was allocated */
    unsigned depth;
    size_t index; /* in the model's list */

    /* These are set for named contexts, once symbols are resolved. */
    frame_list stack;        /* with inlined frames and normalized names; not empty */
    frame_list normal_stack; /* the same, but normalized even where raw names are wanted */
    const struct frame *own; /* the innermost that is no allocator's or runtime's */
    const struct declared_type *element; /* of the blocks that it allocates */
    const char *expression;              /* what they are put in */
};

enum object_kind { OBJECT_HEAP, OBJECT_MAPPED, OBJECT_STATIC, OBJECT_UNKNOWN };
extern const char *const model_object_kinds[]; /* their names, then NULL */

struct object {
    enum object_kind kind;
    uint64_t bytes;                  /* may be MODEL_UNKNOWN */
    const struct context *context;   /* where it was allocated */
    const struct variable *variable; /* there exactly when it is static */
    const char *name;                /* the kernel's, of a mapping that no hook saw; or see below */
    bool merged; /* stands for many call paths; the context is only the frames that they share */
    const struct typed_site *typed;   /* profile/typed.h: what an examiner found at its site */
    const struct python_data *python; /* profile/python.h: what it is; `name` is then Python's */
};

/* A binary as one process loaded it. */
struct module {
    uint64_t id, bias;
    struct binary *binary;
};

/* A location or a variable that a profile names without holding its symbols. */
struct missing_symbol {
    uint64_t module_id;
    const struct location *location;
    const struct variable *variable;
};

/* A crash, a kill or a raw exit, as redspy run saw it. */
struct death {
    uint64_t signal; /* 0 if it saw none */
    double time_ms;
    uint64_t peak_rss_bytes; /* MODEL_UNKNOWN if that may be another process's */
};

enum { SMALL_BLOCK_BYTES = BLOCK_LARGE_BYTES }; /* below this, blocks are sampled */

enum notice_topic {
    NOTICE_SCAN,
    NOTICE_PROBES,
    NOTICE_PACING,     /* snapshots came less often than was asked */
    NOTICE_UNRECORDED, /* a process left no profile, but had something to record */
    NOTICE_TYPES,      /* a process could not be examined */
    NOTICE_SUBJECT,    /* what could not be known from outside */
    NOTICE_TOPICS,
};

/* Something that the library could not do or see. */
struct notice {
    const char *message;
    enum notice_topic topic;
};

typedef LIST(struct notice) notice_list;

/* One process image, which is one profile. */
struct process {
    size_t index;                      /* in the model's list */
    const char *file_name;             /* of the profile */
    size_t records;                    /* in it */
    const struct process *first_image; /* of its process: itself, unless exec led to it */
    const char *host, *run;
    uint64_t pid, parent_pid, rank; /* the rank may be MODEL_UNKNOWN */
    double start_ms;                /* since the epoch */
    LIST(const char *) command;
    const char *subject; /* "process" or "core" if `redspy snapshot` read it, and else NULL */
    double stopped_ms;   /* by that */
    bool scanned;        /* the scan was on */
    bool deep;           /* and had no time budget */
    bool complete;       /* it ended, and nothing was lost */
    bool has_end;        /* the library saw it end */
    bool ended_by_exec;
    uint64_t signal; /* that ended it, or 0 */
    uint64_t peak_rss_bytes;
    bool probed; /* by patching */
    bool pairs;  /* stores or loads were sampled */
    struct death death;
    const struct ledger *ledger; /* profile/ledger.h */
    notice_list notices;
    LIST(struct module) modules;
    LIST(struct missing_symbol) missing_symbols;
    LIST(struct array_call *) arrays;       /* profile/arrays.h; in call order */
    LIST(struct register_site *) registers; /* profile/registers.h */
    struct scan_records *scan;              /* NULL without such records */
    const struct work_record *work;         /* likewise */
    struct probe_records *probes;           /* NULL without such records */
};

/* The peak is the highest that any record gives, so that a report has one figure for it. */
static inline void model_raise_peak(struct process *process, uint64_t rss_bytes)
{
    if (rss_bytes > process->peak_rss_bytes)
        process->peak_rss_bytes = rss_bytes;
}

/* Starts zeroed. */
struct model {
    struct pool pool;
    LIST(struct process *) processes; /* by rank, then by starting time */
    size_t process_count;             /* in which all images of a process count as one */
    LIST(const char *) copies;        /* files that were set aside, as copies of others */
    size_t empty_profiles;            /* of processes that were killed before they wrote anything */
    LIST(struct binary *) binaries;
    LIST(struct context *) contexts; /* parents first */
    struct table binary_table, location_table, variable_table, context_table, string_table;
};

/* Each of these gives the model's one copy, which it makes if need be. */
const char *model_string(struct model *model, const char *text);
struct binary *model_binary(struct model *model, const struct binary *identity);
struct location *model_location(struct model *model, struct binary *binary, uint64_t offset);
struct location *model_python_location(struct model *model, const char *function, const char *file,
                                       unsigned line); /* of the model's strings */
struct variable *model_variable(struct model *model, struct binary *binary, uint64_t offset,
                                const char *symbol);
struct context *model_context(struct model *model, const struct context *parent,
                              struct location *location, bool partial);

/* The element type that the source declares for an object, or NULL. */
const struct declared_type *model_element_type(const struct object *object);

/* What the source calls a heap block or a mapping, such as "mesh->cells"; or NULL. */
const char *model_expression(const struct object *object);

/* `redspy snapshot` found it in a process without the library, and named it for its size. */
static inline bool model_is_known_by_size(const struct object *object)
{
    return object->kind == OBJECT_HEAP && object->name && !object->python;
}

void model_release(struct model *model);

#endif
