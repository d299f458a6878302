/* Declared records whose members could be smaller, go, or stand in a better order. */
#include "findings/patterns/typed.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "measure/block.h"
#include "measure/heap_cost.h"

enum { MEMBERS_NAMED = 8, LONG_ARRAY = 64 };

static double cost_of(const struct snapshot *snapshot, double bytes)
{
    uint64_t whole = (uint64_t)fmax(1, round(bytes));
    return (double)(whole + heap_overhead_bytes(snapshot->allocator, whole));
}

/* An object in a block of its own shrinks only as far as the allocator lets it. */
static uint64_t saving_at(const struct typed_site *site, double new_size)
{
    const struct live_site *listing = site->listing;
    double less = (double)site->type->size - new_size;
    if (less <= 0 || !site->blocks)
        return 0;
    double each = (double)site->bytes / (double)site->blocks;
    if (site->objects > site->blocks)
        return (uint64_t)(less * fmin((double)site->objects,
                                      listing->estimated ? INFINITY
                                                         : (double)listing->total.resident_bytes /
                                                               (double)site->type->size));
    double saved = cost_of(listing->snapshot, each) - cost_of(listing->snapshot, each - less);
    return (uint64_t)(fmax(saved, 0) * (double)site->blocks);
}

/* The library reads the site at other moments too, a 32-bit word at a time. */
static void heed_columns(struct member_figures *member, const struct contents *contents,
                         const struct typed_site *site)
{
    const struct declared_member *declared = &member->declared;
    uint64_t stride = contents->figures.columns.count * 4, offset = site->offset + declared->offset;
    if (contents->snapshot == site->listing->snapshot || !site->element ||
        stride != site->element->size || site->room > site->objects || offset % 4 ||
        offset + declared->size > stride || (declared->size != 4 && declared->size != 8) ||
        contents->time_ms < site->listing->snapshot->time_ms)
        return;
    const struct column_figures *low = &contents->figures.columns.items[offset / 4];
    const struct column_figures *high = low + declared->size / 8;
    bool varies = low->varying || high->varying;
    if (member->constant && varies)
        member->whole = member->single = false;
    member->constant &= !varies;
    member->zero &= !varies;
    if (declared->kind > DECLARED_UNSIGNED || member->maximum == INT64_MAX)
        return;
    int64_t most = high != low && high->magnitude ? INT64_MAX : low->magnitude;
    if (most > 2 * (__int128)member->maximum + 1 && most > -2 * (__int128)member->minimum)
        member->maximum = most;
}

/* A record of long arrays has no columns, so all that is known of it later is its digest. */
static bool has_changed_unexamined(const struct site_records *records)
{
    const struct snapshot *last = NULL;
    const struct contents *seen = NULL;
    LIST_EACH (listing, records->listings)
        if ((*listing)->object.typed && (*listing)->object.typed->listing == *listing)
            last = (*listing)->snapshot;
    LIST_EACH (each, records->contents) {
        const struct contents *contents = *each;
        if (last && (contents->snapshot == last || contents->time_ms <= last->time_ms))
            seen = contents;
        else if (!seen || !seen->has_digest || seen->digest != contents->digest)
            return true;
    }
    return false;
}

/* A type's figures are of all its objects, and of every byte in them, stale ones too. */
static bool can_judge_few(const struct typed_claim *claim)
{
    const struct typed_site *site = claim->site;
    uint64_t resident = site->listing->total.resident_bytes;
    LIST_EACH (contents, claim->records->contents)
        if ((*contents)->snapshot == site->listing->snapshot &&
            (*contents)->total.resident_bytes < resident - resident / 16)
            return false;
    return site->objects == site->type->objects &&
           site->listing->total.bytes < site->objects * (site->type->size + BLOCK_LARGE_BYTES) &&
           !has_changed_unexamined(claim->records);
}

const char *typed_foreign_preface(const struct declared_type *type)
{
    return type && type->is_foreign
               ? "it is a library's type, so keep the values in a struct of your own, and there: "
               : "";
}

