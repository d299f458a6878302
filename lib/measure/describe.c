#include "measure/describe.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "values/element.h"

#define COUNT "%" PRIu64
#define BITS "\"%" PRIx64 "\""

enum { HASHED_BYTES = 256 << 10, MOST_HASHES = 16 };

void output_print(struct output *output, const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    output->write(output, text);
}

static const char *truth(bool value)
{
    return value ? "true" : "false";
}

static void describe_total_after(struct output *output, const char *lead, struct block_total total)
{
    output_print(output, "%s\"blocks\":" COUNT ",\"bytes\":" COUNT ",\"resident_bytes\":" COUNT,
                 lead, total.blocks, total.bytes, total.resident_bytes);
}

void describe_total(struct output *output, struct block_total total)
{
    describe_total_after(output, ",", total);
}

void describe_uniform(struct output *output, struct block_total total, uint64_t bits)
{
    describe_total_after(output, bits ? ",\"constant\":{" : ",\"zero\":{", total);
    if (bits)
        output_print(output, ",\"bits\":" BITS, bits);
    output->write(output, "}");
}

static void describe_floats(struct output *output, const struct reading *reading)
{
    const struct float_summary *floats = &reading->floats;
    output_print(output,
                 ",\"floats\":{\"minimum\":" BITS ",\"maximum\":" BITS
                 ",\"nan\":%s,\"whole\":%s,\"single\":%s",
                 element_bits_of(floats->minimum), element_bits_of(floats->maximum),
                 truth(floats->has_nan), truth(!floats->fractional), truth(!floats->needs_double));
    if (reading->float_step)
        output_print(output, ",\"step\":" BITS, element_bits_of(reading->step));
    if (reading->drifts)
        output_print(output, ",\"runs\":" COUNT, reading->near_runs.breaks);
    output->write(output, "}");
}

static void describe_reading(struct output *output, const struct reading *reading, size_t width)
{
    const struct integer_summary *integers = &reading->integers;
    output_print(output,
                 "{\"size\":%zu,\"elements\":" COUNT ",\"common\":" BITS ",\"commons\":" COUNT
                 ",\"repeats\":" COUNT ",\"minimum\":" BITS ",\"maximum\":" BITS,
                 width, reading->elements, passes_truncate(integers->common, width),
                 integers->commons, integers->repeats, (uint64_t)integers->minimum,
                 (uint64_t)integers->maximum);
    if (reading->integer_step)
        output_print(output, ",\"step\":" BITS, (uint64_t)integers->step);
    if (reading->as_floats)
        describe_floats(output, reading);
    output->write(output, "}");
}

static void describe_values(struct output *output, const struct figures *figures)
{
    output_print(output, ",\"distinct\":%zu,\"top\":[", figures->distinct);
    for (size_t i = 0; i < figures->top_count; i++)
        output_print(output, "%s[" BITS "," COUNT "]", i ? "," : "", figures->top[i].bits,
                     figures->top[i].count);
    output->write(output, "]");
}

static void describe_columns(struct output *output, const struct figures *figures)
{
    for (size_t i = 0; i < figures->stride / 4; i++) {
        struct column column = figures->columns[i];
        output_print(output, "%s[%u,%u,%u]", i ? "," : ",\"columns\":[", column.reference,
                     column.varying, column.magnitude);
    }
    output->write(output, "]");
}

