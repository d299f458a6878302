/* Reads bytes as a core file, finds its binaries and walks its arenas. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "snapshot/census.h"
#include "snapshot/core.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct subject subject = {0};
    struct examination examination = {0};
    struct loaded_binaries binaries = {0};
    struct census census = {0};
    int file = memfd_create("core", 0);
    if (write(file, data, size) != (ssize_t)size)
        abort();
    if (!core_open(&subject, file) && !binaries_find(&subject, &examination, &binaries))
        census_take(&census, &subject, &binaries, false);
    free(census.blocks.items);
    free(binaries.extents.items);
    model_release(&examination.model);
    pool_release(&subject.pool);
    close(file);
    return 0;
}
