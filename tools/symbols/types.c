#include "symbols/types.h"

#include <string.h>

#include "symbols/entry.h"

enum { MAX_NESTING = 16 };

static bool is_struct(Dwarf_Die *type)
{
    return dwarf_tag(type) == DW_TAG_structure_type || dwarf_tag(type) == DW_TAG_class_type;
}

static bool is_complex(Dwarf_Die *type)
{
    Dwarf_Word encoding;
    return dwarf_tag(type) == DW_TAG_base_type && entry_number(type, DW_AT_encoding, &encoding) &&
           encoding == DW_ATE_complex_float;
}

static bool is_standard_array(Dwarf_Die *type, Dwarf_Die *elements)
{
    Dwarf_Die child;
    if (is_struct(type))
        ENTRY_EACH_CHILD (child, type) {
            const char *name = dwarf_tag(&child) == DW_TAG_member ? dwarf_diename(&child) : NULL;
            if (name)
                return (!strcmp(name, "_M_elems") || !strcmp(name, "__elems_")) &&
                       entry_type(&child, elements);
        }
    return false;
}

/* Takes the dimensions off `named`, and gives what its typedefs and qualifiers stand for. */
static bool peel_arrays(Dwarf_Die *named, Dwarf_Die *bare)
{
    for (int depth = 0; depth < ENTRY_MAX_DEPTH && dwarf_peel_type(named, bare) == 0; depth++) {
        if (is_standard_array(bare, named))
            continue;
        if (dwarf_tag(bare) != DW_TAG_array_type)
            return true;
        /* The bytes of a Fortran allocatable are a descriptor, not its elements. */
        if (types_is_descriptor(bare) || !entry_type(bare, named))
            break;
    }
    return false;
}

/* gfortran writes "real(kind=8)", and only C needs a keyword. */
static const char *spelling_of(struct pool *pool, Dwarf_Die *type, const char *name)
{
    const char *kind = strstr(name, "(kind=");
    if (kind)
        return pool_format(pool, "%.*s(%s", (int)(kind - name), name, kind + strlen("(kind="));
    return dwarf_tag(type) == DW_TAG_structure_type && entry_language(type) == LANGUAGE_C &&
                   !strchr(name, '<')
               ? pool_format(pool, "struct %s", name)
               : name;
}

static const char *name_of(struct pool *pool, Dwarf_Die type, int depth)
{
    for (; depth < ENTRY_MAX_DEPTH; depth++) {
        const char *name = dwarf_diename(&type);
        int tag = dwarf_tag(&type);
        /* The standard library's own typedefs (_Type, value_type) say nothing. */
        if (name && !(tag == DW_TAG_typedef && (*name == '_' || !strcmp(name, "value_type"))))
            return spelling_of(pool, &type, name);
        if (tag == DW_TAG_subroutine_type || is_struct(&type) || tag == DW_TAG_union_type)
            return tag == DW_TAG_subroutine_type ? "function" : "unnamed type";
        if (tag == DW_TAG_string_type)
            return types_size(&type)
                       ? pool_format(pool, "character(len=%zu)", (size_t)types_size(&type))
                       : "character";
        bool has_target = entry_type(&type, &type);
        if (tag == DW_TAG_pointer_type)
            return pool_format(pool, "%s *", has_target ? name_of(pool, type, depth + 1) : "void");
        if (!has_target)
            break;
    }
    return "void";
}

const char *types_name(struct pool *pool, Dwarf_Die type)
{
    return name_of(pool, type, 0);
}

bool types_is_descriptor(Dwarf_Die *bare)
{
    return dwarf_tag(bare) == DW_TAG_array_type && dwarf_hasattr(bare, DW_AT_data_location);
}

uint64_t types_size(Dwarf_Die *type)
{
    enum { DESCRIPTOR_BYTES = 40, DIMENSION_BYTES = 24 }; /* gfortran's, since release 8 */
    Dwarf_Die bare, child;
    Dwarf_Word size = DESCRIPTOR_BYTES;
    if (dwarf_peel_type(type, &bare) != 0)
        return 0;
    if (!types_is_descriptor(&bare))
        return dwarf_aggregate_size(&bare, &size) || size > INT64_MAX ? 0 : size;
    ENTRY_EACH_CHILD (child, &bare)
        size += DIMENSION_BYTES;
    return size;
}

