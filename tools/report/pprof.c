#include "report/pprof.h"

#include <string.h>
#include <zlib.h>

#include "base/message.h"
#include "base/phrase.h"
#include "findings/account.h"
#include "findings/verdict.h"
#include "findings/work.h"
#include "report/path.h"
#include "report/protobuf.h"

/* The numbers of the fields, by message. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_TIME_NANOS = 9,
    PROFILE_PERIOD_TYPE = 11,
    PROFILE_COMMENT = 13,
    PROFILE_DEFAULT_SAMPLE_TYPE = 14,
};
enum { VALUE_TYPE = 1, VALUE_UNIT = 2 };
enum { SAMPLE_LOCATION = 1, SAMPLE_VALUE = 2, SAMPLE_LABEL = 3 };
enum { LABEL_KEY = 1, LABEL_TEXT = 2 };
enum { MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_INLINED = 10 };
enum { LOCATION_ID = 1, LOCATION_MAPPING = 2, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER = 2 };
enum { FUNCTION_ID = 1, FUNCTION_NAME = 2, FUNCTION_FILE = 4 };

enum column { RESIDENT, SAVABLE, WASTED, COLUMNS };
static const struct {
    const char *type, *unit;
} columns[COLUMNS] = {{"resident", "bytes"}, {"savable", "bytes"}, {"wasted", "microseconds"}};

struct sample {
    frame_list path; /* root first */
    uint64_t values[COLUMNS];
    const char *id, *name, *pattern; /* its labels; each may be NULL */
};

struct writer {
    const struct report *report;
    struct pool *pool;
    struct protobuf profile;
    struct table strings, mappings, functions, locations;
    size_t column_count;
};

/* Numbers keys from 1, in the order in which they first come. Returns whether this one is new. */
static bool enroll(struct writer *writer, struct table *table, const void *key, size_t size,
                   uint64_t *id)
{
    void **slot = table_slot(writer->pool, table, key, size);
    bool is_new = !*slot;
    if (is_new)
        *(uint64_t *)(*slot = POOL_NEW(writer->pool, uint64_t)) = table->count;
    *id = *(uint64_t *)*slot;
    return is_new;
}

/* pprof prints strings as they are, so they are made fit for a terminal here. */
static uint64_t string_of(struct writer *writer, const char *text)
{
    uint64_t index = 0;
    if (text && *text && enroll(writer, &writer->strings, text, strlen(text), &index)) {
        const char *safe = phrase_whole(writer->pool, text);
        protobuf_bytes(&writer->profile, PROFILE_STRING, safe, strlen(safe));
    }
    return index;
}

static uint64_t mapping_of(struct writer *writer, const char *path)
{
    uint64_t id, file = string_of(writer, path);
    if (enroll(writer, &writer->mappings, &file, sizeof file, &id)) {
        struct protobuf mapping = {.pool = writer->pool};
        protobuf_integer(&mapping, MAPPING_ID, id);
        protobuf_integer(&mapping, MAPPING_FILE, file);
        /* Functions, files, lines and inlined calls are all here: no binary need be looked for. */
        for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINED; field++)
            protobuf_integer(&mapping, field, true);
        protobuf_message(&writer->profile, PROFILE_MAPPING, &mapping);
    }
    return id;
}

/* It has no system name, which pprof would demangle again, and so strip "<static variable>". */
static uint64_t function_of(struct writer *writer, const struct frame *frame)
{
    uint64_t id, name = string_of(writer, frame->function), file = string_of(writer, frame->file);
    const uint64_t key[] = {name, file};
    if (enroll(writer, &writer->functions, key, sizeof key, &id)) {
        struct protobuf function = {.pool = writer->pool};
        protobuf_integer(&function, FUNCTION_ID, id);
        protobuf_integer(&function, FUNCTION_NAME, name);
        protobuf_integer(&function, FUNCTION_FILE, file);
        protobuf_message(&writer->profile, PROFILE_FUNCTION, &function);
    }
    return id;
}

static uint64_t location_of(struct writer *writer, const struct frame *frame)
{
    uint64_t id, function = function_of(writer, frame);
    uint64_t mapping = frame->binary ? mapping_of(writer, frame->binary->path) : 0;
    const uint64_t key[] = {function, mapping, frame->line};
    if (enroll(writer, &writer->locations, key, sizeof key, &id)) {
        struct protobuf location = {.pool = writer->pool}, line = {.pool = writer->pool};
        protobuf_integer(&line, LINE_FUNCTION, function);
        protobuf_integer(&line, LINE_NUMBER, frame->line);
        protobuf_integer(&location, LOCATION_ID, id);
        protobuf_integer(&location, LOCATION_MAPPING, mapping);
        protobuf_message(&location, LOCATION_LINE, &line);
        protobuf_message(&writer->profile, PROFILE_LOCATION, &location);
    }
    return id;
}

static void add_label(struct writer *writer, struct protobuf *sample, const char *key,
                      const char *text)
{
    if (!text || !*text)
        return;
    struct protobuf label = {.pool = sample->pool};
    protobuf_integer(&label, LABEL_KEY, string_of(writer, key));
    protobuf_integer(&label, LABEL_TEXT, string_of(writer, text));
    protobuf_message(sample, SAMPLE_LABEL, &label);
}

