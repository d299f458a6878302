/*
 * When to look, and how closely: pure functions of sizes, times and the budget.
 *
 * What a report cannot do without goes by sizes alone, so that runs of one program agree: the high
 * points, and each large block once it is full and again before it goes. Time pays for the rest.
 */
#ifndef REDSPY_SCAN_PACING_H
#define REDSPY_SCAN_PACING_H

#include <stdbool.h>
#include <stdint.h>

#include "measure/block.h"

enum scope {
    SCOPE_NONE,
    SCOPE_LIST, /* the account and the sites, with nothing read */
    SCOPE_NEW,  /* and the sites that are mostly new since they were last read */
    SCOPE_ALL,
};

enum funding {
    FUNDING_NONE,      /* there is no look */
    FUNDING_FREE,      /* it is needed, whatever it costs */
    FUNDING_ALLOWANCE, /* bytes, which grow with the peak */
    FUNDING_BUDGET,    /* a share of the elapsed time, against which every look counts */
};

/* Why a snapshot is taken. */
enum occasion {
    OCCASION_PASSING, /* growth, or a tick */
    OCCASION_MOVING,  /* of a container to a larger block, when its objects are in neither */
    OCCASION_DUE,     /* periodic */
    OCCASION_CHANCE,  /* a fall that sampling could account for */
    OCCASION_DIP,     /* a shallow one, in a program that has had others */
    OCCASION_FALL,
    OCCASION_END,
    OCCASION_DEMAND,
    OCCASION_STATEMENT, /* scan/statements.h has decided on it */
};

/* How large a process is, by two measures of which either may be the first to show a rise. */
struct height {
    uint64_t live_bytes;     /* in blocks, touched or not */
    uint64_t peak_rss_bytes; /* the kernel's mark */
};

/* What the looks so far have left. */
struct pace {
    bool deep;
    unsigned budget_percent;
    uint64_t spent_ns, spent_bytes; /* of the budget and of the allowance */
    struct height listed, read,
        grown; /* the most at any snapshot; one that read; one before growth */
    uint64_t grown_ns;
    uint64_t listing_bytes;  /* the effort of the last snapshot, its reading aside */
    uint64_t examined_bytes; /* RSS at the highest examination */
    uint64_t offered_bytes;  /* the kernel's mark at the last look of an OCCASION_FALL */
    uint32_t falls;          /* such looks */
    uint32_t examinations;
    bool is_watched; /* the command reads it from outside, which holds no thread up */
};

/* What is the case now. */
struct moment {
    uint64_t now_ns;
    struct height height;
    uint64_t new_bytes; /* live, and allocated since the last snapshot that read */
    uint32_t turn;      /* how often the same site has got here with such a block, this time too */
    bool has_just_read; /* the block that is freed */
};

struct decision {
    enum scope scope;
    enum funding funding;
};

/* Whether a free that leaves `rest_bytes` takes live memory down from a high point. */
bool pacing_is_fall(uint64_t high_bytes, uint64_t rest_bytes, const struct block *freed);

/* Before such a free. */
struct decision pacing_at_fall(const struct pace *pace, const struct moment *moment,
                               const struct block *freed, enum occasion occasion);

/* Before any free: whether to read that block. */
enum funding pacing_at_free(const struct pace *pace, const struct moment *moment,
                            const struct block *freed);

/* Whether live memory has grown so far that large blocks are to be watched for being idle. */
bool pacing_has_grown(const struct pace *pace, uint64_t live_bytes);
struct decision pacing_at_growth(const struct pace *pace, const struct moment *moment,
                                 uint64_t block_bytes);

/* Whether blocks of so many bytes are worth watching. The kernel goes through all RSS for that. */
bool pacing_watches(const struct pace *pace, uint64_t bytes, uint64_t rss_bytes, uint64_t now_ns);

/* When a periodic snapshot is due, and when the helper thread wants one. */
struct decision pacing_when_due(const struct pace *pace, const struct moment *moment);
struct decision pacing_at_tick(const struct pace *pace, const struct moment *moment,
                               uint64_t last_ns);
uint64_t pacing_next_due_ns(uint64_t now_ns, bool has_looked);
uint64_t pacing_rest_ns(const struct pace *pace, uint64_t took_ns); /* after a periodic one */

/* Whether a snapshot of SCOPE_NEW reads a site that is mostly new for the `turn`th time. */
bool pacing_reads_new_site(const struct pace *pace, uint32_t turn);

/* Of a fall to `rest_bytes`, where live memory was `top_bytes` at its highest. */
enum occasion pacing_occasion_of_fall(const struct pace *pace, uint64_t top_bytes,
                                      uint64_t rest_bytes, const struct block *freed);

/* Whether a fall that gets no snapshot otherwise needs one, to be examined. */
bool pacing_lists_for_examination(const struct pace *pace, enum occasion occasion,
                                  const struct moment *moment);
void pacing_note_fall(struct pace *pace, struct height height);

/*
 * For how many blocks the command has time at a snapshot of that RSS; 0 if it is not to start.
 * The peak is without our own memory, which with REDSPY_DEEP can be more than the program's.
 */
uint64_t pacing_examination_effort(const struct pace *pace, enum occasion occasion,
                                   uint64_t rss_bytes, uint64_t peak_bytes, uint64_t now_ns);
void pacing_note_examination(struct pace *pace, uint64_t rss_bytes);

/* A look has cost so much time, and as much effort as reading so many bytes. */
void pacing_charge(struct pace *pace, enum funding funding, uint64_t ns, uint64_t effort_bytes);
void pacing_note_snapshot(struct pace *pace, enum scope scope, struct height height,
                          uint64_t now_ns, uint64_t listing_bytes);

#endif
