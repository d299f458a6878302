#include "examine/walk/layout.h"

#include "examine/walk/containers.h"
#include "symbols/catalog.h"
#include "symbols/lvalues.h"
#include "symbols/runtime.h"
#include "symbols/types.h"

enum { MOST_NESTING = 64, MOST_PARTS = 4096, LIBSTDCXX_STRING_BYTES = 32 };

static bool is_record(Dwarf_Die *bare)
{
    return dwarf_tag(bare) == DW_TAG_structure_type || dwarf_tag(bare) == DW_TAG_class_type;
}

/* Static members and virtual bases have no fixed place. */
static bool is_part(Dwarf_Die *child, Dwarf_Word *offset, Dwarf_Die *type)
{
    int tag = dwarf_tag(child);
    *offset = 0;
    return (tag == DW_TAG_member || tag == DW_TAG_inheritance) &&
           !dwarf_hasattr(child, DW_AT_declaration) && entry_type(child, type) &&
           (entry_number(child, DW_AT_data_member_location, offset) ||
            !dwarf_hasattr(child, DW_AT_data_member_location));
}

static bool find_within(Dwarf_Die record, const char *name, uint64_t *offset, Dwarf_Die *found,
                        int depth)
{
    Dwarf_Die child, type;
    Dwarf_Word start;
    if (depth > MOST_NESTING / 4 || dwarf_peel_type(&record, &record) != 0)
        return false;
    for (int inner = 0; inner < 2; inner++)
        ENTRY_EACH_CHILD (child, &record) {
            if (!is_part(&child, &start, &type))
                continue;
            const char *own = dwarf_diename(&child);
            if (inner ? !find_within(type, name, offset, found, depth + 1)
                      : !own || strcmp(own, name) != 0)
                continue;
            *offset += start;
            *found = inner ? *found : type;
            return true;
        }
    return false;
}

bool layout_find(Dwarf_Die record, const char *name, uint64_t *offset, Dwarf_Die *type)
{
    return find_within(record, name, offset, type, 0);
}

/* ---- Parts */

static const char *join(struct layouts *layouts, struct layout *outer, const char *name,
                        const char *inner)
{
    if (!*name || !*inner)
        return *name ? name : inner;
    return pool_format(layouts->pool, "%s%s%s", name, lvalues_separator(&outer->entry, false),
                       inner);
}

static void add_field(struct layouts *layouts, struct layout *layout, const char *name,
                      uint64_t offset, struct layout *part, bool is_measured)
{
    Dwarf_Die bare;
    struct layout *element = part;
    for (struct layout *inner; !dwarf_peel_type(&element->entry, &bare) &&
                               dwarf_tag(&bare) == DW_TAG_array_type &&
                               !types_is_descriptor(&bare) && entry_type(&bare, &bare) &&
                               (inner = layout_of(layouts, part->lookup, bare));)
        element = inner;
    bool is_number = element->kind < DECLARED_STRUCT && element->size <= sizeof(uint64_t) &&
                     __builtin_popcountll(element->size) == 1;
    struct field *field = LIST_ADD(layouts->pool, layout->fields);
    field->declared =
        (struct declared_member){name,   element->name, is_number ? element->kind : DECLARED_OTHER,
                                 offset, part->size,    element->size};
    field->alignment = part->alignment;
    field->vacancy = part->vacancy;
    if (dwarf_tag(&part->entry) == DW_TAG_string_type) {
        field->declared.kind = DECLARED_CHAR;
        field->declared.element_size = field->alignment = 1;
        field->filler = ' ';
    }
    if (is_measured && (is_number || field->vacancy.size || field->filler) &&
        !runtime_is_opaque(element->name, name))
        field->range = POOL_NEW(layouts->pool, struct range);
}

void layout_add_part(struct layouts *layouts, struct layout *layout, const char *name,
                     uint64_t offset, struct layout *part, bool is_opaque)
{
    bool is_vtable = !strncmp(name, "_vptr", strlen("_vptr"));
    bool is_hidden = lvalues_is_internal(name) ||
                     (layout->is_library && entry_language(&layout->entry) == LANGUAGE_RUST);
    layout->has_vtable |= !offset && (is_vtable || (!*name && part->has_vtable));
    for (size_t i = 0; i < part->steps.count && !is_vtable && layout->steps.count < MOST_PARTS;
         i++) {
        struct step step = part->steps.items[i];
        step.offset += offset;
        step.path = is_hidden ? step.path : join(layouts, layout, name, step.path);
        step.is_internal |= is_hidden;
        step.spent = 0;
        step.last_holder = NULL;
        *LIST_ADD(layouts->pool, layout->steps) = step;
    }
    if (part->kind != DECLARED_STRUCT || part->is_library || is_opaque) {
        add_field(layouts, layout, *name || !part->is_library ? name : part->name, offset, part,
                  !is_hidden && !is_opaque);
        return;
    }
    for (size_t i = 0; i < part->fields.count && layout->fields.count < MOST_PARTS; i++) {
        const struct field *inner = &part->fields.items[i];
        struct field *field = LIST_ADD(layouts->pool, layout->fields);
        *field = (struct field){inner->declared, inner->alignment, inner->range, inner->vacancy,
                                .filler = inner->filler};
        field->declared.name = join(layouts, layout, name, inner->declared.name);
        field->declared.offset += offset;
    }
}