void describe_figures(struct output *output, const struct figures *figures,
                      const struct slots *slots, double tolerance)
{
    static const char *const kinds[] = {"blank", "text", "pointer", "integer", "float"};
    output_print(output, ",\"figures\":{\"guess\":\"%s\",\"size\":%zu", kinds[figures->guess.kind],
                 figures->guess.width);
    if (figures->guess.kind == GUESS_FLOAT)
        output_print(output, ",\"tolerance\":%.17g", tolerance);
    output->write(output, ",\"readings\":[");
    for (size_t i = 0, written = 0; i < STATISTICS_WIDTHS; i++)
        if (figures->readings[i].open) {
            output->write(output, written++ ? "," : "");
            describe_reading(output, &figures->readings[i], (size_t)1 << i);
        }
    output->write(output, "]");
    if (figures->distinct)
        describe_values(output, figures);
    if (figures->stride)
        describe_columns(output, figures);
    if (slots && slots_have_room(slots))
        output_print(
            output,
            ",\"slots\":{\"size\":%zu,\"most_used\":%zu,\"least_used\":%zu,\"count\":" COUNT "}",
            slots->size, slots->most_used, slots->least_used, slots->count);
    output->write(output, "}");
}

static bool is_hashed(const struct target *target)
{
    return target->hash && !target->block.shared && target->own_bytes >= HASHED_BYTES;
}

static void describe_hashes(struct output *output, const struct group *group)
{
    size_t written = 0;
    for (size_t i = 0; i < group->count && written < MOST_HASHES; i++) {
        const struct target *target = &group->targets[i];
        if (is_hashed(target))
            output_print(output,
                         "%s{\"bytes\":" COUNT ",\"resident_bytes\":" COUNT ",\"hash\":" BITS "}",
                         written++ ? "," : ",\"hashes\":[", target->block.bytes, target->own_bytes,
                         target->hash);
    }
    output->write(output, written ? "]" : "");
}

static void describe_map(struct output *output, const struct group *group)
{
    for (size_t i = 0; i < MEASURE_MAP_CELLS; i++) {
        output->write(output, i ? "," : ",\"map\":[");
        if (group->compared[i])
            output_print(output, COUNT, 100 * group->repeated[i] / group->compared[i]);
        else
            output->write(output, "null");
    }
    output->write(output, "]");
}

static bool holds_serial(const struct group *group, uint64_t serial)
{
    for (size_t i = 0; i < group->count && serial; i++)
        if (group->targets[i].block.serial == serial)
            return true;
    return false;
}

void describe_group(struct output *output, const struct group *group, const struct plan *plan)
{
    bool small = block_is_small(&group->largest->block);
    if (holds_serial(group, plan->last_serial))
        output->write(output, ",\"at_free\":true");
    if (small && !plan->exact)
        output_print(output, ",\"estimated\":true,\"sampled_blocks\":%zu", group->count);
    output_print(output, ",\"block\":" COUNT ",\"members\":" BITS ",\"digest\":" BITS,
                 target_identity(group->largest), group->members, group->digest);
    if (group->tail_bytes)
        output_print(output, ",\"written_bytes\":" COUNT, group->total.bytes - group->tail_bytes);
    describe_total(output, group->total);
    output_print(output, ",\"untouched_bytes\":" COUNT, group->untouched_bytes);
    if (group->zero_page_bytes)
        output_print(output, ",\"zero_page_bytes\":" COUNT, group->zero_page_bytes);
    if (group->zero.blocks)
        describe_uniform(output, group->zero, 0);
    if (group->constant.blocks)
        describe_uniform(output, group->constant, group->constant_bits);
    if (group->copies.blocks) {
        describe_total_after(output, ",\"copies\":{", group->copies);
        output_print(output, ",\"of_item\":%zu}", group->original);
    }
    describe_hashes(output, group);
    if (!group->total.resident_bytes)
        return;
    struct slots slots = group->slots;
    if (small && group->read_bytes)
        slots.count = (uint64_t)((double)slots.count * (double)group->total.resident_bytes /
                                 (double)group->read_bytes);
    describe_figures(output, &group->figures, &slots, plan->tolerance);
    if (group->has_open_reading && !small)
        describe_map(output, group);
}

uint64_t describe_shareable_bytes(const struct group *group, uint64_t least_bytes)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < group->count; i++)
        if (is_hashed(&group->targets[i]) && group->targets[i].resident_bytes >= least_bytes)
            bytes += group->targets[i].resident_bytes;
    return bytes;
}
