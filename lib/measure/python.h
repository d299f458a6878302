/*
 * Where each version of CPython keeps what redspy reads. tests/programs/python/layout.c holds this
 * table to the interpreter's headers.
 */
#ifndef REDSPY_MEASURE_PYTHON_H
#define REDSPY_MEASURE_PYTHON_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "measure/block.h"
#include "measure/source.h"

enum { PYTHON_FIRST_MINOR = 10, PYTHON_LAST_MINOR = 14, PYTHON_FIRST_TO_PUBLISH = 13 };

/*
 * Offsets in 3.10 to 3.14, which are 0 too where a version has no such member. Then where 3.13 and
 * 3.14 publish each, in _PyRuntime.
 */
#define PYTHON_MEMBERS(ROW)                                                                        \
    ROW(THREAD_CFRAME, 48, 56, 56, 0, 0, 0, 0)                                                     \
    ROW(THREAD_FRAME, 24, 0, 0, 72, 72, 184, 208)                                                  \
    ROW(THREAD_STATUS, 0, 0, 24, 32, 32, 216, 240)                                                 \
    ROW(CFRAME_FRAME, 0, 8, 0, 0, 0, 0, 0)                                                         \
    ROW(CFRAME_PREVIOUS, 8, 16, 8, 0, 0, 0, 0)                                                     \
    ROW(FRAME_PREVIOUS, 24, 48, 8, 8, 8, 232, 256)                                                 \
    ROW(FRAME_CODE, 32, 32, 0, 0, 0, 240, 264)                                                     \
    ROW(FRAME_INSTRUCTION, 96, 56, 56, 56, 56, 248, 272)                                           \
    ROW(FRAME_ENTRY, 0, 68, 70, 70, 74, 264, 288) /* is_entry; from 3.12 on, owner */              \
    ROW(FRAME_GLOBALS, 48, 8, 24, 24, 24, 0, 0)                                                    \
    ROW(FRAME_LOCALS, 352, 72, 72, 72, 80, 256, 280)                                               \
    ROW(CODE_FILE, 104, 112, 112, 112, 112, 280, 320)                                              \
    ROW(CODE_NAME, 112, 120, 120, 120, 120, 288, 328)                                              \
    ROW(CODE_LINES, 120, 136, 136, 136, 136, 304, 344)                                             \
    ROW(CODE_FIRST_LINE, 40, 72, 68, 68, 68, 312, 352)                                             \
    ROW(CODE_LOCALS, 72, 96, 96, 96, 96, 328, 368)                                                 \
    ROW(CODE_END, 176, 184, 192, 200, 208, 344, 384) /* from 3.11 on, instructions follow */       \
    ROW(STR_ASCII_DATA, 48, 48, 40, 40, 40, 560, 640)                                              \
    ROW(STR_COMPACT_DATA, 72, 72, 56, 56, 56, 0, 0)                                                \
    ROW(TYPE_SHARED_KEYS, 872, 872, 880, 880, 880, 0, 0)                                           \
    ROW(VALUES_ITEMS, 0, 0, 0, 8, 8, 0, 0)

#define PYTHON_MEMBER_NAME(name, ...) PYTHON_##name,
enum python_member { PYTHON_MEMBERS(PYTHON_MEMBER_NAME) PYTHON_MEMBER_COUNT };

/* The same in every version. */
enum {
    PYTHON_ARENA_BYTES = 1 << 20,
    PYTHON_OBJECT_TYPE = 8,
    PYTHON_OBJECT_SIZE = 16,
    PYTHON_BYTES_DATA = 32,
    PYTHON_STR_STATE = 32,
    PYTHON_TYPE_BASIC_SIZE = 32,
    PYTHON_OWNED_BY_INTERPRETER = 3, /* or above: an entry frame, which lies on the C stack */
    PYTHON_REFERENCE_TAGS = 3,       /* low bits of what a frame holds, in 3.14 */
};

/* What the library has found out, and the command reads among its tables. */
struct python {
    uint16_t minor; /* 0 without an interpreter that is known */
    uint16_t at[PYTHON_MEMBER_COUNT];
    uint8_t is_program; /* and not embedded in one */
    uintptr_t thread;   /* the state of the one that allocated last */
    uintptr_t globals;  /* of the outermost of the user's frames then */
};

struct python_str {
    uint64_t length;
    unsigned width;  /* of a character; 0 unless the characters follow the header */
    unsigned offset; /* of those */
};

/* `header` is the start of a str, up to and with its state. */
static inline struct python_str python_str_of(const struct python *python, const char *header)
{
    enum { COMPACT = 0x20, ASCII = 0x40 };
    unsigned state = (unsigned char)header[PYTHON_STR_STATE], width = state >> 2 & 7;
    struct python_str str = {
        0, state & COMPACT && !(width & (width - 1)) ? width : 0,
        python->at[state & ASCII ? PYTHON_STR_ASCII_DATA : PYTHON_STR_COMPACT_DATA]};
    memcpy(&str.length, header + PYTHON_OBJECT_SIZE, sizeof str.length);
    return str;
}

/* Writes as many whole characters as fit, in UTF-8, and a NUL. */
static inline void python_encode(char *text, size_t capacity, const char *characters,
                                 struct python_str str)
{
    const char *end = text + capacity - 4;
    for (uint64_t i = 0; i < str.length && text < end; i++) {
        uint32_t code = 0;
        memcpy(&code, characters + i * str.width, str.width);
        if (code >> 7 == 0xdc80 >> 7) { /* a byte of a file name that is not UTF-8 */
            *text++ = (char)code;
            continue;
        }
        int rest = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        *text++ = (char)(rest ? 0xff80U >> rest | code >> 6 * rest : code);
        while (rest--)
            *text++ = (char)(0x80 | (code >> 6 * rest & 0x3f));
    }
    *text = '\0';
}

/* Whether a file is of the standard library or an installed package, and so not the user's. */
static inline bool python_is_installed(const char *file)
{
    return strstr(file, "/site-packages/") || strstr(file, "/dist-packages/") ||
           strstr(file, "/lib/python3.") || strstr(file, "/lib64/python3.") ||
           strstr(file, "<frozen ") || strstr(file, "<__array_function__");
}

/* What the library has found in that process; zeros if it knows no interpreter there. */
static inline struct python python_of(struct source *source)
{
    struct python python;
    return source->tables.python &&
                   source->read_table(source, &python, source->tables.python, sizeof python) &&
                   python.minor
               ? python
               : (struct python){0};
}

static inline bool python_is_in(struct source *source)
{
    return python_of(source).minor;
}

static inline bool python_is_arena(const struct block *block)
{
    return block->kind == BLOCK_MAPPING && block->bytes == PYTHON_ARENA_BYTES;
}

/* The function of the frame that stands for all that an import statement leads to. */
#define PYTHON_IMPORT "<import>"

#endif
