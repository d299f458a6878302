/*
 * Builds one line of the profile. In a session. Running out of memory is remembered until
 * record_commit, so the calls between need no checks.
 *
 * `key` names a member of an object, and is NULL for an item of an array.
 */
#ifndef REDSPY_PROFILE_RECORD_H
#define REDSPY_PROFILE_RECORD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct record {
    char *text;
    size_t length, capacity;
    bool after_value, failed;
};

void record_begin(struct record *record, const char *type);

/* Ends this line and begins another, so that one write carries both. */
void record_begin_next(struct record *record, const char *type);

/* Appends the record to the profile (profile.c), and frees it. True once it is in the file. */
bool record_commit(struct record *record);

/* The two halves of record_commit that are not about the file. */
void record_end_line(struct record *record);
void record_discard(struct record *record);

struct record record_copy(const struct record *record);

/* Adds members that are JSON text already, each after its comma. */
void record_members(struct record *record, const char *text);

void record_null(struct record *record, const char *key);
void record_bool(struct record *record, const char *key, bool value);
void record_count(struct record *record, const char *key, uint64_t value); /* below 2^63 */
void record_integer(struct record *record, const char *key, int64_t value);
void record_id(struct record *record, const char *key, uint64_t value); /* null for 0 */
void record_real(struct record *record, const char *key, double value); /* null unless finite */
void record_milliseconds(struct record *record, const char *key, uint64_t nanoseconds);
void record_bits(struct record *record, const char *key, uint64_t value); /* a hex string */
void record_hex(struct record *record, const char *key, const void *bytes, size_t length);

/* NULL is null. A byte that is not valid UTF-8 becomes the four characters \xNN. */
void record_text(struct record *record, const char *key, const char *text);
bool record_is_valid_text(const char *text);

void record_open_object(struct record *record, const char *key);
void record_close_object(struct record *record);
void record_open_array(struct record *record, const char *key);
void record_close_array(struct record *record);

#endif
