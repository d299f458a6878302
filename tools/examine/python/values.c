#include "examine/python/values.h"

#include "base/phrase.h"

enum { SHOWN_BYTES = 64 };

static const char *text_of(struct interpreter *python, struct python_value value)
{
    char content[SHOWN_BYTES + 1] = "", text[4 * SHOWN_BYTES + 1];
    size_t bytes = value.bytes < SHOWN_BYTES ? value.bytes : SHOWN_BYTES, length = 0;
    if (value.width == VALUE_UNSHOWN || !objects_read(python, content, value.address, bytes))
        return NULL;
    const char *rest = bytes < value.bytes ? "..." : "";
    if (value.width == VALUE_UTF8)
        return pool_format(python->pool, "%s%s", phrase_as_utf8(python->pool, content), rest);
    if (value.width) {
        python_encode(text, sizeof text, content,
                      (struct python_str){bytes / value.width, value.width, 0});
        return pool_format(python->pool, "%s%s", phrase_as_utf8(python->pool, text), rest);
    }
    for (size_t i = 0; i < bytes; i++)
        length += (size_t)snprintf(text + length, sizeof text - length,
                                   content[i] >= ' ' && content[i] <= '~' ? "%c" : "\\x%02x",
                                   (unsigned char)content[i]);
    return pool_format(python->pool, "b'%.*s'%s", (int)length, text, rest);
}

json_t *values_describe(struct interpreter *python, const struct repeats *repeats)
{
    if (!repeats->count)
        return NULL;
    struct repeat best[REPEATS_COMMONEST + 1] = {{0}};
    repeats_rank(repeats, best);
    json_t *values = json_array();
    for (size_t i = 0; i < REPEATS_COMMONEST && best[i].count > 1; i++) {
        const char *text =
            text_of(python, (struct python_value){best[i].address, best[i].bytes, best[i].form});
        if (text)
            json_array_append_new(
                values, json_pack("{ss sI}", "value", text, "count", (json_int_t)best[i].count));
    }
    return json_pack("{sI sI sI sb so}", "count", (json_int_t)repeats->count, "distinct",
                     (json_int_t)repeats_distinct(repeats), "copy_bytes",
                     (json_int_t)repeats_copy_bytes(repeats), "estimated", repeats->level != 0,
                     "values", values);
}
