#include "profile/stored.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/message.h"
#include "profile/input.h"
#include "profile/ledger.h"
#include "profile/lines.h"

static const char *const kind_names[] = {"signed", "unsigned", "float", "pointer",
                                         "char",   "struct",   "other", NULL};

/* ---- Which symbols a profile lacks. The table holds one of these marks for each. */

static char expected, present;

static void **mark_of(struct reading *reading, const void *symbol)
{
    return table_slot(&reading->pool, &reading->symbols, &symbol, sizeof symbol);
}

static const void *subject(struct missing_symbol symbol)
{
    return symbol.location ? (const void *)symbol.location : symbol.variable;
}

void stored_expect(struct record record, struct missing_symbol symbol)
{
    void **mark = mark_of(record.reading, subject(symbol));
    if (*mark)
        return;
    *mark = &expected;
    *LIST_ADD(&record.reading->pool, record.reading->named_symbols) = symbol;
}

void stored_settle(struct record record)
{
    LIST_EACH (symbol, record.reading->named_symbols)
        if (*mark_of(record.reading, subject(*symbol)) == &expected)
            *LIST_ADD(record.pool, record.process->missing_symbols) = *symbol;
}

/* ---- Reading */

struct declared_member stored_parse_member(struct record item, uint64_t type_size)
{
    struct declared_member member = {.name = record_string(item, "name")};
    member.type_name = record_string(item, "type_name");
    member.kind = record_choice(item, "class", kind_names);
    member.offset = record_at_most(item, "offset", type_size);
    member.size = record_at_most(item, "size", type_size - member.offset);
    member.element_size = record_at_most(item, "element_size", member.size);
    if (!member.element_size)
        record_fail(item, "\"element_size\" must be 1 or more");
    return member;
}

const struct declared_type *stored_parse_element(struct record record)
{
    if (!record_has(record, "element"))
        return NULL;
    struct record element = record_child(record, "element");
    struct declared_type *type = POOL_NEW(record.pool, struct declared_type);
    type->name = record_string(element, "name");
    type->kind = record_choice(element, "class", kind_names);
    type->size = record_unsigned(element, "size");
    type->is_foreign = record_flag(element, "foreign");
    if (!type->size)
        record_fail(element, "\"size\" must be 1 or more");
    struct record members = record_list(element, "members");
    for (size_t i = 0; i < record_length(members) && i < DECLARED_MAX_MEMBERS; i++)
        *LIST_ADD(record.pool, type->members) =
            stored_parse_member(record_child(record_item(members, i), NULL), type->size);
    return type;
}

static struct binary *parse_binary(struct record record)
{
    const struct module *module = record_module(record);
    if (!module)
        record_fail(record, "\"module\" is missing");
    return module ? module->binary : NULL;
}

static unsigned parse_ordinal(struct record record)
{
    return record_has(record, "ordinal") ? (unsigned)record_at_most(record, "ordinal", UINT_MAX)
                                         : 0;
}

void stored_parse_location(struct record record)
{
    struct location *location =
        model_location(record.model, parse_binary(record), record_unsigned(record, "offset"));
    *mark_of(record.reading, location) = &present;
    if (location->resolved)
        return;
    location->resolved = true;
    location->element = stored_parse_element(record);
    location->destination = (struct destination_facts){
        record_optional_string(record, "put_in"), record_flag(record, "stored"),
        record_flag(record, "returned"), record_flag(record, "certain")};
    struct record frames = record_list(record, "frames");
    size_t count = record_length(frames);
    if (count > MODEL_MAX_INLINED)
        record_fail(record, "more than the limit of %d frames are inlined", MODEL_MAX_INLINED);
    for (size_t i = 0; i < count; i++) {
        struct record item = record_child(record_item(frames, i), NULL);
        *LIST_ADD(record.pool, location->frames) = (struct frame){
            .function = record_optional_string(item, "function"),
            .file = record_optional_string(item, "file"),
            .line = (unsigned)record_at_most(item, "line", UINT_MAX),
            .binary = location->binary,
            .offset = location->offset,
            .call = {record_optional_string(item, "callee"), parse_ordinal(item),
                     record_optional_string(item, "part")},
            .inlined = i + 1 < count,
        };
    }
}

void stored_parse_variable(struct record record)
{
    struct variable *variable =
        model_variable(record.model, parse_binary(record), record_unsigned(record, "offset"),
                       record_optional_string(record, "symbol"));
    *mark_of(record.reading, variable) = &present;
    if (variable->resolved)
        return;
    variable->resolved = true;
    variable->name = record_optional_string(record, "name");
    variable->file = record_optional_string(record, "file");
    variable->line = (unsigned)record_at_most(record, "line", UINT_MAX);
    variable->ordinal = parse_ordinal(record);
    variable->element = stored_parse_element(record);
}

void stored_parse_gap(struct record record)
{
    struct binary *binary = parse_binary(record);
    if (binary)
        binary->gap = record_string(record, "message");
}

void stored_parse_death(struct record record)
{
    struct process *process = record.process;
    struct death death = {record_at_most(record, "signal", NSIG), record_number(record, "time_ms"),
                          record_optional(record, "peak_rss_bytes")};
    process->death = death;
    if (death.peak_rss_bytes != MODEL_UNKNOWN)
        model_raise_peak(process, death.peak_rss_bytes);
    if (!record_flag(record, "complete"))
        return;
    /* It ended well, by the system call itself, and its last ledger is an early one. */
    struct ledger *ledger = POOL_NEW(record.pool, struct ledger);
    *ledger = process->ledger ? *process->ledger : (struct ledger){.memory_ratio = NAN};
    ledger->time_ms[LEDGER_APPLICATION] += death.time_ms - ledger->time_ms[LEDGER_END_TO_END];
    ledger->time_ms[LEDGER_END_TO_END] = death.time_ms;
    ledger->memory_bytes[LEDGER_APPLICATION_MEMORY] = process->peak_rss_bytes;
    process->ledger = ledger;
    process->complete = true;
}

