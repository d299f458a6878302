/* Writes what the walk found as the records of profile/typed.h. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/phrase.h"
#include "examine/walk/containers.h"
#include "examine/walk/shares.h"
#include "profile/stored.h"
#include "symbols/types.h"

enum { MOST_TYPES = 200, MOST_MEMBERS = 256, LONGEST_NAME = 400 };
enum { SHOWN_LETTERS = 100, SHOWN_BYTES = 16, FILLED_SHARES = 16 };

/* A site has an element if this much of it is of one type. */
static const double MAJORITY = 0.85;

struct type_total {
    const char *name;
    struct layout *layout; /* NULL for a container's own tables */
    struct holder_figures figures;
    bool is_estimated;
    uint64_t number; /* of its record, plus 1 */
};

typedef LIST(struct type_total *) total_list;

static json_t *json_of_figure(double figure)
{
    return json_integer((json_int_t)fmax(0, round(figure)));
}

static json_t *json_of_name(struct walk *walk, const char *name)
{
    return name ? json_string(phrase_as_utf8(&walk->pool,
                                             pool_format(&walk->pool, "%.*s", LONGEST_NAME, name)))
                : NULL;
}

static void add_figures(struct holder_figures *sum, const struct holder_figures *more)
{
    sum->blocks += more->blocks;
    sum->bytes += more->bytes;
    sum->resident_bytes += more->resident_bytes;
    sum->objects += more->objects;
    sum->room += more->room;
    sum->spare_bytes += more->spare_bytes;
    sum->link_bytes += more->link_bytes;
}

/* ---- Types */

static struct type_total *total_of(struct walk *walk, const struct holder *holder,
                                   total_list *totals)
{
    struct layout *layout = holder->layout;
    const char *name =
        layout ? layout->name : pool_format(&walk->pool, "insides of %s", holder->container->name);
    /* Pointers, and typedefs of numbers, have a layout for each unit. */
    void **slot = layout && layout->fields.count
                      ? (void **)&layout->total
                      : table_slot(&walk->pool, &walk->totals, name, strlen(name) + 1);
    if (!*slot && totals) {
        struct type_total *total = *slot = *LIST_ADD(&walk->pool, *totals) =
            POOL_NEW(&walk->pool, struct type_total);
        *total = (struct type_total){.name = name, .layout = layout};
    }
    return *slot;
}

static json_t *json_of_value(const struct repeat *value, struct cache *cache)
{
    char text[SHOWN_LETTERS + sizeof "..."] = "";
    size_t length = value->bytes < SHOWN_LETTERS ? value->bytes : SHOWN_LETTERS;
    const unsigned char *bytes = (const unsigned char *)cache_view(cache, value->address, length);
    size_t letters = 0, end = 0;
    while (letters < length &&
           (bytes[letters] >= ' ' || bytes[letters] == '\n' || bytes[letters] == '\t'))
        letters++;
    for (end = letters; end < length && !bytes[end];)
        end++;
    if (letters && end == length) {
        snprintf(text, sizeof text, "%.*s%s", (int)letters, bytes,
                 letters == SHOWN_LETTERS ? "..." : "");
        return json_string(phrase_format("\"%s\"", text).text);
    }
    for (size_t i = 0; i < length && i < SHOWN_BYTES; i++)
        snprintf(text + 2 * i, sizeof text - 2 * i, "%02x%s", bytes[i],
                 i + 1 < value->bytes ? "..." : "");
    return json_string(text);
}

static json_t *json_of_commonest(const struct repeats *repeats, struct cache *cache, double share)
{
    struct repeat best[REPEATS_COMMONEST + 1] = {{0}};
    repeats_rank(repeats, best);
    json_t *list = json_array();
    for (size_t i = 0; i < REPEATS_COMMONEST && (double)best[i].count * share > 1; i++)
        json_array_append_new(list,
                              json_pack("{so sI}", "value", json_of_value(&best[i], cache), "count",
                                        (json_int_t)((double)best[i].count * share)));
    return list;
}

static json_t *json_of_copies(struct walk *walk, const struct repeats *repeats, double count,
                              double distinct, double copy_bytes, bool is_partial)
{
    return json_pack(
        "{so so so sb so}", "count", json_of_figure(count), "distinct",
        json_of_figure(fmin(distinct, count)), "copy_bytes", json_of_figure(copy_bytes),
        "estimated", is_partial, "values",
        json_of_commonest(repeats, &walk->cache, fmin(1, count / (double)repeats->count)));
}

static json_t *json_of_bits(uint64_t bits)
{
    return json_string(phrase_format("%" PRIx64, bits).text);
}

