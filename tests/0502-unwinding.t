# Host safety: the faults of libunwind's own stack walker, and stacks that cannot be walked.
# 0501 has a library that is loaded where another was, and 0503 errno and small stacks.
use strict;
use warnings;
use Test::More;
use Redspy;
use Safety;

my $loading = build('loading.c');
my $plugin = build({ output => 'exceptions.so' }, 'exceptions.cpp', qw(-shared -fPIC));
unharmed({ out => qr/^caught$/m }, $loading, 'call_plugin', $plugin, 'throw_through_call_once');
unharmed({ out => qr/^destroyed$/m }, $loading, 'call_plugin', $plugin, 'exit_thread');

my $unwinding = build('unwinding.c');
spew('input', 'x' x 1000);
unharmed($unwinding, $_) for qw(reused_descriptors own_libunwind);

my $run = unharmed($unwinding, 'fork_in_iteration');
like stack_of($run, 'child'), qr/fork_in_iteration main <program root>$/, 'the child unwinds';

for my $case (qw(without_tables false_tables generated_code coroutines frame_in_dead_stack)) {
    like stack_of(unharmed($unwinding, $case), 'partial'),
        qr/^filled witness allocate_here (\S+ )?<partial call paths>$/, 'the stack ends there';
}
like stack_of(unharmed($unwinding, 'deep_recursion'), 'deep'),
    qr/^filled witness (descend )+<partial call paths>$/, 'a very deep stack is cut';

done_testing;
