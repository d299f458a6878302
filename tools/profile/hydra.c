#include "profile/hydra.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { START_BYTES = 4096 };

/* What follows `key` near the start of a file of /proc, or NULL. */
static const char *text_after(struct pool *pool, long pid, const char *name, const char *key,
                              size_t key_bytes)
{
    FILE *file = fopen(pool_format(pool, "/proc/%ld/%s", pid, name), "re");
    if (!file)
        return NULL;
    char *text = pool_allocate(pool, START_BYTES + 1, 1);
    const char *found = memmem(text, fread(text, 1, START_BYTES, file), key, key_bytes);
    fclose(file);
    return found ? found + key_bytes : NULL;
}

const char *hydra_job_name(struct pool *pool)
{
    static const char flag[] = "hydra_pmi_proxy\0--control-port", label[] = "\nPPid:";
    for (long pid = getppid(); pid > 0;) {
        const char *address = text_after(pool, pid, "cmdline", flag, sizeof flag);
        if (address)
            return address;
        const char *parent = text_after(pool, pid, "status", label, strlen(label));
        pid = parent ? strtol(parent, NULL, 10) : 0;
    }
    return NULL;
}