static void add_sample(struct writer *writer, const struct sample *sample)
{
    struct protobuf message = {.pool = writer->pool};
    for (size_t i = sample->path.count; i--;)
        protobuf_integer(&message, SAMPLE_LOCATION, location_of(writer, &sample->path.items[i]));
    for (size_t i = 0; i < writer->column_count; i++)
        protobuf_integer(&message, SAMPLE_VALUE, sample->values[i]);
    add_label(writer, &message, "id", sample->id);
    add_label(writer, &message, "name", sample->name);
    add_label(writer, &message, "pattern", sample->pattern);
    protobuf_message(&writer->profile, PROFILE_SAMPLE, &message);
}

static void add_site(struct writer *writer, const struct memory_site *site,
                     const struct object *object, enum column column, uint64_t bytes)
{
    struct sample sample = {
        .path = path_of_object(writer->pool, writer->report, object),
        .id = site->id,
        .name = memory_site_name(object),
        .pattern = site->rank ? patterns_name(site->shown->claim.pattern) : NULL,
    };
    sample.values[column] = bytes;
    add_sample(writer, &sample);
}

/* What is no site gets a frame of its own, so that the total is RSS. */
static void add_account(struct writer *writer, const struct account *account)
{
    account_row_list rows = account_rows(writer->pool, writer->report, account, SIZE_MAX, 0);
    LIST_EACH (row, rows) {
        if (row->entry) {
            add_site(writer, row->entry->site, row->entry->object, RESIDENT, row->bytes);
            continue;
        }
        struct frame frame = {.function = pool_format(writer->pool, "<%s>", row->label)};
        add_sample(writer, &(struct sample){.path = {&frame, 1, 1}, .values = {row->bytes}});
    }
}

static void add_work(struct writer *writer, const struct work_finding *finding)
{
    struct object object = {.context = finding->site.context};
    add_sample(writer,
               &(struct sample){.path = path_of_object(writer->pool, writer->report, &object),
                                .values = {[WASTED] = (uint64_t)(finding->cpu_ms * 1000)},
                                .id = finding->id,
                                .name = finding->data,
                                .pattern = work_kinds[finding->site.kind]});
}

static void add_value_type(struct writer *writer, unsigned field, enum column column)
{
    struct protobuf type = {.pool = writer->pool};
    protobuf_integer(&type, VALUE_TYPE, string_of(writer, columns[column].type));
    protobuf_integer(&type, VALUE_UNIT, string_of(writer, columns[column].unit));
    protobuf_message(&writer->profile, field, &type);
}

static void add_header(struct writer *writer)
{
    const struct report *report = writer->report;
    const struct process *process = account_leading_process(report);
    struct protobuf *profile = &writer->profile;
    protobuf_bytes(profile, PROFILE_STRING, "", 0);
    for (enum column column = 0; column < writer->column_count; column++)
        add_value_type(writer, PROFILE_SAMPLE_TYPE, column);
    add_value_type(writer, PROFILE_PERIOD_TYPE, RESIDENT);
    /* Profiles of format 1 have findings, but no account. */
    enum column first = report->accounts->largest ? RESIDENT : SAVABLE;
    if (first == SAVABLE && !report->memory->findings.count && report->work->sampled)
        first = WASTED;
    protobuf_integer(profile, PROFILE_DEFAULT_SAMPLE_TYPE, string_of(writer, columns[first].type));
    if (process->start_ms > 0 && process->start_ms * 1e6 < 0x1p63)
        protobuf_integer(profile, PROFILE_TIME_NANOS, (uint64_t)(process->start_ms * 1e6));
    protobuf_integer(profile, PROFILE_COMMENT, string_of(writer, report->verdict->headline));
    LIST_EACH (caveat, report->verdict->caveats)
        protobuf_integer(profile, PROFILE_COMMENT,
                         string_of(writer, pool_format(writer->pool, "note: %s", caveat->text)));
    /* The first mapping names the profile. */
    LIST_EACH (module, process->modules)
        if (module->binary->executable)
            mapping_of(writer, module->binary->path);
}

static void write_gzipped(FILE *out, const struct protobuf *message)
{
    enum { GZIP_WINDOW = MAX_WBITS + 16, MEMORY_LEVEL = 8 };
    z_stream stream = {.next_in = message->bytes.items, .avail_in = (uInt)message->bytes.count};
    if (stream.avail_in != message->bytes.count ||
        deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        message_fail("cannot compress a report of %s", phrase_size(message->bytes.count).text);
    for (int status = Z_OK; status == Z_OK;) {
        unsigned char buffer[BUFSIZ];
        stream.next_out = buffer;
        stream.avail_out = sizeof buffer;
        status = deflate(&stream, Z_FINISH);
        fwrite(buffer, 1, sizeof buffer - stream.avail_out, out);
    }
    deflateEnd(&stream);
}

void pprof_write(FILE *out, const struct report *report)
{
    struct pool pool = {0};
    struct writer writer = {.report = report,
                            .pool = &pool,
                            .profile.pool = &pool,
                            .column_count = report->work->sampled ? COLUMNS : WASTED};
    add_header(&writer);
    if (report->accounts->largest)
        add_account(&writer, report->accounts->largest);
    LIST_EACH (site, report->memory->findings)
        add_site(&writer, *site, (*site)->object, SAVABLE, (*site)->savable_bytes);
    LIST_EACH (finding, report->work->shown)
        add_work(&writer, *finding);
    write_gzipped(out, &writer.profile);
    pool_release(&pool);
}