static struct declared_member member_of(struct walk *walk, const struct field *field)
{
    struct declared_member member = field->declared;
    member.name = phrase_as_utf8(&walk->pool, *member.name ? member.name : "(unnamed)");
    member.type_name = phrase_as_utf8(
        &walk->pool, pool_format(&walk->pool, "%.*s", LONGEST_NAME, member.type_name));
    return member;
}

static json_t *json_of_field(struct walk *walk, const struct layout *layout, size_t index)
{
    const struct field *field = &layout->fields.items[index];
    const struct range *range = field->range;
    const struct repeats *repeats = &field->repeats;
    struct declared_member member = member_of(walk, field);
    /* A map's value is a record of the user's, in a pair of the library's. */
    if (!strncmp(layout->name, "pair<", strlen("pair<")) &&
        !strncmp(member.name, "second.", strlen("second.")))
        member.name += strlen("second.");
    json_t *json = stored_pack_member(&member);
    json_object_set_new(json, "alignment", json_integer((json_int_t)field->alignment));
    if (!range || !range->count || !layout->read_objects || (field->vacancy.size && range->nonzero))
        return json;
    if (field->vacancy.size)
        json_object_set_new(json, "empty", json_true());
    bool is_float = member.kind == DECLARED_FLOAT;
    uint64_t equals = ~field->differs_from & (index < 64 ? ((uint64_t)1 << index) - 1 : UINT64_MAX);
    json_object_update_new(
        json,
        json_pack(
            "{sb sb sb sb sb so so*}", "measured", true, "constant", !range->varies, "zero",
            !range->nonzero, "whole", is_float && !range->fractional, "single",
            is_float && !range->needs_double, "bits", json_of_bits(range->first), "equals",
            equals ? json_of_name(walk, layout->fields.items[__builtin_ctzll(equals)].declared.name)
                   : NULL));
    if (range->minimum <= range->maximum && !(is_float && range->fractional) &&
        member.element_size > 1)
        json_object_update_new(json, json_pack("{so so}", "minimum",
                                               json_of_bits((uint64_t)range->minimum), "maximum",
                                               json_of_bits((uint64_t)range->maximum)));
    if (member.kind == DECLARED_CHAR && member.size > 1 &&
        range->maximum <= (int64_t)member.size / 2)
        json_object_set_new(json, "maximum",
                            json_of_bits(range->maximum > 0 ? (uint64_t)range->maximum : 0));
    if (member.size > member.element_size &&
        field->filled_bytes <
            (member.size * layout->read_objects - field->absent_bytes) / FILLED_SHARES)
        json_object_set_new(json, "blank", json_true());
    if (field->absent_bytes)
        json_object_set_new(json, "absent_bytes",
                            json_integer((json_int_t)(field->absent_bytes / layout->read_objects)));
    if (repeats->count == layout->read_objects)
        json_object_set_new(
            json, "copies",
            json_of_copies(walk, repeats, (double)repeats->count, (double)repeats_distinct(repeats),
                           (double)repeats_copy_bytes(repeats),
                           (double)repeats->count < 0.97 * layout->total->figures.objects));
    return json;
}

static void write_type(struct walk *walk, struct type_total *total)
{
    const struct layout *layout = total->layout ? total->layout : &(struct layout){0};
    json_t *members = json_array();
    for (size_t i = 0;
         i < layout->fields.count && !layout->is_library && layout->fields.count <= MOST_MEMBERS;
         i++)
        json_array_append_new(members, json_of_field(walk, layout, i));
    const struct holder_figures *figures = &total->figures;
    total->number =
        1 +
        examination_write_type(
            walk->examination,
            json_pack("{so sI so so so sI sb so* so* so}", "name", json_of_name(walk, total->name),
                      "size", (json_int_t)layout->size, "objects",
                      json_of_figure(total->layout ? figures->objects : figures->blocks), "bytes",
                      json_of_figure(figures->bytes), "resident_bytes",
                      json_of_figure(figures->resident_bytes), "read_objects",
                      (json_int_t)layout->read_objects, "estimated", total->is_estimated,
                      "packed_size",
                      layout->order ? json_integer((json_int_t)layout->packed_size) : NULL, "order",
                      json_of_name(walk, layout->order), "members", members));
}

static int compare_totals(const void *left, const void *right)
{
    const struct type_total *a = *(struct type_total *const *)left,
                            *b = *(struct type_total *const *)right;
    int order = ORDER(b->figures.resident_bytes, a->figures.resident_bytes);
    return order ? order : strcmp(a->name, b->name);
}

/* ---- Sites */

