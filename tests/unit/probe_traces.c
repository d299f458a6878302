/*
 * What traces show of the fence F. S stores, L loads, W is weak and O is opaque. B and R are
 * barriers, R a removed one. f is F in another calling context.
 */
#include <ctype.h>
#include <string.h>

#include "probes/decoder.h"
#include "probes/trace.h"
#include "unit/tap.h"

static bool is_removed(uint32_t site, const void *argument)
{
    (void)argument;
    return site == 'R';
}

struct expected {
    uint32_t empty, ordered, needed, weak, doubt, looping;
};

static uint8_t effect_of(char letter)
{
    static const uint8_t effects[] = {['S'] = EFFECT_STORE,
                                      ['L'] = EFFECT_LOAD,
                                      ['W'] = EFFECT_WEAK,
                                      ['O'] = EFFECT_OPAQUE,
                                      ['z'] = 0};
    return effects[(size_t)letter];
}

static void check(const char *text, struct expected expected)
{
    struct trace trace = {0};
    uint8_t effects = 0;
    for (const char *at = text; at <= text + strlen(text); at++) {
        if (effect_of(*at)) {
            effects |= effect_of(*at);
            continue;
        }
        uint32_t site = *at == 'B' ? TRACE_BARRIER : *at ? (uint32_t)toupper(*at) : TRACE_END;
        trace.events[trace.count++] = (struct trace_event){site, (uint32_t)*at, effects};
        effects = 0;
    }
    struct evidence evidence = {0};
    trace_examine(&trace, 'F', is_removed, NULL, &evidence);
    struct expected found = {evidence.empty,
                             evidence.ordered,
                             evidence.needed,
                             evidence.weak,
                             trace_leaves_doubt(&evidence),
                             evidence.looping};
    ok(!memcmp(&found, &expected, sizeof found),
       "%s: %u empty, %u ordered, %u needed, %u weak, %u doubt", text, found.empty, found.ordered,
       found.needed, found.weak, found.doubt);
}

int main(void)
{
    check("SFL", (struct expected){.needed = 1});
    check("SBFL", (struct expected){.empty = 1});
    check("SFBL", (struct expected){.empty = 1});
    check("SFGL", (struct expected){.empty = 1});
    check("SFRL", (struct expected){.needed = 1});
    check("SRFL", (struct expected){.needed = 1});
    check("SFFL", (struct expected){.needed = 2});
    check("BLFSL", (struct expected){.ordered = 1});
    check("BLSFSB", (struct expected){.ordered = 1});
    check("BWFSB", (struct expected){.weak = 1});
    check("BSFS", (struct expected){0});
    check("FSB", (struct expected){0});
    check("FLFLFL", (struct expected){.doubt = true});
    check("FLFLFLFL", (struct expected){.looping = 1});
    check("FLFLfLFL", (struct expected){.doubt = true});
    check("FLFLFLFO", (struct expected){.doubt = true});
    check("SFLFLFLFL", (struct expected){.needed = 4});
    check("FLBLFL", (struct expected){.ordered = 1});
    check("FLBfB", (struct expected){.empty = 1, .doubt = true});
    check("BFBSFO", (struct expected){.empty = 1, .doubt = true});
    check("BLFO", (struct expected){0});
    return done_testing();
}
