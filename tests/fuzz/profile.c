/* Reads bytes as a profile, and writes whatever is accepted in every format. */
#include <stdlib.h>

#include "findings/functions.h"
#include "profile/identity.h"
#include "profile/reader.h"
#include "report/format.h"
#include "report/text.h"
#include "symbols/names.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool read_bytes(struct model *model, const uint8_t *data, size_t size,
                       enum reader_depth depth)
{
    FILE *file = fmemopen((void *)data, size, "r");
    if (!file)
        abort();
    bool accepted = reader_read(model, file, "fuzzed", depth);
    fclose(file);
    return accepted;
}

static void write_reports(struct model *model, bool all)
{
    FILE *out = fopen("/dev/null", "w");
    if (!out)
        abort();
    const struct report *report =
        report_build(model, (struct report_options){.all = all, .overhead = true});
    for (const struct format *format = format_table; format->name; format++)
        format->write(out, report);
    text_write_summary(out, report, "folder", true);
    fclose(out);
}

/* Symbols are not resolved: that would open whatever files the fuzzer names. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct model model = {0};
    if (read_bytes(&model, data, size, READER_EVERYTHING)) {
        model.processes.items[0]->pid ^= 1;
        read_bytes(&model, data, size, READER_EVERYTHING); /* so that there is something to merge */
        identity_settle(&model);
        names_apply(&model, false);
        write_reports(&model, size % 2);
        functions_list(&model);
    }
    model_release(&model);
    return 0;
}
