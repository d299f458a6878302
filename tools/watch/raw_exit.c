#include "watch/raw_exit.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { REACH = 48 }; /* from the number to the call */

/* The last byte before the number in `mov $number, %register`, in its two forms. */
static bool loads_register(unsigned char byte)
{
    return byte >= 0xb8 && byte <= 0xc7;
}

static bool has_call(const unsigned char *code, size_t bytes)
{
    static const unsigned char number[] = {SYS_exit_group, 0, 0, 0}, call[] = {0x0f, 0x05};
    const unsigned char *end = code + bytes;
    for (const unsigned char *at = code + 1;
         end - at > REACH && (at = memchr(at, *number, (size_t)(end - REACH - at))); at++)
        if (!memcmp(at, number, sizeof number) && loads_register(at[-1]) &&
            memmem(at, REACH, call, sizeof call))
            return true;
    return false;
}

bool raw_exit_is_in(const char *file_name)
{
    struct stat status = {0};
    int file = open(file_name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return false;
    void *image = fstat(file, &status)
                      ? MAP_FAILED
                      : mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (image == MAP_FAILED)
        return false;
    bool found = has_call(image, (size_t)status.st_size);
    munmap(image, (size_t)status.st_size);
    return found;
}