/* Bytes that are not understood stay as they are: bit-fields, and whatever has no type or place. */
static void add_unknown(struct layouts *layouts, struct layout *layout, const char *name,
                        uint64_t offset, uint64_t end)
{
    const struct field *last =
        layout->fields.count ? &layout->fields.items[layout->fields.count - 1] : NULL;
    if (last && last->declared.offset + last->declared.size > offset)
        offset = last->declared.offset + last->declared.size;
    if (offset < end && end <= layout->size)
        *LIST_ADD(layouts->pool, layout->fields) = (struct field){
            .declared = {name, "bits", DECLARED_OTHER, offset, end - offset, end - offset},
            .alignment = 1};
}

struct direct_member {
    const char *name;
    uint64_t offset, size, alignment;
};

typedef LIST(struct direct_member) direct_list;

static int compare_alignments(const void *left, const void *right)
{
    const struct direct_member *a = left, *b = right;
    return a->alignment != b->alignment ? ORDER(b->alignment, a->alignment)
                                        : ORDER(a->offset, b->offset);
}

static void find_best_order(struct layouts *layouts, struct layout *layout, direct_list *members)
{
    uint64_t size = 0;
    const char *order = "";
    LIST_SORT(*members, compare_alignments);
    LIST_EACH (member, *members)
        size =
            (size + member->alignment - 1) / member->alignment * member->alignment + member->size;
    size = (size + layout->alignment - 1) / layout->alignment * layout->alignment;
    if (!size || size >= layout->size || types_is_foreign(layout->entry))
        return;
    LIST_EACH (member, *members)
        order = pool_format(layouts->pool, "%s%s%s", order, *order ? ", " : "", member->name);
    layout->packed_size = size;
    layout->order = order;
}

static uint64_t alignment_of(Dwarf_Die *entry, uint64_t natural)
{
    Dwarf_Word asked;
    return entry_number(entry, DW_AT_alignment, &asked) && asked && asked <= PAGE_BYTES ? asked
                                                                                        : natural;
}

/* std::array and std::complex are just their one member. */
static bool is_whole_of_class(Dwarf_Die *bare, const char *member)
{
    const char *name = dwarf_diename(bare);
    return name && lvalues_is_internal(member) &&
           (!strncmp(name, "array<", strlen("array<")) ||
            (!strncmp(name, "complex<", strlen("complex<")) && !strcmp(member, "_M_value")));
}

static bool is_library_class(Dwarf_Die *bare, int depth)
{
    Dwarf_Die child, type;
    Dwarf_Word offset;
    bool has_library_base = false;
    if (entry_language(bare) == LANGUAGE_RUST)
        return containers_is_rust_library(dwarf_diename(bare));
    ENTRY_EACH_CHILD (child, bare) {
        const char *name = is_part(&child, &offset, &type) ? dwarf_diename(&child) : "_vptr";
        if (name && strncmp(name, "_vptr", strlen("_vptr")) != 0)
            return lvalues_is_internal(name) && !is_whole_of_class(bare, name);
        has_library_base |= !name && depth < MOST_NESTING && !dwarf_peel_type(&type, &type) &&
                            is_library_class(&type, depth + 1);
    }
    return has_library_base;
}

