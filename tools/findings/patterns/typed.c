#include "findings/patterns/typed.h"

#include <math.h>
#include <string.h>

#include "findings/patterns/claim.h"

/* Sampled sites' totals differ by about this much from one snapshot to the next. */
static const double NOISE = 0.08;

/* An examination may come only once the heap is well into a fall, whose samples are no noise. */
static bool has_fallen(const struct snapshot *from, const struct snapshot *to)
{
    uint64_t before = from->account[ACCOUNT_HEAP], after = to->account[ACCOUNT_HEAP];
    return from->time_ms < to->time_ms && before - before / 50 > after;
}

static double growth_at(const struct typed_site *site, const struct live_site *listing)
{
    double growth =
        (double)listing->total.resident_bytes / ((double)site->listing->total.resident_bytes + 1);
    bool is_noise = fabs(growth - 1) < NOISE &&
                    !(growth > 1 && has_fallen(listing->snapshot, site->listing->snapshot));
    return listing->object.typed != site ? 0 : is_noise ? 1 : growth;
}

static void add_provisos(struct pool *pool, const struct claim *claim, struct typed_claim *typed)
{
    const struct type_figures *type = typed->site->type;
    if (typed->members.count && claim->pattern != PATTERN_PADDING &&
        type->read_objects < type->objects - type->objects / 32)
        typed->advice.change = pool_format(
            pool, "%s; only a sample was read (%s of %s%s), so others may differ",
            typed->advice.change, phrase_count(type->read_objects).text,
            type->estimated ? "about " : "", phrase_plural(type->objects, "object").text);
}

/* The library has mapped the site's largest block, whatever its type. */
static void borrow_map(struct contents *blank, const struct site_records *records,
                       const struct live_site *listing)
{
    LIST_EACH (contents, records->contents)
        if ((*contents)->block == listing->block && (*contents)->map_cells) {
            memcpy(blank->map, (*contents)->map, sizeof blank->map);
            blank->map_cells = (*contents)->map_cells;
        }
}

static const char *shape_of(struct pool *pool, const char *name, uint64_t objects, uint64_t blocks)
{
    return pool_format(pool, "%s[%s]%s%s", name, phrase_count(objects).text,
                       blocks > 1 ? " in " : "",
                       blocks > 1 ? phrase_plural(blocks, "block").text : "");
}

/* The site may have been larger at a snapshot that was not examined. */
static double most_growth(const struct site_records *records, const struct typed_site *site,
                          enum pattern pattern)
{
    double most = 1;
    LIST_EACH (listing, records->listings)
        most = pattern == PATTERN_CAPACITY ? 1 : fmax(most, growth_at(site, *listing));
    return most;
}

static struct claim judge_one(struct pool *pool, const struct site_records *records,
                              const struct typed_site *site, enum pattern pattern)
{
    struct claim claim = {.pattern = pattern};
    struct typed_claim typed = {.site = site, .records = records};
    uint64_t savable = pattern_table[pattern]->judge_typed(pool, &typed);
    if (!savable)
        return claim;
    double growth = most_growth(records, site, pattern);
    const struct live_site *listing = site->listing;
    struct block_total total = listing->total;
    if (listing->estimated && site->blocks)
        total = (struct block_total){site->blocks, site->bytes, site->bytes};
    total = (struct block_total){(uint64_t)(growth * (double)total.blocks),
                                 (uint64_t)(growth * (double)total.bytes),
                                 (uint64_t)(growth * (double)total.resident_bytes)};
    bool is_sample = typed.members.count && pattern != PATTERN_PADDING &&
                     site->type->read_objects < site->type->objects - site->type->objects / 32;
    claim_of_site(pool, &claim, &listing->object, total,
                  growth > 1 ||
                      (typed.copies ? typed.copies->estimated : site->estimated || is_sample));
    borrow_map((struct contents *)claim.contents, records, listing);
    claim.savable_bytes = (uint64_t)(growth * (double)savable);
    LIST_EACH (member, typed.members)
        member->savable_bytes = (uint64_t)(growth * (double)member->savable_bytes);
    const char *name = site->type ? site->type->name : claim.element.name;
    typed.advice.shape = shape_of(pool, name, site->objects, site->blocks);
    add_provisos(pool, &claim, &typed);
    struct typed_claim *kept = POOL_NEW(pool, struct typed_claim);
    *kept = typed;
    claim.typed = kept;
    return claim;
}