/* ---- Writing */

json_t *stored_pack_member(const struct declared_member *member)
{
    return json_pack("{ss ss ss sI sI sI}", "name", member->name, "type_name", member->type_name,
                     "class", kind_names[member->kind], "offset", (json_int_t)member->offset,
                     "size", (json_int_t)member->size, "element_size",
                     (json_int_t)member->element_size);
}

json_t *stored_pack_element(const struct declared_type *type)
{
    if (!type)
        return NULL;
    json_t *members = json_array();
    LIST_EACH (member, type->members)
        json_array_append_new(members, stored_pack_member(member));
    return json_pack("{ss ss sI so so*}", "name", type->name, "class", kind_names[type->kind],
                     "size", (json_int_t)type->size, "members", members, "foreign",
                     type->is_foreign ? json_true() : NULL);
}

static json_t *pack_ordinal(unsigned ordinal)
{
    return ordinal ? json_integer(ordinal) : NULL;
}

static json_t *pack_location(json_int_t module, const struct location *location)
{
    json_t *frames = json_array();
    LIST_EACH (frame, location->frames)
        json_array_append_new(
            frames,
            json_pack("{ss* ss* sI ss* so* ss*}", "function", frame->function, "file", frame->file,
                      "line", (json_int_t)frame->line, "callee", frame->call.callee, "ordinal",
                      pack_ordinal(frame->call.ordinal), "part", frame->call.part));
    const struct destination_facts *facts = &location->destination;
    return json_pack("{ss sI sI so so* ss* so* so* so*}", "type", "location", "module", module,
                     "offset", (json_int_t)location->offset, "frames", frames, "element",
                     stored_pack_element(location->element), "put_in", facts->name, "stored",
                     facts->is_stored ? json_true() : NULL, "returned",
                     facts->is_returned ? json_true() : NULL, "certain",
                     facts->is_certain ? json_true() : NULL);
}

static json_t *pack_variable(json_int_t module, const struct variable *variable)
{
    return json_pack("{ss sI sI ss* ss* ss* sI so* so*}", "type", "variable", "module", module,
                     "offset", (json_int_t)variable->offset, "symbol", variable->symbol, "name",
                     variable->name, "file", variable->file, "line", (json_int_t)variable->line,
                     "ordinal", pack_ordinal(variable->ordinal), "element",
                     stored_pack_element(variable->element));
}

static void write_record(FILE *out, json_t *record)
{
    json_dumpf(record, out, JSON_COMPACT);
    fputc('\n', out);
    json_decref(record);
}

void stored_write(FILE *out, const struct process *process)
{
    struct pool pool = {0};
    struct table gaps = {0};
    LIST_EACH (symbol, process->missing_symbols) {
        const struct location *location = symbol->location;
        if (!(location ? location->resolved : symbol->variable->resolved))
            continue;
        json_int_t id = (json_int_t)symbol->module_id;
        write_record(out,
                     location ? pack_location(id, location) : pack_variable(id, symbol->variable));
        struct binary *binary = location ? location->binary : symbol->variable->binary;
        void **written = table_slot(&pool, &gaps, &id, sizeof id);
        if (binary->gap && !*written)
            write_record(
                out, json_pack("{ss sI ss}", "type", "gap", "module", id, "message", binary->gap));
        *written = binary;
    }
    pool_release(&pool);
}

/* One write, which O_APPEND keeps whole and apart from those of a process that still runs. */
static bool append(const char *file_name, const char *text, size_t size)
{
    int file = open(file_name, O_RDWR | O_APPEND | O_NOFOLLOW | O_CLOEXEC);
    if (file < 0)
        return false;
    char start[2] = {0}, last = 0;
    if (pread(file, start, sizeof start, 0) > 0 && input_compression(start, sizeof start)) {
        close(file);
        errno = ENOTSUP;
        return false;
    }
    struct stat status = {0};
    bool torn =
        fstat(file, &status) || pread(file, &last, 1, status.st_size - 1) != 1 || last != '\n';
    size_t skipped = torn ? 0 : strlen(LINES_MEND);
    ssize_t written = write(file, text + skipped, size - skipped);
    int cause = written < 0 ? errno : ENOSPC;
    /* A part is taken back, unless that would cut what the process has written since. */
    struct stat after;
    if (written > 0 && written < (ssize_t)(size - skipped) && !fstat(file, &after) &&
        after.st_size == status.st_size + written && ftruncate(file, status.st_size))
        cause = errno;
    close(file);
    errno = cause;
    return written == (ssize_t)(size - skipped);
}

bool stored_append(const struct process *process)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (out) {
        fputs(LINES_MEND, out);
        stored_write(out, process);
    }
    bool stored = out && !fclose(out) &&
                  (size == strlen(LINES_MEND) || append(process->file_name, text, size));
    /* The library has warned of the full disk that cut a profile short. */
    if (!stored && (process->complete || (errno != ENOSPC && errno != EFBIG)))
        message_print("cannot store symbols in %s: %s; reports on it will need the binaries",
                      process->file_name, errno == ENOTSUP ? "it is compressed" : strerror(errno));
    free(text);
    return stored;
}

bool stored_append_lines(const char *file_name, const char *lines)
{
    struct pool pool = {0};
    const char *text = pool_format(&pool, LINES_MEND "%s", lines);
    bool appended = append(file_name, text, strlen(text));
    pool_release(&pool);
    return appended;
}