static uint64_t judge_members(struct pool *pool, struct typed_claim *claim)
{
    const struct typed_site *site = claim->site;
    const struct type_figures *type = site->type;
    if (!type || !type->members.count ||
        (type->read_objects < MEMBERS_FEWEST_OBJECTS && !can_judge_few(claim)))
        return 0;
    double less = 0, absent = 0;
    bool varies = false;
    LIST_EACH (each, type->members) {
        struct member_figures member = *each;
        LIST_EACH (contents, claim->records->contents)
            heed_columns(&member, *contents, site);
        struct member_advice *advice = LIST_ADD(pool, claim->members);
        *advice = members_judge(pool, &member, type->read_objects,
                                dialect_of_object(&site->listing->object));
        less += (double)member.declared.size - advice->new_size;
        absent += (double)member.absent_bytes;
        varies |= !member.constant || !member.measured ||
                  (advice->pattern && advice->new_size > (double)member.absent_bytes);
    }
    /* Objects that are all alike have yet to be filled, or are `zero` or `constant` as a whole. */
    double size = members_new_size(&claim->members, true);
    bool splits = size > 0.9 * (double)type->size && site->objects >= LONG_ARRAY * site->blocks;
    size = splits ? members_new_size(&claim->members, false) : size;
    uint64_t savable = varies && less > 0 && size - absent <= 0.9 * ((double)type->size - absent)
                           ? saving_at(site, size)
                           : 0;
    LIST_EACH (member, claim->members)
        member->savable_bytes =
            savable ? (uint64_t)((double)savable *
                                 ((double)member->figures.declared.size - member->new_size) / less)
                    : 0;
    const char *text = "";
    size_t named = 0, kept = 0;
    LIST_EACH (member, claim->members)
        kept += member->new_size > 0;
    /* Rust's compiler chooses the order. */
    bool can_reorder = kept > 1 && type->size < BLOCK_LARGE_BYTES &&
                       dialect_of_object(&site->listing->object) != DIALECT_RUST;
    LIST_EACH (member, claim->members)
        if (member->pattern && named++ < MEMBERS_NAMED)
            text = strstr(member->advice, member->evidence)
                       ? pool_format(pool, "%s%s; ", text, member->advice)
                       : pool_format(pool, "%s%s (%s); ", text, member->advice, member->evidence);
    if (named > MEMBERS_NAMED)
        text = pool_format(pool, "%sand %zu more; ", text, named - MEMBERS_NAMED);
    claim->advice.evidence =
        pool_format(pool, "%" PRIu64 " bytes each, where %.0f would do", type->size, size);
    if (type->size >= 1 << 20)
        claim->advice.evidence =
            pool_format(pool, "%s each, where %s would do", phrase_size(type->size).text,
                        phrase_size((uint64_t)size).text);
    claim->advice.change = pool_format(
        pool, "%s%s%sthat holds for this input only", typed_foreign_preface(site->element), text,
        splits        ? "padding would take that back, so give each member an array of its own; "
        : can_reorder ? "put the largest members first; "
                      : "");
    return savable;
}

/* The member whose repeated values are most of the saving, or NULL. */
static const struct member_advice *shared_member(const struct typed_claim *claim, uint64_t savable)
{
    LIST_EACH (member, claim->members)
        if (member->new_size > 0 && member->pattern && !strcmp(member->pattern, "duplicate") &&
            member->savable_bytes > savable / 2)
            return member;
    return NULL;
}

uint64_t typed_fields(struct pool *pool, struct typed_claim *claim)
{
    uint64_t savable = judge_members(pool, claim);
    return shared_member(claim, savable) ? 0 : savable;
}

uint64_t typed_shared_members(struct pool *pool, struct typed_claim *claim)
{
    uint64_t savable = judge_members(pool, claim);
    const struct member_advice *member = shared_member(claim, savable);
    if (!member)
        return 0;
    claim->copies = &member->figures.copies;
    claim->advice.evidence =
        pool_format(pool, "%s has %s", member->figures.declared.name, member->evidence);
    return savable;
}

uint64_t typed_padding(struct pool *pool, struct typed_claim *claim)
{
    const struct type_figures *type = claim->site->type;
    if (!type || !type->packed_size)
        return 0;
    LIST_EACH (member, type->members)
        *LIST_ADD(pool, claim->members) = (struct member_advice){.figures = *member};
    claim->advice.evidence =
        pool_format(pool, "%" PRIu64 " of every %" PRIu64 " bytes are needless padding",
                    type->size - type->packed_size, type->size);
    claim->advice.change = pool_format(pool, "order the members %s, which takes %" PRIu64 " bytes",
                                       type->order, type->packed_size);
    return saving_at(claim->site, (double)type->packed_size);
}

/* It needs no change of type or range, so it is worth more than what narrowing adds to it. */
const struct pattern_rules padding_pattern = {
    .name = "padding",
    .summary = "A record is smaller in another order",
    .ease = 1.2,
    .judge_typed = typed_padding,
};
