/* What traces show of the fence F: S stores, L loads, W is weak, B and R are barriers, R removed.
 */
#include <string.h>

#include "probes/decoder.h"
#include "probes/trace.h"
#include "unit/tap.h"

static bool is_removed(uint32_t site, const void *argument)
{
    (void)argument;
    return site == 'R';
}

static void check(const char *text, struct evidence expected)
{
    struct trace trace = {0};
    uint8_t effects = 0;
    for (const char *at = text; at <= text + strlen(text); at++) {
        if (*at == 'S' || *at == 'L' || *at == 'W') {
            effects |= *at == 'S' ? EFFECT_STORE : *at == 'L' ? EFFECT_LOAD : EFFECT_WEAK;
            continue;
        }
        uint32_t site = *at == 'B' ? TRACE_BARRIER : *at ? (uint32_t)*at : TRACE_END;
        trace.events[trace.count++] = (struct trace_event){site, effects};
        effects = 0;
    }
    struct evidence found = {0};
    trace_examine(&trace, 'F', is_removed, NULL, &found);
    ok(!memcmp(&found, &expected, sizeof found), "%s: %u empty, %u ordered, %u needed, %u weak",
       text, found.empty, found.ordered, found.needed, found.weak);
}

int main(void)
{
    check("SFL", (struct evidence){.needed = 1});
    check("SBFL", (struct evidence){.empty = 1});
    check("SFBL", (struct evidence){.empty = 1});
    check("SFGL", (struct evidence){.empty = 1});
    check("SFRL", (struct evidence){.needed = 1});
    check("SRFL", (struct evidence){.needed = 1});
    check("SFFL", (struct evidence){.needed = 2});
    check("BLFSL", (struct evidence){.ordered = 1});
    check("BLSFSB", (struct evidence){.ordered = 1});
    check("BWFSB", (struct evidence){.weak = 1});
    check("BSFS", (struct evidence){0});
    check("FSB", (struct evidence){0});
    check("FLFLFL", (struct evidence){0});
    return done_testing();
}