static void add_members(struct layouts *layouts, struct layout *layout, Dwarf_Die *bare)
{
    Dwarf_Die child, type, target;
    Dwarf_Word offset, bits, first_bit;
    direct_list members = {0};
    bool can_reorder =
        entry_language(bare) != LANGUAGE_RUST && !layout->is_flexible && !layout->is_library;
    bool is_understood = true;
    ENTRY_EACH_CHILD (child, bare) {
        bool is_virtual_base =
            dwarf_tag(&child) == DW_TAG_inheritance && dwarf_hasattr(&child, DW_AT_virtuality);
        is_understood &= dwarf_tag(&child) != DW_TAG_variant_part && !is_virtual_base;
        if (dwarf_tag(&child) == DW_TAG_variant_part)
            containers_add_variants(layouts, layout, &child);
        if (!is_part(&child, &offset, &type))
            continue;
        const char *name = dwarf_diename(&child);
        name = name && !is_whole_of_class(bare, name) ? name : "";
        name +=
            strncmp(name, "__", 2) != 0 || lvalues_is_internal(name) ? 0 : 2; /* of a Rust tuple */
        struct layout *part = layout_of(layouts, layout->lookup, type);
        if (part && entry_number(&child, DW_AT_bit_size, &bits)) {
            bool has_bit = entry_number(&child, DW_AT_data_bit_offset, &first_bit);
            add_unknown(layouts, layout, name, has_bit ? first_bit / 8 : offset,
                        has_bit ? (first_bit + bits + 7) / 8 : offset + part->size);
            layout->alignment =
                part->alignment > layout->alignment ? part->alignment : layout->alignment;
            can_reorder = false;
            continue;
        }
        if (!part || offset > layout->size || part->size > layout->size - offset) {
            is_understood &= layout->is_flexible || entry_language(bare) == LANGUAGE_RUST;
            continue;
        }
        uint64_t alignment = alignment_of(&child, part->alignment);
        can_reorder &= *name && !lvalues_is_internal(name);
        alignment = offset % alignment || layout->size % alignment ? 1 : alignment; /* packed */
        layout->alignment = alignment > layout->alignment ? alignment : layout->alignment;
        *LIST_ADD(layouts->pool, members) =
            part->order
                ? (struct direct_member){pool_format(layouts->pool, "%s {%s}", name, part->order),
                                         offset, part->packed_size, alignment}
                : (struct direct_member){name, offset, part->size, alignment};
        layout->is_linked |= part->kind == DECLARED_POINTER && part->steps.count &&
                             (target = part->steps.items->target).addr &&
                             !dwarf_peel_type(&target, &target) && target.addr == bare->addr;
        bool is_tail = layout->is_flexible &&
                       offset + part->size + layout->alignment > layout->size &&
                       part->kind == DECLARED_OTHER;
        layout_add_part(layouts, layout, name, offset, part,
                        is_tail || runtime_is_opaque(types_name(layouts->pool, type), NULL));
    }
    layout->alignment = alignment_of(bare, layout->alignment);
    if (!is_understood) {
        layout->fields.count = 0;
        layout->is_library = true;
    } else if (can_reorder) {
        find_best_order(layouts, layout, &members);
    }
}

/* ---- Types */

static void add_array(struct layouts *layouts, struct layout *layout, Dwarf_Die *bare)
{
    Dwarf_Die type;
    struct layout *element =
        entry_type(bare, &type) ? layout_of(layouts, layout->lookup, type) : NULL;
    layout->alignment = element ? element->alignment : 1;
    if (element && element->steps.count)
        *LIST_ADD(layouts->pool, layout->steps) =
            (struct step){&nested_array, "", .at = {layout->size / element->size},
                          .lookup = layout->lookup, .element = element};
}

/* A union's arm is told by the exact size of what it points to. */
static void add_arms(struct layouts *layouts, struct layout *layout, Dwarf_Die *bare)
{
    Dwarf_Die child, type;
    Dwarf_Word offset;
    ENTRY_EACH_CHILD (child, bare) {
        struct layout *arm =
            is_part(&child, &offset, &type) ? layout_of(layouts, layout->lookup, type) : NULL;
        if (arm && arm->alignment > layout->alignment)
            layout->alignment = arm->alignment;
        if (!arm || arm->kind != DECLARED_POINTER || !arm->steps.count ||
            entry_language(bare) != LANGUAGE_C)
            continue;
        struct step *step = LIST_ADD(layouts->pool, layout->steps);
        *step = (struct step){&union_arm, dwarf_diename(&child) ? dwarf_diename(&child) : "",
                              .target = arm->steps.items->target, .lookup = layout->lookup};
    }
}

/* They are no floats to us, since one cannot be narrowed without the other. */
static void add_complex_parts(struct layouts *layouts, struct layout *layout)
{
    static const char *const names[] = {"real", "imag"};
    uint64_t size = layout->size / 2;
    layout->alignment = size ? size & -size : 1;
    for (size_t i = 0; i < COUNT_OF(names) && size; i++)
        *LIST_ADD(layouts->pool, layout->fields) =
            (struct field){.declared = {names[i], "part of a complex number", DECLARED_OTHER,
                                        i * size, size, size},
                           .alignment = layout->alignment,
                           .range = size == sizeof(float) || size == sizeof(double)
                                        ? POOL_NEW(layouts->pool, struct range)
                                        : NULL};
}

