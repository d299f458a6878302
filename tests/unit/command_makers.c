/* Which line made the blocks of an arena, from the order in which lines opened arenas. */
#include <string.h>

#include "examine/python/makers.h"
#include "unit/tap.h"

enum { TEXT = 7, OTHER = 12, UNLISTED = 2, MOST_ARENAS = 64 };

/* A letter for each arena: its site from 'a' on, in upper case if it was opened for TEXT. */
static bool texts_go_to(const char *opened, const char *expected)
{
    struct pool pool = {0};
    struct arena arenas[MOST_ARENAS];
    size_t count = strlen(opened);
    for (size_t i = 0; i < count; i++) /* addresses fall as time goes on */
        arenas[count - 1 - i] = (struct arena){.site = (uint16_t)((opened[i] | ' ') - 'a'),
                                               .first_kind = opened[i] < 'a' ? TEXT : OTHER,
                                               .serial = i};
    makers_find(&pool, (arena_list){arenas, count, count}, UNLISTED);
    pool_release(&pool);
    bool agrees = true;
    for (size_t i = 0; i < count; i++)
        agrees &= arenas[count - 1 - i].makers[TEXT] == expected[i] - 'a';
    return agrees;
}

int main(void)
{
    ok(texts_go_to("aaBaaaBaaBaa", "bbbbbbbbbbbb"), "in a loop, to the line that opens for them");
    ok(texts_go_to("aaaaaaBBBBBB", "aaaaaabbbbbb"), "not from a line that ran before");
    ok(texts_go_to("aaaaBBBBaaaaBBBB", "aaaabbbbaaaabbbb"), "nor from one that takes long turns");
    ok(texts_go_to("ABAaBABBA", "abaababba"), "two that both make them keep their own");
    ok(texts_go_to("BaBaBABaBaB", "bbbbbbbbbbb"), "but one sample among many may be chance");
    ok(texts_go_to("aaCaaCaaC", "aacaacaac"), "none go to a site that is not listed");
    return done_testing();
}
