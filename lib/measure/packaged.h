/* Which binaries came with the system. The library and the command must agree on that. */
#ifndef REDSPY_MEASURE_PACKAGED_H
#define REDSPY_MEASURE_PACKAGED_H

#include <stdbool.h>
#include <string.h>

static inline bool packaged_has_path(const char *path)
{
    static const char *const starts[] = {"/usr/bin/", "/usr/sbin/", "/usr/lib", "/bin/",
                                         "/sbin/",    "/lib/",      "/lib64/"};
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
        if (!strncmp(path, starts[i], strlen(starts[i])))
            return true;
    return false;
}

#endif
