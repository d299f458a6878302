#include "analysis/figures.h"

#include "analysis/machine.h"
#include "base/system.h"
#include "state/settings.h"

struct guess_tools figures_guess_tools(struct dictionary *scratch)
{
    /* Mappings are placed downwards from near the libraries. */
    const uint64_t reach = (uint64_t)256 << 30, here = (uintptr_t)figures_guess_tools;
    const struct module *executable = module_executable();
    struct guess_tools tools = {.kernels = passes_choose(machine_kernel_tools.avx2),
                                .scratch = scratch};
    if (here > 2 * reach)
        tools.addresses[0] = (struct address_range){here - reach, here + reach};
    uint64_t heap_end = (uint64_t)system_call(SYS_brk, 0);
    if (executable && heap_end - executable->start < reach)
        tools.addresses[1] = (struct address_range){executable->start, heap_end};
    return tools;
}

void figures_describe_total(struct record *record, struct block_total total)
{
    record_count(record, "blocks", total.blocks);
    record_count(record, "bytes", total.bytes);
    record_count(record, "resident_bytes", total.resident_bytes);
}

void figures_describe_uniform(struct record *record, struct block_total total, uint64_t bits)
{
    record_open_object(record, bits ? "constant" : "zero");
    figures_describe_total(record, total);
    if (bits)
        record_bits(record, "bits", bits);
    record_close_object(record);
}

static void describe_floats(struct record *record, const struct reading *reading)
{
    record_open_object(record, "floats");
    record_bits(record, "minimum", element_bits_of(reading->floats.minimum));
    record_bits(record, "maximum", element_bits_of(reading->floats.maximum));
    record_bool(record, "nan", reading->floats.has_nan);
    record_bool(record, "whole", !reading->floats.fractional);
    record_bool(record, "single", !reading->floats.needs_double);
    if (reading->float_step)
        record_bits(record, "step", element_bits_of(reading->step));
    if (reading->drifts)
        record_count(record, "runs", reading->near_runs.breaks);
    record_close_object(record);
}

static void describe_reading(struct record *record, const struct reading *reading, size_t width)
{
    const struct integer_summary *integers = &reading->integers;
    record_open_object(record, NULL);
    record_count(record, "size", width);
    record_count(record, "elements", reading->elements);
    record_bits(record, "common", passes_truncate(integers->common, width));
    record_count(record, "commons", integers->commons);
    record_count(record, "repeats", integers->repeats);
    record_bits(record, "minimum", (uint64_t)integers->minimum);
    record_bits(record, "maximum", (uint64_t)integers->maximum);
    if (reading->integer_step)
        record_bits(record, "step", (uint64_t)integers->step);
    if (reading->as_floats)
        describe_floats(record, reading);
    record_close_object(record);
}

static void describe_values(struct record *record, const struct figures *figures)
{
    record_count(record, "distinct", figures->distinct);
    record_open_array(record, "top");
    for (size_t i = 0; i < figures->top_count; i++) {
        record_open_array(record, NULL);
        record_bits(record, NULL, figures->top[i].bits);
        record_count(record, NULL, figures->top[i].count);
        record_close_array(record);
    }
    record_close_array(record);
}

static void describe_columns(struct record *record, const struct figures *figures)
{
    record_open_array(record, "columns");
    for (size_t i = 0; i < figures->stride / 4; i++) {
        record_open_array(record, NULL);
        record_count(record, NULL, figures->columns[i].reference);
        record_count(record, NULL, figures->columns[i].varying);
        record_count(record, NULL, figures->columns[i].magnitude);
        record_close_array(record);
    }
    record_close_array(record);
}

void figures_describe(struct record *record, const struct figures *figures)
{
    static const char *const kinds[] = {"blank", "text", "pointer", "integer", "float"};
    record_open_object(record, "figures");
    record_text(record, "guess", kinds[figures->guess.kind]);
    record_count(record, "size", figures->guess.width);
    if (figures->guess.kind == GUESS_FLOAT)
        record_real(record, "tolerance", settings.tolerance);
    record_open_array(record, "readings");
    for (size_t i = 0; i < STATISTICS_WIDTHS; i++)
        if (figures->readings[i].open)
            describe_reading(record, &figures->readings[i], (size_t)1 << i);
    record_close_array(record);
    if (figures->distinct)
        describe_values(record, figures);
    if (figures->stride)
        describe_columns(record, figures);
    record_close_object(record);
}
