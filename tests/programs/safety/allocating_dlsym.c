/* A dlsym that allocates, as glibc's did before 2.34. The program gets its first blocks. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

char *early_blocks[4];

void *dlsym(void *library, const char *name)
{
    for (int i = 0; i < 4 && !early_blocks[i]; i += 2) {
        early_blocks[i] = strdup("early");
        early_blocks[i + 1] = calloc(1, 100000);
    }
    free(calloc(1, 32));
    void *(*real)(void *, const char *) = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
    return real(library, name);
}