static void find_engaged_flag(struct layout *layout, Dwarf_Die *bare)
{
    uint64_t offset = 0;
    if (layout->is_library && !strncmp(layout->name, "optional<", strlen("optional<")) &&
        (containers_has(bare, "_M_engaged", &offset) ||
         containers_has(bare, "__engaged_", &offset)))
        layout->vacancy = (struct vacancy){offset, 1, false};
}

static void fill(struct layouts *layouts, struct layout *layout, Dwarf_Die *bare)
{
    struct step step = {.path = "", .lookup = layout->lookup};
    layout->alignment = 1;
    if (containers_recognize(bare, &step)) {
        layout->is_library = layout->kind != DECLARED_POINTER;
        layout->alignment = sizeof(void *);
        layout->vacancy = step.vacancy;
        if (step.target.addr || step.container->holds_text || step.container == &plain_pointer)
            *LIST_ADD(layouts->pool, layout->steps) = step;
    } else if (is_record(bare)) {
        layout->is_flexible = types_is_flexible(*bare);
        layout->is_library = is_library_class(bare, 0);
        add_members(layouts, layout, bare);
        find_engaged_flag(layout, bare);
    } else if (dwarf_tag(bare) == DW_TAG_string_type) {
        add_field(layouts, layout, "each text", 0, layout, true);
    } else if (dwarf_tag(bare) == DW_TAG_array_type) {
        add_array(layouts, layout, bare);
    } else if (dwarf_tag(bare) == DW_TAG_union_type) {
        add_arms(layouts, layout, bare);
    } else if (layout->kind == DECLARED_STRUCT) {
        add_complex_parts(layouts, layout);
    } else {
        layout->alignment = layout->size & -layout->size;
    }
}

/* Namesakes in different scopes are told apart by their line and their first member. */
static const char *identity_of(struct pool *pool, struct layout *layout)
{
    Dwarf_Die child;
    const char *first = NULL;
    int line = 0;
    dwarf_decl_line(&layout->entry, &line);
    ENTRY_EACH_CHILD (child, &layout->entry)
        if (dwarf_tag(&child) == DW_TAG_member && !dwarf_hasattr(&child, DW_AT_declaration) &&
            (first = dwarf_diename(&child)))
            break;
    return pool_format(pool, "%s %zu %d %s", layout->name, (size_t)layout->size, line,
                       first ? first : "");
}

static struct layout *make(struct layouts *layouts, struct lookup *lookup, Dwarf_Die named)
{
    Dwarf_Die bare, *definition;
    if (dwarf_peel_type(&named, &bare) != 0)
        return NULL;
    const char *own = dwarf_diename(&bare);
    if (own && dwarf_hasattr(&bare, DW_AT_declaration) &&
        (definition = catalog_definition(lookup, own)))
        bare = *definition;
    uint64_t size = types_size(&bare);
    /* clang leaves its definition to the library that instantiates it. */
    if (!size && own &&
        !strncmp(own, "basic_string<char, std::char_traits",
                 strlen("basic_string<char, std::char_traits")))
        size = LIBSTDCXX_STRING_BYTES;
    if (!size || size >> ADDRESS_BITS)
        return NULL;
    bool is_named_record = is_record(&bare) && own;
    struct layout *layout = POOL_NEW(layouts->pool, struct layout);
    *layout = (struct layout){types_name(layouts->pool, is_named_record ? bare : named),
                              bare,
                              lookup,
                              types_kind(bare),
                              .size = size,
                              .alignment = 1};
    if (is_named_record || dwarf_tag(&bare) == DW_TAG_base_type ||
        dwarf_tag(&bare) == DW_TAG_string_type || (is_record(&bare) && dwarf_diename(&named))) {
        const char *key = identity_of(layouts->pool, layout);
        void **slot = table_slot(layouts->pool, &layouts->by_name, key, strlen(key));
        if (*slot)
            return *slot;
        *slot = layout;
    }
    fill(layouts, layout, &bare);
    if (is_record(&bare) && layout->fields.count && !own && !dwarf_diename(&named))
        layout->name =
            pool_format(layouts->pool, "struct { %s; ... }", layout->fields.items->declared.name);
    return layout;
}

struct layout *layout_of(struct layouts *layouts, struct lookup *lookup, Dwarf_Die type)
{
    static struct layout none;
    void **slot = table_slot(layouts->pool, &layouts->by_entry, &type.addr, sizeof type.addr);
    if (!*slot && layouts->depth < MOST_NESTING) {
        *slot = &none; /* for a type that seems to hold itself */
        layouts->depth++;
        struct layout *layout = make(layouts, lookup, type);
        layouts->depth--;
        *slot = layout ? layout : &none;
    }
    return *slot == &none ? NULL : *slot;
}
