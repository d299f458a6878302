#include "work/judges.h"
#include "values/mixer.h"

#include <string.h>

uint64_t judges_hash(const struct access *access)
{
    uint64_t hash = 0;
    for (size_t at = 0; at < access->bytes; at += sizeof hash) {
        uint64_t word;
        memcpy(&word, access->value + at, sizeof word);
        if (access->bytes - at < sizeof word)
            word &= ~(UINT64_MAX << 8 * (access->bytes - at));
        hash = mixer_chain(hash, 0) + word;
    }
    return hash;
}

void judges_consider(struct question *question, uint64_t *seen, struct work_site *site,
                     const struct step *step, const struct access *access, uint64_t count)
{
    static uint64_t draws;
    uint64_t random = mixer_chain(mixer_chain(++draws, 0), 0);
    *seen += count;
    if ((random >> 32) * *seen >> 32 >= count)
        return;
    size_t at = (uint32_t)random % access->bytes;
    const struct copy *copy = step->copy;
    *question = (struct question){site, access->address + at, copy->address,
                                  copy->address + copy->length, access->value[at]};
}
