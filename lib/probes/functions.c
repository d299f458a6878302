/* Reads .eh_frame_hdr and as much of .eh_frame as gives each function's stretch. */
#include "probes/functions.h"

#include <string.h>

enum {
    HEADER_BYTES = 12,
    ENCODING_UDATA4 = 0x03,
    ENCODING_TABLE = 0x3b, /* signed 32 bits, relative to the header */
    FUNCTION_ALIGNMENT = 16,
};

struct table_entry {
    int32_t start, description;
};

/* Reading past the end gives zeros, and leaves `at` beyond `end`. */
struct cursor {
    const uint8_t *at, *end;
};

static uint64_t read_bytes(struct cursor *cursor, size_t bytes)
{
    uint64_t value = 0;
    if (cursor->at + bytes <= cursor->end)
        memcpy(&value, cursor->at, bytes);
    cursor->at += bytes;
    return value;
}

static uint64_t read_leb128(struct cursor *cursor)
{
    uint64_t value = 0, byte = 0x80;
    for (unsigned shift = 0; byte & 0x80; shift += 7) {
        byte = read_bytes(cursor, 1);
        value |= (byte & 0x7f) << shift % 64;
    }
    return value;
}

static size_t pointer_bytes(uint64_t encoding)
{
    return (encoding & 7) == ENCODING_UDATA4 ? 4 : 8;
}

const Elf64_Phdr *functions_segment(const struct functions *functions, uintptr_t start,
                                    size_t bytes, unsigned flags)
{
    flags |= PF_R;
    for (size_t i = 0; i < functions->segment_count; i++) {
        const Elf64_Phdr *segment = &functions->segments[i];
        uintptr_t offset = start - functions->bias - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && (segment->p_flags & flags) == flags &&
            offset <= segment->p_filesz && bytes <= segment->p_filesz - offset)
            return segment;
    }
    return NULL;
}

/* The body of a CIE or FDE; empty if that is not all there. */
static struct cursor open_entry(const struct functions *functions, uintptr_t address)
{
    const uint8_t *start = (const uint8_t *)address;
    uint32_t length = 0;
    if (functions_segment(functions, address, sizeof length, 0))
        memcpy(&length, start, sizeof length);
    if (!functions_segment(functions, address + sizeof length, length, 0))
        length = 0;
    return (struct cursor){start + sizeof length, start + sizeof length + length};
}

struct common_entry {
    size_t pointer_bytes;
    bool augmented, has_landing_pads;
};

static bool read_common_entry(struct cursor cursor, struct common_entry *common)
{
    *common = (struct common_entry){.pointer_bytes = 8};
    read_bytes(&cursor, 5); /* the id and the version */
    const uint8_t *augmentation = cursor.at;
    while (read_bytes(&cursor, 1))
        ;
    if (cursor.at > cursor.end)
        return false;
    common->augmented = *augmentation == 'z';
    if (!common->augmented)
        return !*augmentation;
    for (int i = 0; i < 4; i++) /* two alignments, the return register, the length of the rest */
        read_leb128(&cursor);
    while (*++augmentation) {
        if (*augmentation == 'R') {
            common->pointer_bytes = pointer_bytes(read_bytes(&cursor, 1));
        } else if (*augmentation == 'P') {
            read_bytes(&cursor, pointer_bytes(read_bytes(&cursor, 1)));
        } else if (*augmentation == 'L') {
            read_bytes(&cursor, 1);
            common->has_landing_pads = true;
        } else {
            return false; /* 'S' among them: unwinders know a signal's return by its bytes */
        }
    }
    return cursor.at <= cursor.end;
}

/* Whether the rules change before the first instruction, which no call can bring about. */
static bool starts_inside_frame(struct cursor rules)
{
    enum { LAST_ADVANCE = 4, SHORT_ADVANCE = 0x40 };
    uint64_t rule = read_bytes(&rules, 1);
    return rule > LAST_ADVANCE && (rule & 0xc0) != SHORT_ADVANCE;
}

