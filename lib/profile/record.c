#include "profile/record.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/heap.h"

static const char hex_digits[] = "0123456789abcdef";

static void append(struct record *record, const char *bytes, size_t length)
{
    if (record->failed || !length)
        return;
    if (length > record->capacity - record->length) {
        size_t capacity = (record->length + length) * 3 / 2 + 1024;
        char *text = heap_resize(HEAP_SAMPLING, record->text, capacity);
        if (!text) {
            record->failed = true;
            return;
        }
        record->text = text;
        record->capacity = capacity;
    }
    memcpy(record->text + record->length, bytes, length);
    record->length += length;
}

static void append_text(struct record *record, const char *text)
{
    append(record, text, strlen(text));
}

static void append_hex_byte(struct record *record, unsigned char byte)
{
    append(record, (char[]){hex_digits[byte >> 4], hex_digits[byte & 15]}, 2);
}

/* Starts a value, which for a string, object or array goes on after `text`. */
static void put(struct record *record, const char *key, const char *text)
{
    if (record->after_value)
        append_text(record, ",");
    if (key) {
        append_text(record, "\"");
        append_text(record, key);
        append_text(record, "\":");
    }
    append_text(record, text);
    record->after_value = true;
}

void record_open_object(struct record *record, const char *key)
{
    put(record, key, "{");
    record->after_value = false;
}

void record_open_array(struct record *record, const char *key)
{
    put(record, key, "[");
    record->after_value = false;
}

void record_close_object(struct record *record)
{
    append_text(record, "}");
    record->after_value = true;
}

void record_close_array(struct record *record)
{
    append_text(record, "]");
    record->after_value = true;
}

void record_begin(struct record *record, const char *type)
{
    *record = (struct record){0};
    record_open_object(record, NULL);
    record_text(record, "type", type);
}

void record_end_line(struct record *record)
{
    append_text(record, "}\n");
    record->after_value = false;
}

void record_begin_next(struct record *record, const char *type)
{
    record_end_line(record);
    record_open_object(record, NULL);
    record_text(record, "type", type);
}

void record_discard(struct record *record)
{
    heap_free(HEAP_SAMPLING, record->text);
    *record = (struct record){0};
}

struct record record_copy(const struct record *record)
{
    struct record copy = {.after_value = record->after_value, .failed = record->failed};
    append(&copy, record->text, record->length);
    return copy;
}

void record_members(struct record *record, const char *text)
{
    append_text(record, text + (*text == ',' && !record->after_value));
    record->after_value = true;
}

void record_null(struct record *record, const char *key)
{
    put(record, key, "null");
}

void record_bool(struct record *record, const char *key, bool value)
{
    put(record, key, value ? "true" : "false");
}

void record_integer(struct record *record, const char *key, int64_t value)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, value);
    put(record, key, text);
}

void record_count(struct record *record, const char *key, uint64_t value)
{
    record_integer(record, key, value > INT64_MAX ? INT64_MAX : (int64_t)value);
}

void record_id(struct record *record, const char *key, uint64_t value)
{
    if (value)
        record_count(record, key, value);
    else
        record_null(record, key);
}

void record_real(struct record *record, const char *key, double value)
{
    char text[32];
    snprintf(text, sizeof text, "%.17g", value);
    put(record, key, isfinite(value) ? text : "null");
}

void record_milliseconds(struct record *record, const char *key, uint64_t nanoseconds)
{
    char text[32];
    snprintf(text, sizeof text, "%" PRIu64 ".%06" PRIu64, nanoseconds / 1000000,
             nanoseconds % 1000000);
    put(record, key, text);
}

void record_bits(struct record *record, const char *key, uint64_t value)
{
    char text[24];
    snprintf(text, sizeof text, "\"%" PRIx64 "\"", value);
    put(record, key, text);
}

void record_hex(struct record *record, const char *key, const void *bytes, size_t length)
{
    put(record, key, "\"");
    for (size_t i = 0; i < length; i++)
        append_hex_byte(record, ((const unsigned char *)bytes)[i]);
    append_text(record, "\"");
}

/*
 * The length of the UTF-8 character here, or 0. mbrlen would need a locale, and loading one locks.
 */
static size_t character_length(const unsigned char *text)
{
    if (*text < 0x80)
        return 1;
    size_t length = *text >= 0xf0 ? 4 : *text >= 0xe0 ? 3 : 2;
    uint32_t code = *text & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    static const uint32_t smallest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    bool is_surrogate = code >= 0xd800 && code < 0xe000;
    bool is_lead = *text >= 0xc0 && *text < 0xf8;
    return is_lead && code >= smallest[length] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

bool record_is_valid_text(const char *text)
{
    for (size_t length; *text; text += length)
        if (!(length = character_length((const unsigned char *)text)))
            return false;
    return true;
}

void record_text(struct record *record, const char *key, const char *text)
{
    if (!text) {
        record_null(record, key);
        return;
    }
    put(record, key, "\"");
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        size_t length = character_length(at);
        if (length && *at >= ' ' && *at != '"' && *at != '\\') {
            append(record, (const char *)at, length);
            at += length;
        } else {
            append_text(record, length ? "\\u00" : "\\\\x");
            append_hex_byte(record, *at++);
        }
    }
    append_text(record, "\"");
}