/* A line's small blocks are listed apart from its large ones, but one change serves for both. */
static struct claim join(struct pool *pool, struct claim first, struct claim other)
{
    const struct typed_site *site = first.typed->site, *second = other.typed->site;
    if (first.typed->members.count || other.typed->members.count || !site->type || !second->type ||
        strcmp(site->type->name, second->type->name) != 0)
        return first;
    struct typed_claim *typed = POOL_NEW(pool, struct typed_claim);
    *typed = *first.typed;
    typed->second_site = second;
    typed->second_bytes = other.savable_bytes;
    typed->advice.shape = shape_of(pool, site->type->name, site->objects + second->objects,
                                   site->blocks + second->blocks);
    first.typed = typed;
    first.savable_bytes += other.savable_bytes;
    first.total = (struct block_total){first.total.blocks + other.total.blocks,
                                       first.total.bytes + other.total.bytes,
                                       first.total.resident_bytes + other.total.resident_bytes};
    return first;
}

struct claim typed_judge(struct pool *pool, const struct site_records *records,
                         enum pattern pattern)
{
    struct claim best = {.pattern = pattern}, next = best;
    LIST_EACH (listing, records->listings) {
        const struct typed_site *site = (*listing)->object.typed;
        if (!site || site->listing != *listing)
            continue;
        struct claim claim = judge_one(pool, records, site, pattern);
        next = claim.savable_bytes > best.savable_bytes   ? best
               : claim.savable_bytes > next.savable_bytes ? claim
                                                          : next;
        best = claim.savable_bytes > best.savable_bytes ? claim : best;
    }
    return next.savable_bytes &&
                   next.typed->site->listing->snapshot == best.typed->site->listing->snapshot
               ? join(pool, best, next)
               : best;
}

bool typed_supersedes(const struct site_records *records, enum pattern pattern)
{
    const struct live_site *largest = NULL;
    LIST_EACH (listing, records->listings)
        if (!largest || (*listing)->total.resident_bytes > largest->total.resident_bytes)
            largest = *listing;
    const struct typed_site *site = largest ? largest->object.typed : NULL;
    if (!site || !pattern_table[pattern]->judge)
        return false;
    /* The library's words still show one element of an array member to be constant. */
    bool has_members = site->type && site->type->members.count && site->type->read_objects;
    return site->opaque || (pattern == PATTERN_CAPACITY && (site->room || has_members)) ||
           (pattern == PATTERN_DUPLICATE && site->copies.count && largest->estimated) ||
           (pattern == PATTERN_FIELDS && has_members && largest->estimated) ||
           (pattern == PATTERN_SPARSE && (has_members || site->objects < site->room / 2));
}

trend_list typed_trend(struct pool *pool, const struct claim *claim)
{
    const struct typed_claim *typed = claim->typed;
    const struct typed_site *sites[] = {typed->site,
                                        typed->second_site ? typed->second_site : typed->site};
    const double savings[] = {(double)(claim->savable_bytes - typed->second_bytes) /
                                  most_growth(typed->records, sites[0], claim->pattern),
                              (double)typed->second_bytes /
                                  most_growth(typed->records, sites[1], claim->pattern)};
    trend_list trend = {0};
    LIST_EACH (listing, typed->records->listings)
        *LIST_ADD(pool, trend) = (struct trend_point){
            (*listing)->snapshot, (*listing)->snapshot->time_ms, (*listing)->total.resident_bytes,
            (uint64_t)(growth_at(sites[0], *listing) * savings[0] +
                       growth_at(sites[1], *listing) * savings[1])};
    return trend;
}
