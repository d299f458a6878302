/* Containers with room to spare or costly nodes, and strings or small objects that are copies. */
#include "findings/patterns/typed.h"

uint64_t typed_capacity(struct pool *pool, struct typed_claim *claim)
{
    const struct typed_site *site = claim->site;
    if (!site->container || !site->remedy || site->spare_bytes < site->bytes / 5 ||
        site->objects >= site->room)
        return 0;
    claim->advice.evidence = pool_format(
        pool, "%s room for %s elements, of which %s is used",
        site->blocks > 1 ? "together they have" : "it has", phrase_count(site->room).text,
        phrase_percent((double)site->objects / (double)site->room).text);
    claim->advice.change = pool_format(pool, "%s once the %s is filled, or reserve just enough",
                                       site->remedy, site->container);
    return site->spare_bytes;
}

uint64_t typed_overhead(struct pool *pool, struct typed_claim *claim)
{
    const struct typed_site *site = claim->site;
    uint64_t size = site->type ? site->type->size : 0;
    if (!site->container || !site->remedy || !site->objects ||
        (site->link_bytes + site->objects / 2) / site->objects < size)
        return 0;
    claim->advice.evidence = pool_format(
        pool, "each node of the %s costs %s beyond its %s", site->container,
        phrase_plural((site->link_bytes + site->objects / 2) / site->objects, "byte").text,
        phrase_plural(size, "byte").text);
    claim->advice.change =
        pool_format(pool, "if it is seldom changed once filled and nothing points into it, use %s",
                    site->remedy);
    return site->link_bytes;
}

uint64_t typed_duplicate(struct pool *pool, struct typed_claim *claim)
{
    const struct copy_figures *copies = &claim->site->copies;
    /* A table of the distinct ones costs something too. */
    if (!copies->count || copies->distinct > copies->count - copies->count / 3)
        return typed_shared_members(pool, claim);
    claim->copies = copies;
    claim->advice.evidence =
        pool_format(pool, "%s among %s", phrase_plural(copies->distinct, "distinct value").text,
                    phrase_count(copies->count).text);
    claim->advice.change = "unless they are changed in place, intern them: keep one copy of each "
                           "value, and refer to that";
    return copies->copy_bytes;
}