static const struct table_entry *table_of(const struct functions *functions)
{
    return (const struct table_entry *)(functions->header + HEADER_BYTES);
}

static uintptr_t start_of(const struct functions *functions, size_t index)
{
    return functions->header + (uintptr_t)(intptr_t)table_of(functions)[index].start;
}

bool functions_open(struct functions *functions, uintptr_t bias, const Elf64_Phdr *segments,
                    size_t segment_count)
{
    *functions = (struct functions){bias, segments, segment_count, 0, 0};
    for (size_t i = 0; i < segment_count; i++)
        if (segments[i].p_type == PT_GNU_EH_FRAME)
            functions->header = bias + segments[i].p_vaddr;
    if (!functions->header || !functions_segment(functions, functions->header, HEADER_BYTES, 0))
        return false;
    const uint8_t *header = (const uint8_t *)functions->header;
    if (header[0] != 1 || pointer_bytes(header[1]) != 4 || header[2] != ENCODING_UDATA4 ||
        header[3] != ENCODING_TABLE)
        return false;
    uint32_t count;
    memcpy(&count, header + 8, sizeof count);
    if (!functions_segment(functions, (uintptr_t)table_of(functions),
                           count * sizeof(struct table_entry), 0))
        return false;
    functions->count = count;
    return true;
}

/* Padding reaches to the next function, or to an alignment boundary if that comes first. */
static uintptr_t limit_of(const struct functions *functions, size_t index,
                          const struct function *function)
{
    if (index + 1 == functions->count)
        return function->end;
    uintptr_t next = start_of(functions, index + 1);
    uintptr_t aligned = (function->end + FUNCTION_ALIGNMENT - 1) & -(uintptr_t)FUNCTION_ALIGNMENT;
    uintptr_t limit = next < aligned ? next : aligned;
    return functions_segment(functions, function->start, limit - function->start, PF_X)
               ? limit
               : function->end;
}

bool functions_get(const struct functions *functions, size_t index, struct function *function)
{
    struct cursor cursor = open_entry(
        functions, functions->header + (uintptr_t)(intptr_t)table_of(functions)[index].description);
    uintptr_t body = (uintptr_t)cursor.at;
    struct common_entry common;
    if (!read_common_entry(open_entry(functions, body - read_bytes(&cursor, 4)), &common))
        return false;
    read_bytes(&cursor, common.pointer_bytes);
    uint64_t bytes = read_bytes(&cursor, common.pointer_bytes);
    if (common.augmented) {
        uint64_t skipped = read_leb128(&cursor);
        cursor.at += skipped % 256;
    }
    uintptr_t start = start_of(functions, index);
    *function = (struct function){
        .start = start,
        .end = start + bytes,
        .segment = functions_segment(functions, start, bytes, PF_X),
        .has_side_entries = common.has_landing_pads || starts_inside_frame(cursor),
    };
    if (cursor.at > cursor.end || !bytes || !function->segment)
        return false;
    function->limit = limit_of(functions, index, function);
    return function->limit >= function->end; /* else it overlaps the next */
}

struct stretch functions_stretch(const struct functions *functions, size_t index)
{
    enum { MOST_BYTES = 4096 };
    uintptr_t start = start_of(functions, index);
    uintptr_t next = index + 1 < functions->count ? start_of(functions, index + 1) : 0;
    if (next - start <= MOST_BYTES && functions_segment(functions, start, next - start, PF_X))
        return (struct stretch){start, next};
    struct function function;
    return functions_get(functions, index, &function) ? (struct stretch){start, function.end}
                                                      : (struct stretch){0};
}

bool functions_find(const struct functions *functions, uintptr_t address, struct function *function)
{
    size_t low = 0, high = functions->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (start_of(functions, middle) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && functions_get(functions, low - 1, function) && address < function->end;
}