bool types_is_flexible(Dwarf_Die type)
{
    Dwarf_Die child, last = {0}, element;
    if (dwarf_peel_type(&type, &type) != 0 || !is_struct(&type) ||
        entry_language(&type) != LANGUAGE_C)
        return false;
    ENTRY_EACH_CHILD (child, &type)
        if (dwarf_tag(&child) == DW_TAG_member && !dwarf_hasattr(&child, DW_AT_declaration))
            last = child;
    return last.addr && entry_type(&last, &last) && !dwarf_peel_type(&last, &last) &&
           dwarf_tag(&last) == DW_TAG_array_type && entry_type(&last, &element) &&
           types_size(&last) <= types_size(&element);
}

static enum declared_kind kind_of_number(Dwarf_Die *bare)
{
    Dwarf_Word encoding = 0;
    entry_number(bare, DW_AT_encoding, &encoding);
    const char *name = dwarf_diename(bare);
    if (name && !strcmp(name, "char"))
        return DECLARED_CHAR;
    switch (encoding) {
    case DW_ATE_float:
        return DECLARED_FLOAT;
    case DW_ATE_complex_float:
        return DECLARED_STRUCT;
    case DW_ATE_signed:
    case DW_ATE_signed_char:
        return DECLARED_SIGNED;
    case DW_ATE_unsigned:
    case DW_ATE_unsigned_char:
    case DW_ATE_boolean:
    case DW_ATE_UTF:
        return DECLARED_UNSIGNED;
    default:
        return DECLARED_OTHER;
    }
}

enum declared_kind types_kind(Dwarf_Die bare)
{
    switch (dwarf_tag(&bare)) {
    case DW_TAG_enumeration_type:
        if (!entry_type(&bare, &bare) || dwarf_peel_type(&bare, &bare) != 0)
            return DECLARED_UNSIGNED;
        return kind_of_number(&bare);
    case DW_TAG_base_type:
        return kind_of_number(&bare);
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
        return DECLARED_POINTER;
    default:
        return is_struct(&bare) ? DECLARED_STRUCT : DECLARED_OTHER;
    }
}

/* Where in the outermost struct some members lie. */
struct nesting {
    const char *prefix;
    uint64_t offset;
    int depth;
};

static void add_members(struct lookup *lookup, struct declared_type *type, Dwarf_Die *holder,
                        struct nesting nesting);

static const char *path_to(struct lookup *lookup, struct nesting nesting, const char *name)
{
    /* std::complex's only member says nothing. */
    if (!name || !strcmp(name, "_M_value"))
        return nesting.prefix;
    return pool_format(&lookup->pool, "%s%s%s", nesting.prefix, *nesting.prefix ? "." : "", name);
}

static void add_member(struct lookup *lookup, struct declared_type *type, Dwarf_Die *member,
                       struct nesting nesting)
{
    Dwarf_Die named, bare;
    Dwarf_Word offset, size, element_size;
    /* Static members, bit-fields and virtual bases have no fixed bytes of their own. */
    if (dwarf_hasattr(member, DW_AT_bit_size) ||
        !entry_number(member, DW_AT_data_member_location, &offset) || !entry_type(member, &named) ||
        dwarf_aggregate_size(&named, &size) || !peel_arrays(&named, &bare) ||
        dwarf_aggregate_size(&bare, &element_size) || !element_size || size < element_size)
        return;
    offset += nesting.offset;
    if (offset > type->size || size > type->size - offset)
        return;
    const char *path = path_to(lookup, nesting, dwarf_diename(member));
    /* As in std::string: the holder's name would be taken for that of the whole. */
    if (path == nesting.prefix && *path && dwarf_tag(&bare) == DW_TAG_union_type)
        path = path_to(lookup, nesting, "__union_");
    enum declared_kind kind = types_kind(bare);
    if (kind == DECLARED_STRUCT && size == element_size && nesting.depth < MAX_NESTING) {
        add_members(lookup, type, &bare, (struct nesting){path, offset, nesting.depth + 1});
        return;
    }
    *LIST_ADD(&lookup->model->pool, type->members) = (struct declared_member){
        .name = lookup_keep(lookup, path),
        .type_name = lookup_keep(lookup, name_of(&lookup->pool, named, 0)),
        .kind = kind == DECLARED_STRUCT ? DECLARED_OTHER : kind,
        .offset = offset,
        .size = size,
        .element_size = element_size,
    };
}

