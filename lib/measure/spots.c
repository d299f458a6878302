#include "measure/spots.h"

#include <string.h>

#include "measure/plain_copy.h"
#include "measure/stale.h"

size_t spots_read(struct pages *pages, const struct block *block, char copies[SPOTS][SPOT_BYTES])
{
    size_t count = 0;
    memset(copies, 0, SPOTS * SPOT_BYTES);
    for (size_t spot = 0; spot < SPOTS; spot++) {
        uintptr_t address = spots_address(block, spot), end = address + SPOT_BYTES;
        count += page_is_present(pages_run(pages, address, &end)) &&
                 plain_copy_or_read(pages, block->kind == BLOCK_HEAP, copies[spot], SPOT_BYTES,
                                    &(struct iovec){(void *)address, SPOT_BYTES}, 1) == SPOT_BYTES;
    }
    return count;
}

uint16_t spots_fingerprint(struct pages *pages, const struct block *block)
{
    char copies[SPOTS][SPOT_BYTES];
    if (block->bytes < SPOTS_LEAST_BLOCK_BYTES)
        return 0;
    spots_read(pages, block, copies);
    return stale_fingerprint(copies, sizeof copies);
}
