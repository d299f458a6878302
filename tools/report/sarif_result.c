#include "report/sarif_result.h"

#include <ctype.h>
#include <string.h>

#include "base/phrase.h"
#include "report/json_values.h"
#include "report/path.h"

/* Braces would be placeholders, and "[text](target)" a link. */
json_t *sarif_result_message(struct pool *pool, const char *text)
{
    text = phrase_whole(pool, text);
    char *escaped = pool_allocate(pool, strlen(text) + 1, 2), *end = escaped;
    for (; *text; text++) {
        *end++ = *text;
        if (*text == '{' || *text == '}')
            *end++ = *text;
        else if (*text == ']' && text[1] == '(')
            *end++ = ' ';
    }
    return json_pack("{ss}", "text", escaped);
}

static const char *percent_encoded(struct pool *pool, const char *path)
{
    char *encoded = pool_allocate(pool, strlen(path) + 1, 3), *end = encoded;
    for (const unsigned char *byte = (const unsigned char *)path; *byte; byte++)
        if ((*byte < 0x80 && isalnum(*byte)) || strchr("/-._~", *byte))
            *end++ = (char)*byte;
        else
            end += snprintf(end, sizeof "%XX", "%%%02X", *byte);
    return encoded;
}

json_t *sarif_result_file_uri(struct pool *pool, const char *path)
{
    return json_pack("{ss+}", "uri", *path == '/' ? "file://" : "", percent_encoded(pool, path));
}

/* Its line in the checkout or elsewhere, or else its binary. NULL if it has neither. */
static json_t *json_of_physical(struct checkout *checkout, const struct frame *frame)
{
    const char *inside = checkout_path(checkout, frame);
    const char *path = inside ? inside : frame->file;
    bool has_source = path && *path;
    if (!has_source && !frame->binary)
        return NULL;
    json_t *artifact =
        sarif_result_file_uri(checkout->pool, has_source ? path : frame->binary->path);
    if (inside)
        json_object_set_new(artifact, "uriBaseId", json_string(SARIF_ROOT));
    return json_pack(
        "{so so*}", "artifactLocation", artifact, "region",
        has_source && frame->line ? json_pack("{sI}", "startLine", (json_int_t)frame->line) : NULL);
}

static json_t *json_of_location(struct checkout *checkout, const struct frame *frame)
{
    return json_pack("{so* s[{so}]}", "physicalLocation", json_of_physical(checkout, frame),
                     "logicalLocations", "fullyQualifiedName", json_of_text(frame->function));
}

/* The frame that titles it or, if that is outside the checkout, the nearest caller inside: review
 * can show no other line. */
static json_t *json_of_place(struct checkout *checkout, const struct report *report,
                             const struct object *object)
{
    struct report titled = *report;
    titled.options = (struct report_options){0};
    frame_list path = path_of_object(checkout->pool, &titled, object);
    for (size_t i = path.count; i--;)
        if (path.items[i].line && checkout_path(checkout, &path.items[i]))
            return json_of_location(checkout, &path.items[i]);
    /*
     * Code scanning refuses a result with no file, so memory that has no site gets the program's.
     */
    struct frame frame = path.items[path.count - 1];
    LIST_EACH (binary, report->model->binaries)
        if (!frame.binary && !frame.file && (*binary)->executable)
            frame.binary = *binary;
    return json_of_location(checkout, &frame);
}

static json_t *json_of_stacks(struct checkout *checkout, const struct report *report,
                              const struct object *object)
{
    if (!object->context || object->variable)
        return NULL;
    frame_list path = path_of_object(checkout->pool, report, object);
    json_t *frames = json_array();
    for (size_t i = path.count; i--;)
        json_array_append_new(
            frames, json_pack("{so}", "location", json_of_location(checkout, &path.items[i])));
    return json_pack("[{so}]", "frames", frames);
}

static json_t *json_of_related(struct checkout *checkout, const struct report *report,
                               const struct sarif_result *result)
{
    if (!result->other)
        return NULL;
    json_t *location = json_of_place(checkout, report, result->other);
    json_object_set_new(location, "message",
                        sarif_result_message(checkout->pool, result->other_text));
    return json_pack("[o]", location);
}

json_t *sarif_result_json(struct checkout *checkout, const struct report *report,
                          const struct sarif_result *result)
{
    return json_pack("{ss ss so s[o] s{ss} so* so* so}", "ruleId", result->rule, "level",
                     result->is_note ? "note" : "warning", "message",
                     sarif_result_message(checkout->pool, result->text), "locations",
                     json_of_place(checkout, report, result->object), "partialFingerprints",
                     "redspyId/v1", result->id, "stacks",
                     json_of_stacks(checkout, report, result->object), "relatedLocations",
                     json_of_related(checkout, report, result), "properties", result->properties);
}
