/* Decodes a function from its entry, then decides what the bytes that nothing reached are. */
#include "probes/listing.h"

#include <string.h>

/* A larger function is not searched for jumps back: it is taken to have them. */
enum { MAX_NEIGHBOUR_BYTES = 64 * 1024, NEIGHBOURS = 32 };

struct builder {
    struct listing *listing;
    const struct functions *functions;
    uint32_t code_bytes; /* without the padding */
    uint32_t pending_count;
    bool has_hidden_entries; /* so a block that no branch names may be code */
    bool refers_to_itself;
    struct stretch neighbours[NEIGHBOURS]; /* the last that were searched */
    uint32_t neighbour_count;
};

size_t listing_memory_bytes(const struct function *function)
{
    return (function->limit - function->start + 1) * (sizeof(struct cell) + sizeof(uint32_t));
}

struct instruction listing_instruction(const struct listing *listing, uint32_t offset)
{
    struct instruction instruction = {0};
    decoder_decode(listing->start + offset, listing->bytes - offset, &instruction);
    return instruction;
}

static uint32_t offset_of(const struct builder *builder, uintptr_t address)
{
    uintptr_t offset = address - builder->listing->start;
    return offset < builder->code_bytes ? (uint32_t)offset : LISTING_OUTSIDE;
}

static void add_target(struct builder *builder, uint32_t offset, enum mark marks)
{
    struct cell *cell = &builder->listing->cells[offset];
    if (!(cell->marks & MARK_VISITED))
        builder->listing->pending[builder->pending_count++] = offset;
    cell->marks |= (uint8_t)(MARK_VISITED | MARK_TARGET | marks);
}

/* Whether any bytes there would be a far jump to here. */
static bool seems_to_jump_back(const struct builder *builder, const struct function *other)
{
    const uint8_t *code = (const uint8_t *)other->start;
    for (size_t at = 0; at + 5 <= other->end - other->start; at++) {
        if (code[at] != 0xe9 && !(at && code[at - 1] == 0x0f && (code[at] & 0xf0) == 0x80))
            continue;
        int32_t distance;
        memcpy(&distance, code + at + 1, sizeof distance);
        if (offset_of(builder, other->start + at + 5 + (uintptr_t)(intptr_t)distance) !=
            LISTING_OUTSIDE)
            return true;
    }
    return false;
}

/* A function's cold part lies elsewhere and jumps back. */
static void find_jumps_back(struct builder *builder, uintptr_t target)
{
    for (uint32_t i = 0; i < builder->neighbour_count && i < NEIGHBOURS; i++)
        if (target >= builder->neighbours[i].start && target < builder->neighbours[i].end) {
            builder->listing->open |= target != builder->neighbours[i].start;
            return;
        }
    struct function other;
    if (!functions_find(builder->functions, target, &other) ||
        other.end - other.start > MAX_NEIGHBOUR_BYTES) {
        builder->listing->open = true;
        return;
    }
    builder->neighbours[builder->neighbour_count++ % NEIGHBOURS] =
        (struct stretch){other.start, other.end};
    /* Jumping into the middle of another function, this may be the cold part itself. */
    builder->listing->open |= target != other.start;
    if (!seems_to_jump_back(builder, &other))
        return;
    struct instruction instruction;
    for (uintptr_t at = other.start; decoder_decode(at, other.end - at, &instruction);
         at += instruction.length)
        if ((instruction.flow == FLOW_JUMP || instruction.flow == FLOW_BRANCH) &&
            offset_of(builder, instruction.target) != LISTING_OUTSIDE)
            add_target(builder, offset_of(builder, instruction.target), MARK_ENTRY);
}

static void note_target(struct builder *builder, const struct instruction *instruction)
{
    uint32_t offset = offset_of(builder, instruction->target);
    bool jumps = instruction->flow == FLOW_BRANCH || instruction->flow == FLOW_JUMP;
    bool calls = instruction->flow == FLOW_CALL && !instruction->has_memory_operand;
    if (instruction->flow == FLOW_INDIRECT_JUMP)
        builder->has_hidden_entries = true;
    if (offset == LISTING_OUTSIDE) {
        if (jumps)
            find_jumps_back(builder, instruction->target);
    } else if (jumps || calls) {
        add_target(builder, offset, calls ? MARK_ENTRY : 0);
    } else {
        builder->refers_to_itself = true;
        builder->listing->cells[offset].marks |=
            MARK_REFERENCED | MARK_TARGET | MARK_ENTRY |
            (instruction->has_memory_operand && instruction->displacement ? MARK_READ : 0);
    }
}

/* False if the bytes there are no instruction, or run into one that is already listed. */
ALWAYS_INLINE bool decode_free_bytes(const struct listing *listing, uint32_t offset, uint32_t end,
                                     struct instruction *instruction)
{
    if ((listing->cells[offset].marks & MARK_INSIDE) ||
        !decoder_decode(listing->start + offset, end - offset, instruction))
        return false;
    for (uint32_t i = 1; i < instruction->length; i++)
        if (listing->cells[offset + i].length)
            return false;
    return true;
}

