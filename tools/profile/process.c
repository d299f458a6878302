#include "profile/process.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "profile/stored.h"
#include "profile/work.h"

void process_parse_header(struct record record)
{
    struct process *process = record.process;
    if (process->host)
        record_fail(record, "a second header; keep each profile in a file of its own");
    uint64_t version = record_unsigned(record, "version");
    if (version > PROCESS_FORMAT_VERSION)
        record_fail(record,
                    "format version %" PRIu64 " is newer than version %d, which redspy %s reads; "
                    "use the redspy that wrote it (%.40s)",
                    version, PROCESS_FORMAT_VERSION, REDSPY_VERSION,
                    phrase_safe(json_string_value(json_object_get(record.json, "redspy"))).text);
    process->host = record_string(record, "host");
    process->run = record_optional_string(record, "run");
    process->pid = record_unsigned(record, "pid");
    process->parent_pid = record_optional(record, "parent_pid");
    process->rank = record_optional(record, "rank");
    process->start_ms = record_number(record, "start_ms");
    process->scanned = record_flag(record_child(record, "settings"), "scan");
    process->deep = record_flag(record_child(record, "settings"), "deep");
    const json_t *probes = json_object_get(record_child(record, "settings").json, "probes");
    for (size_t i = 0; i < json_array_size(probes); i++) {
        const char *name = json_string_value(json_array_get(probes, i));
        process->probed |= !work_is_probe(name);
        process->pairs |= work_is_probe(name) && strcmp(name, "calls") != 0;
    }
    process->subject = record_optional_string(record_child(record, "settings"), "subject");
    if (process->subject)
        process->stopped_ms = record_number(record_child(record, "settings"), "stopped_ms");
    struct record command = record_list(record, "command");
    for (size_t i = 0; i < record_length(command); i++)
        *LIST_ADD(record.pool, process->command) = record_string(record_item(command, i), NULL);
}

static const char *hex_digits(struct record record, const char *name)
{
    const char *digits = record_optional_string(record, name);
    size_t length = digits ? strspn(digits, "0123456789abcdef") : 0;
    if (!digits || (length && length % 2 == 0 && !digits[length]))
        return digits;
    record_fail(record, "\"%s\" must be pairs of hexadecimal digits", name);
    return NULL;
}

static const char *decode_hex(struct pool *pool, const char *digits)
{
    size_t length = strlen(digits) / 2;
    char *bytes = pool_allocate(pool, length + 1, 1);
    for (size_t i = 0; i < length; i++)
        bytes[i] = (char)strtoul((char[]){digits[2 * i], digits[2 * i + 1], '\0'}, NULL, 16);
    return bytes;
}

void process_parse_module(struct record record)
{
    struct reading *reading = record.reading;
    struct module *module = POOL_NEW(&reading->pool, struct module);
    module->id = record_unsigned(record, "id");
    module->bias = (uint64_t)record_signed(record, "bias");

    struct binary identity = {.path = record_string(record, "path")};
    const char *path_hex = hex_digits(record, "path_hex");
    identity.file_name = path_hex ? decode_hex(&reading->pool, path_hex) : identity.path;
    identity.build_id = hex_digits(record, "build_id");
    identity.file_bytes = record_optional(record, "file_bytes");
    identity.modified_ns = record_optional(record, "modified_ns");
    identity.executable = record_flag(record, "executable");
    module->binary = model_binary(record.model, &identity);

    *table_slot(&reading->pool, &reading->modules, &module->id, sizeof module->id) = module;
    *LIST_ADD(record.pool, record.process->modules) = *module;
}

static struct location *parse_python(struct record record)
{
    const char *function = record_string(record, "function"), *file = record_string(record, "file");
    return model_python_location(record.model, function, file,
                                 (unsigned)record_at_most(record, "line", INT32_MAX));
}

void process_parse_context(struct record record)
{
    struct reading *reading = record.reading;
    uint64_t id = record_unsigned(record, "id"), parent_id = record_unsigned(record, "parent");
    const struct context *parent =
        parent_id ? table_find(&reading->contexts, &parent_id, sizeof parent_id) : NULL;
    if (parent_id && !parent)
        record_fail(record, "context %" PRIu64 " is not defined on an earlier line", parent_id);
    if (parent && parent->depth >= PROCESS_MAX_DEPTH)
        record_fail(record, "a call path is deeper than the limit of %d frames", PROCESS_MAX_DEPTH);

    bool is_python = record_has(record, "python");
    const struct module *module = is_python ? NULL : record_module(record);
    struct location *location = is_python
                                    ? parse_python(record_child(record, "python"))
                                    : model_location(record.model, module ? module->binary : NULL,
                                                     record_unsigned(record, "offset"));
    if (module)
        stored_expect(record, (struct missing_symbol){module->id, .location = location});
    *table_slot(&reading->pool, &reading->contexts, &id, sizeof id) =
        model_context(record.model, parent, location, record_flag(record, "partial"));
}

void process_parse_notice(struct record record)
{
    static const char *const topics[NOTICE_TOPICS] = {"scan",       "probes", "pacing",
                                                      "unrecorded", "types",  "subject"};
    const char *topic = record_optional_string(record, "topic");
    struct notice *notice = LIST_ADD(record.pool, record.process->notices);
    notice->message = record_string(record, "message");
    for (enum notice_topic known = 0; topic && known < NOTICE_TOPICS; known++)
        if (!strcmp(topic, topics[known]))
            notice->topic = known;
}

void process_parse_end(struct record record)
{
    record.process->has_end = true;
    const char *reason = record_optional_string(record, "reason");
    record.process->ended_by_exec = reason && !strcmp(reason, "exec");
    record.reading->obstacle = record_optional_string(record, "obstacle");
    record.process->complete = record_bool(record, "complete");
    record.process->signal =
        record_has(record, "signal") ? record_at_most(record, "signal", NSIG) : 0;
}

void process_parse_resume(struct record record)
{
    record.process->complete = record.process->has_end = record.process->ended_by_exec = false;
    record.process->signal = 0;
    record.reading->obstacle = NULL;
}

void process_settle(struct record record)
{
    struct process *process = record.process;
    if (record.reading->obstacle)
        *LIST_ADD(record.pool, process->notices) = (struct notice){
            pool_format(record.pool,
                        "the program that %s (pid %" PRIu64 ") ran by exec could not record: %s",
                        process->command.count ? basename(process->command.items[0]) : "?",
                        process->pid, record.reading->obstacle),
            NOTICE_UNRECORDED};
}