static json_t *json_of_element(struct walk *walk, const struct holder *holder,
                               const struct site_shares *site, bool is_node)
{
    const struct layout *layout = holder->layout;
    if (!layout)
        return stored_pack_element(&(struct declared_type){
            .name = total_of(walk, holder, NULL)->name, .kind = DECLARED_OTHER, .size = 1});
    struct declared_type type = {
        .name = phrase_as_utf8(&walk->pool,
                               pool_format(&walk->pool, "%.*s", LONGEST_NAME, layout->name)),
        .kind = layout->kind,
        .size = layout->size,
        .is_foreign = layout->fields.count && types_is_foreign(layout->entry)};
    /* The library's figures are of whole blocks, and of the numbers in an array. */
    const struct declared_type *plain =
        layout->lookup && !is_node ? types_describe(layout->lookup, layout->entry) : NULL;
    if (is_node && holder->figures.objects <= holder->figures.blocks * 1.01)
        type.size = site->block_bytes;
    if (plain && plain->size != type.size)
        type = *plain;
    else if (plain)
        type.members = plain->members;
    return stored_pack_element(&type);
}

static void write_site(struct walk *walk, size_t index, const struct site_shares *site)
{
    struct holder *top = NULL;
    double top_weight = 0, alike = 0, count = 0, distinct = 0, copy_bytes = 0, guessed = 0;
    struct holder_figures sum = {0};
    LIST_EACH (share, site->shares)
        if (share->weight > top_weight)
            top = share->holder, top_weight = share->weight;
    if (!top)
        return;
    struct type_total *total = total_of(walk, top, NULL);
    LIST_EACH (share, site->shares) {
        const struct holder *holder = share->holder;
        if (total_of(walk, holder, NULL) != total)
            continue;
        alike += share->weight;
        guessed += holder->guessed_blocks * share->figures.blocks / fmax(1, holder->figures.blocks);
        add_figures(&sum, &share->figures);
        count += share->compared;
        distinct += share->compared - share->copies;
        copy_bytes += share->copy_bytes;
    }
    json_t *json = json_pack("{sI so*}", "site", (json_int_t)index, "name",
                             json_of_name(walk, top_weight >= site->weight / 2 ? top->name : NULL));
    const struct container *container = top->container ? top->container : &plain_pointer;
    bool is_node = (container->has_nodes || top->has_tails) && !top->is_pool;
    if (alike >= MAJORITY * site->weight && !(top->is_pool && sum.bytes < site->weight / 2))
        json_object_update_new(
            json,
            json_pack("{so sb}", "element", json_of_element(walk, top, site, is_node), "opaque",
                      !top->layout || is_node ||
                          (top->layout->is_library && top->layout->steps.count)));
    if (total->number)
        json_object_update_new(
            json,
            json_pack(
                "{sI so so so sI sb ss* ss* so so so}", "of", (json_int_t)total->number - 1,
                "blocks", json_of_figure(sum.blocks), "bytes", json_of_figure(sum.bytes), "objects",
                json_of_figure(sum.objects), "offset", (json_int_t)(is_node ? top->offset : 0),
                "estimated", guessed > sum.blocks / 32, "container", container->name, "remedy",
                container->remedy, "room", json_of_figure(sum.room), "spare_bytes",
                json_of_figure(sum.spare_bytes), "link_bytes", json_of_figure(sum.link_bytes)));
    if (count >= 1 && top->repeats.count)
        json_object_set_new(json, "copies",
                            json_of_copies(walk, &top->repeats, count, distinct, copy_bytes,
                                           count < 0.9 * sum.blocks));
    examination_write(walk->examination, "site_type", json);
}

void results_write(struct walk *walk)
{
    total_list totals = {0};
    double typed_bytes = 0;
    for (size_t i = 1; i < walk->holders.count; i++) {
        const struct holder *holder = walk->holders.items[i];
        struct type_total *total = total_of(walk, holder, &totals);
        add_figures(&total->figures, &holder->figures);
        total->is_estimated |= holder->guessed_blocks >= 1 || (holder->is_pool && walk->is_cut);
        typed_bytes += holder->figures.resident_bytes;
    }
    LIST_EACH (known, walk->examination->blocks) {
        struct walked_block block = blocks_known(&walk->blocks, known);
        if (known->kind != BLOCK_HEAP && block.state->holder)
            typed_bytes -= (double)walk_resident(walk, &block);
    }
    examination_write(walk->examination, "examination",
                      json_pack("{so sb}", "typed_bytes", json_of_figure(typed_bytes), "estimated",
                                walk->is_cut));
    LIST_SORT(totals, compare_totals);
    for (size_t i = 0; i < totals.count && i < MOST_TYPES; i++)
        if (totals.items[i]->figures.bytes >= 1)
            write_type(walk, totals.items[i]);
    const struct site_shares *sites = shares_deal(walk);
    for (size_t i = 0; i < walk->examination->site_count; i++)
        write_site(walk, i, &sites[i]);
}