ALWAYS_INLINE struct cell *enter(struct builder *builder, const struct instruction *instruction)
{
    struct listing *listing = builder->listing;
    uint32_t offset = (uint32_t)(instruction->address - listing->start);
    struct cell *cell = &listing->cells[offset];
    cell->length = instruction->length;
    cell->flow = (uint8_t)instruction->flow;
    cell->operation = (uint8_t)instruction->operation;
    listing->operations |= OPERATION_BIT(instruction->operation);
    if (unlikely(instruction->operation >= OPERATION_DIV)) {
        listing->rare_start = offset < listing->rare_start ? offset : listing->rare_start;
        listing->rare_end = offset < listing->rare_end ? listing->rare_end : offset + 1;
    }
    cell->target = offset_of(builder, instruction->target);
    for (unsigned i = 1; i < instruction->length; i++)
        cell[i].marks |= MARK_INSIDE;
    return cell;
}

static void follow_branches(struct builder *builder)
{
    struct listing *listing = builder->listing;
    while (builder->pending_count) {
        uint32_t offset = listing->pending[--builder->pending_count];
        while (offset < builder->code_bytes && !listing->cells[offset].length) {
            struct instruction instruction;
            if (!decode_free_bytes(listing, offset, builder->code_bytes, &instruction)) {
                listing->unsound = true;
                break;
            }
            const struct cell *cell = enter(builder, &instruction);
            note_target(builder, &instruction);
            if (!cell_falls_through(cell))
                break;
            offset += instruction.length;
        }
    }
}

/*
 * What no branch names is padding, the cases of a switch, landing pads, or the data of code that
 * was written by hand. It is taken for code only if the function has a way to get there, and none
 * of its operands points at it.
 */
static void fill_gaps(struct builder *builder)
{
    struct listing *listing = builder->listing;
    bool in_data = false;
    for (uint32_t offset = 0; offset < builder->code_bytes;) {
        struct cell *cell = &listing->cells[offset];
        struct instruction instruction;
        if (cell->length) {
            in_data = false;
        } else if (!decode_free_bytes(listing, offset, builder->code_bytes, &instruction)) {
            in_data = true;
        } else {
            in_data |= (cell->marks & MARK_REFERENCED) != 0;
            if (instruction.operation == OPERATION_PADDING && !in_data) {
                enter(builder, &instruction);
            } else if (builder->has_hidden_entries && !in_data) {
                add_target(builder, offset, MARK_ENTRY);
                follow_branches(builder);
            } else {
                enter(builder, &instruction)->marks |= MARK_DOUBTFUL;
                listing->open = in_data = true;
            }
        }
        offset += cell->length ? cell->length : 1;
    }
}

static void add_padding(struct builder *builder, uint32_t limit)
{
    struct listing *listing = builder->listing;
    struct instruction instruction;
    while (listing->bytes < limit &&
           decode_free_bytes(listing, listing->bytes, limit, &instruction) &&
           instruction.operation == OPERATION_PADDING)
        listing->bytes += enter(builder, &instruction)->length;
}

/* Data may follow a call that never returns; and code that is read must keep its bytes. */
static bool confuses_code_with_data(const struct listing *listing)
{
    bool after_call = false, doubtful = false;
    for (const struct cell *cell = listing->cells; cell < listing->cells + listing->bytes; cell++) {
        if (cell->length)
            doubtful = cell->marks & MARK_DOUBTFUL;
        if ((cell->marks & MARK_READ) && !doubtful && (cell->length || (cell->marks & MARK_INSIDE)))
            return true;
        if (!cell->length)
            continue;
        if (after_call && (cell->marks & (MARK_REFERENCED | MARK_VISITED)) == MARK_REFERENCED)
            return true;
        after_call =
            cell->flow == FLOW_CALL || (after_call && cell->operation == OPERATION_PADDING);
    }
    return false;
}

void listing_build(struct listing *listing, const struct functions *functions,
                   const struct function *function, void *memory)
{
    uint32_t limit = (uint32_t)(function->limit - function->start);
    *listing = (struct listing){
        .start = function->start,
        .bytes = (uint32_t)(function->end - function->start),
        .rare_start = limit,
        .cells = memset(memory, 0, (limit + 1) * sizeof(struct cell)),
        .pending = (uint32_t *)((struct cell *)memory + limit + 1),
    };
    struct builder builder = {
        .listing = listing,
        .functions = functions,
        .code_bytes = listing->bytes,
        .has_hidden_entries = function->has_side_entries,
    };
    add_target(&builder, 0, MARK_ENTRY);
    follow_branches(&builder);
    fill_gaps(&builder);
    add_padding(&builder, limit);
    listing->open |= builder.has_hidden_entries;
    listing->unsound |= builder.refers_to_itself && confuses_code_with_data(listing);
}