/* They are no floats to us, since one cannot be narrowed without the other. */
static void add_complex_parts(struct lookup *lookup, struct declared_type *type, Dwarf_Die *number,
                              struct nesting nesting)
{
    static const char *const parts[] = {"real", "imag"};
    Dwarf_Word size;
    if (dwarf_aggregate_size(number, &size) || size < COUNT_OF(parts))
        return;
    size /= COUNT_OF(parts);
    for (size_t i = 0; i < COUNT_OF(parts) && type->members.count < DECLARED_MAX_MEMBERS; i++)
        *LIST_ADD(&lookup->model->pool, type->members) = (struct declared_member){
            .name = lookup_keep(lookup, path_to(lookup, nesting, parts[i])),
            .type_name = "part of a complex number",
            .kind = DECLARED_OTHER,
            .offset = nesting.offset + i * size,
            .size = size,
            .element_size = size,
        };
}

static void add_members(struct lookup *lookup, struct declared_type *type, Dwarf_Die *holder,
                        struct nesting nesting)
{
    Dwarf_Die child;
    if (is_complex(holder))
        add_complex_parts(lookup, type, holder, nesting);
    ENTRY_EACH_CHILD (child, holder)
        if (type->members.count < DECLARED_MAX_MEMBERS &&
            (dwarf_tag(&child) == DW_TAG_member || dwarf_tag(&child) == DW_TAG_inheritance))
            add_member(lookup, type, &child, nesting);
}

/* A template is as its user has made it. */
bool types_is_foreign(Dwarf_Die bare)
{
    const char *name = dwarf_diename(&bare);
    const char *file = name && strchr(name, '<') ? NULL : entry_file(&bare, DW_AT_decl_file);
    return file && !strncmp(file, "/usr/include/", strlen("/usr/include/"));
}

const struct declared_type *types_describe(struct lookup *lookup, Dwarf_Die named)
{
    Dwarf_Die bare;
    Dwarf_Word size;
    if (!peel_arrays(&named, &bare) || dwarf_aggregate_size(&bare, &size) || !size ||
        size > INT64_MAX)
        return NULL;
    void **known = table_slot(&lookup->pool, &lookup->types, &named.addr, sizeof named.addr);
    if (*known)
        return *known;
    struct declared_type *type = *known = POOL_NEW(&lookup->model->pool, struct declared_type);
    type->name = lookup_keep(lookup, name_of(&lookup->pool, named, 0));
    type->kind = types_kind(bare);
    type->size = size;
    type->is_foreign = type->kind == DECLARED_STRUCT && types_is_foreign(bare);
    if (type->kind == DECLARED_STRUCT)
        add_members(lookup, type, &bare, (struct nesting){"", 0, 0});
    return type;
}

const struct declared_type *types_of_variable(struct lookup *lookup, Dwarf_Die *variable)
{
    Dwarf_Die type;
    return entry_type(variable, &type) ? types_describe(lookup, type) : NULL;
}

static bool is_standard_allocator(Dwarf_Die *function)
{
    const char *name = entry_string(function, DW_AT_name), *symbol = entry_linkage_name(function);
    if (!name || (strcmp(name, "allocate") != 0 && strcmp(name, "_M_allocate") != 0))
        return false;
    if (symbol)
        return !strncmp(symbol, "_ZNS", 4) || !strncmp(symbol, "_ZN9__gnu_cxx", 13);
    /* gcc gives no symbol where T is local to its file. */
    const char *file = entry_file(function, DW_AT_decl_file);
    return file && strstr(file, "/include/c++/");
}

/* RawVec<T>'s functions, and Box<T>::new. Their type arguments are on the declaration. */
static bool is_allocated_by_rust(Dwarf_Die *function, Dwarf_Die *type)
{
    const char *name = entry_string(function, DW_AT_name), *symbol = entry_linkage_name(function);
    Dwarf_Attribute origin;
    Dwarf_Die entry = *function;
    if (!name || !symbol || strstr(symbol, "RawVecInner") ||
        !((strstr(symbol, "7raw_vec") && strstr(symbol, "RawVec")) ||
          (strstr(symbol, "5alloc5boxed") && !strncmp(name, "new<", 4))))
        return false;
    for (int depth = 0; depth < MAX_NESTING; depth++) {
        if (entry_template_argument(&entry, 0, type))
            return true;
        if (!(dwarf_attr(&entry, DW_AT_abstract_origin, &origin) ||
              dwarf_attr(&entry, DW_AT_specification, &origin)) ||
            !dwarf_formref_die(&origin, &entry))
            break;
    }
    return false;
}

bool types_allocated_by(Dwarf_Die *function, Dwarf_Die *type)
{
    if (!is_standard_allocator(function))
        return is_allocated_by_rust(function, type);
    return entry_type(function, type) && dwarf_peel_type(type, type) == 0 &&
           dwarf_tag(type) == DW_TAG_pointer_type && entry_type(type, type);
}
