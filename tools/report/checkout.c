#include "report/checkout.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/message.h"
#include "symbols/runtime.h"

struct checkout checkout_open(struct pool *pool)
{
    char folder[PATH_MAX];
    if (!getcwd(folder, sizeof folder))
        message_fail("cannot tell which folder this is: %s", strerror(errno));
    const char *here = pool_format(pool, "%s/", folder[1] ? folder : "");
    for (const char *end = strrchr(here, '/'); end;
         end = memrchr(here, '/', (size_t)(end - here))) {
        const char *root = pool_format(pool, "%.*s/", (int)(end - here), here);
        if (!access(pool_format(pool, "%s.git", root), F_OK))
            return (struct checkout){.pool = pool, .root = root};
    }
    return (struct checkout){.pool = pool, .root = here};
}

/* Through links and "..", since code review knows a file by its real path only. */
static const char *from_root(const struct checkout *checkout, const char *path)
{
    char real[PATH_MAX];
    struct stat status;
    size_t length = strlen(checkout->root);
    if (!realpath(path, real) || strncmp(real, checkout->root, length) != 0 ||
        stat(real, &status) || !S_ISREG(status.st_mode))
        return NULL;
    return pool_copy(checkout->pool, real + length);
}

/* A file that is not there was built elsewhere, or under -ffile-prefix-map: its longest tail that
 * is in the checkout is taken for it. */
static const char *look_up(const struct checkout *checkout, const char *path)
{
    if (*path == '/' && !access(path, F_OK))
        return from_root(checkout, path);
    const char *found = NULL;
    for (const char *tail = path; tail && !found; tail = strchr(tail, '/')) {
        tail += strspn(tail, "/");
        found = from_root(checkout, pool_format(checkout->pool, "%s%s", checkout->root, tail));
    }
    return found;
}

const char *checkout_path(struct checkout *checkout, const struct frame *frame)
{
    const char *path = frame->file;
    if (!path || strlen(path) >= PATH_MAX || runtime_is_library(frame->binary))
        return NULL;
    void **slot = table_slot(checkout->pool, &checkout->paths, path, strlen(path));
    if (!*slot)
        *(const char **)(*slot = POOL_NEW(checkout->pool, const char *)) = look_up(checkout, path);
    return *(const char **)*slot;
}
