#include "profile/input.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/pool.h"

/* zlib passes on what is not gzipped as it is. */
static ssize_t read_some(void *file, char *buffer, size_t capacity)
{
    size_t length = gzfread(buffer, 1, capacity, file);
    int error;
    gzerror(file, &error);
    if (length || error == Z_OK)
        return (ssize_t)length;
    if (error != Z_ERRNO)
        errno = INPUT_BAD_GZIP;
    return -1;
}

static int close_file(void *file)
{
    return gzclose(file) == Z_OK ? 0 : EOF;
}

FILE *input_open(const char *file_name)
{
    gzFile file = strcmp(file_name, INPUT_STANDARD) != 0
                      ? gzopen(file_name, "rbe")
                      : gzdopen(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "rb");
    return file ? fopencookie(file, "r",
                              (cookie_io_functions_t){.read = read_some, .close = close_file})
                : NULL;
}

const char *input_compression(const char *start, size_t length)
{
    static const struct {
        const char *magic, *name;
    } formats[] = {{"\x1f\x8b", "gzip"},
                   {"\xfd"
                    "7zXZ",
                    "xz"},
                   {"\x28\xb5\x2f\xfd", "zstd"},
                   {"BZh", "bzip2"},
                   {"\x04\x22\x4d\x18", "lz4"},
                   {"PK\x03\x04", "zip"}};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (length >= strlen(formats[i].magic) &&
            !memcmp(start, formats[i].magic, strlen(formats[i].magic)))
            return formats[i].name;
    return NULL;
}
