/* Reads bytes as a core file, finds its binaries and walks its arenas. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "snapshot/core.h"
#include "snapshot/foreign_heap.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct subject subject = {0};
    struct examination examination = {0};
    struct loaded_binaries binaries = {0};
    struct foreign_heap foreign = {0};
    int file = memfd_create("core", 0);
    if (write(file, data, size) != (ssize_t)size)
        abort();
    if (!core_open(&subject, file) && !binaries_find(&subject, &examination, &binaries))
        foreign_heap_list(&foreign, &subject, &binaries, false);
    free(foreign.blocks.items);
    free(binaries.extents.items);
    model_release(&examination.model);
    pool_release(&subject.pool);
    close(file);
    return 0;
}
