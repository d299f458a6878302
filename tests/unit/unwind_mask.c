/*
 * Asking libunwind for a rule must unblock no signal: a tick would overwrite its handler's frame.
 */
#include "base/loaded.h"
#include "base/system.h"
#include "context/unwind_rules.h"
#include "unit/tap.h"

int main(void)
{
    struct loaded program = {0};
    ok(!unwind_rules_start() && loaded_find((uintptr_t)main, &program), "libunwind loads");
    signal_mask host = system_block_signals(), before = system_block_signals();
    struct unwind_rule rule = unwind_rule_at((uintptr_t)main + 1, program.eh_frame_header);
    signal_mask after = system_block_signals();
    system_restore_signals(host);
    ok(rule.kind == RULE_CALL, "it finds a rule");
    ok(after == before, "and leaves the mask alone");
    return done_testing();
}
