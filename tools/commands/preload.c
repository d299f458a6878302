#include "commands/preload.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/message.h"

/* LD_PRELOAD splits at these or expands them, and has no quoting. */
#define SPECIAL_CHARACTERS " :$"

static const char *find_library(struct pool *pool)
{
    char path[PATH_MAX];
    /* The name that we were started by serves where there is no /proc. */
    if (!realpath("/proc/self/exe", path) && !realpath(program_invocation_name, path))
        message_fail("cannot tell where redspy is installed; start it by its full path");
    *basename(path) = '\0';
    const char *expected = pool_format(pool, "%s../lib/libredspy.so.0", path);
    if (!realpath(expected, path))
        message_fail("cannot find %s: %s; run 'make' or 'make install'", expected, strerror(errno));
    return pool_copy(pool, path);
}

/* The link stays, since a daemon may start programs long after we have gone. */
static const char *plain_link_to(struct pool *pool, const char *library)
{
    const char *temporary = getenv("TMPDIR");
    if (!temporary || *temporary != '/' || strpbrk(temporary, SPECIAL_CHARACTERS))
        temporary = "/tmp";
    const char *folder = pool_format(pool, "%s/redspy-%u", temporary, geteuid());
    const char *link = pool_format(pool, "%s/libredspy-%016" PRIx64 ".so", folder,
                                   (uint64_t)XXH3_64bits(library, strlen(library)));
    mkdir(folder, 0755);
    struct stat status;
    if (lstat(folder, &status) || !S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
        (status.st_mode & (S_IWGRP | S_IWOTH)) || (symlink(library, link) && errno != EEXIST))
        message_fail("LD_PRELOAD cannot hold the path %s, and %s is not a folder of yours alone "
                     "for a link to it; set TMPDIR to another",
                     library, folder);
    return link;
}

void preload_library(struct pool *pool)
{
    const char *library = find_library(pool), *others = getenv("LD_PRELOAD");
    if (strpbrk(library, SPECIAL_CHARACTERS))
        library = plain_link_to(pool, library);
    setenv("LD_PRELOAD", others && *others ? pool_format(pool, "%s:%s", library, others) : library,
           1);
}
