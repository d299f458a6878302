#include "base/phrase.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdbool.h>
#include <string.h>

enum { ESCAPE_BYTES = 4 };

/* The length of the UTF-8 character at `text`, or 0 if there is none. */
static size_t decode(const char *text, uint32_t *code)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    *code = bytes[0];
    if (*code < 0x80)
        return 1;
    size_t length = (size_t)__builtin_clz(~(*code << 24));
    if (length < 2 || length > 4)
        return 0;
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3fU);
    }
    bool is_surrogate = *code >= 0xd800 && *code < 0xe000;
    return *code < smallest[length] || *code > 0x10ffff || is_surrogate ? 0 : length;
}

/* C0, DEL and C1, then those that break lines or reorder them. */
static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

/* Moves one character, or the escape of one byte, to `piece`. Returns its length there. */
static size_t take(const char **text, bool keep_controls, char piece[ESCAPE_BYTES + 1])
{
    uint32_t code;
    size_t length = decode(*text, &code);
    if (!length || (!keep_controls && is_control(code))) {
        snprintf(piece, ESCAPE_BYTES + 1, "\\x%02x", (unsigned char)*(*text)++);
        return ESCAPE_BYTES;
    }
    memcpy(piece, *text, length);
    *text += length;
    return length;
}

struct phrase phrase_cut(const char *text, size_t width)
{
    struct phrase phrase;
    size_t room = sizeof phrase.text - ESCAPE_BYTES - sizeof "...";
    size_t used = 0;
    text = text ? text : "?";
    while (*text && used < width && used < room)
        used += take(&text, false, phrase.text + used);
    snprintf(phrase.text + used, sizeof phrase.text - used, "%s", *text ? "..." : "");
    return phrase;
}

struct phrase phrase_safe(const char *text)
{
    return phrase_cut(text, SIZE_MAX);
}

void phrase_write(FILE *out, const char *text)
{
    char piece[ESCAPE_BYTES + 1];
    for (text = text ? text : "?"; *text;)
        fwrite(piece, 1, take(&text, false, piece), out);
}

struct phrase phrase_format(const char *format, ...)
{
    char text[2 * sizeof(struct phrase)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return phrase_safe(text);
}

static char *escaped_copy(struct pool *pool, const char *text, bool keep_controls)
{
    char piece[ESCAPE_BYTES + 1];
    size_t length = 0;
    for (const char *rest = text; *rest;)
        length += take(&rest, keep_controls, piece);
    char *copy = pool_allocate(pool, length + 1, 1);
    for (char *end = copy; *text;)
        end += take(&text, keep_controls, end);
    return copy;
}

char *phrase_whole(struct pool *pool, const char *text)
{
    return escaped_copy(pool, text ? text : "?", false);
}

char *phrase_as_utf8(struct pool *pool, const char *text)
{
    return text ? escaped_copy(pool, text, true) : NULL;
}

struct phrase phrase_size(uint64_t bytes)
{
    if (bytes < 1024)
        return phrase_format("%" PRIu64 " B", bytes);
    if (bytes < 1024 * 1024)
        return phrase_format("%.1f KiB", (double)bytes / 1024);
    uint64_t tenths = (uint64_t)((double)bytes / (1024 * 1024) * 10 + 0.5);
    return phrase_format("%s.%" PRIu64 " MiB", phrase_count(tenths / 10).text, tenths % 10);
}

struct phrase phrase_count(uint64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    struct phrase phrase;
    char *end = phrase.text;
    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            *end++ = ',';
        *end++ = digits[i];
    }
    *end = '\0';
    return phrase;
}

struct phrase phrase_plural(uint64_t count, const char *noun)
{
    const char *ending = noun[strlen(noun) - 1] == 's' ? "es" : "s";
    return phrase_format("%s %s%s", phrase_count(count).text, noun, count == 1 ? "" : ending);
}

struct phrase phrase_percent(double fraction)
{
    if (fraction == 0 || fraction == 1)
        return phrase_format("%.0f%%", fraction * 100);
    if (fraction > 0 && fraction < 0.001)
        return phrase_safe("<0.1%");
    if (fraction > 0.999 && fraction < 1)
        return phrase_safe(">99.9%");
    return phrase_format("%.1f%%", fraction * 100);
}
