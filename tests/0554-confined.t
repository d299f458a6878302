# A host whose seccomp filter kills or traps is never punished for a system call of ours.
use strict;
use warnings;

use Redspy;
use Test::More;

my $program = compile('programs/stress/confined.c');

for my $mode (qw(kill trap strict lenient)) {
    my $native = run($program, $mode);
    next if ($native->{exit} // 0) == 77 && $mode eq 'strict';    # a container has a filter already
    is($native->{exit}, 5, "$mode: runs natively");
    my $run = preloaded($program, $mode);
    is_deeply([ @$run{qw(exit out)} ], [ @$native{qw(exit out)} ], "$mode: and the same with the library");
    my $report = report($run->{folder});
    my $goes_on = $mode eq 'lenient';
    is(scalar @{ $report->{arrays} }, $goes_on ? 3 : 1, "$mode: what could be recorded is");
    is(0 + $report->{processes}[0]{complete}, 0 + $goes_on, "$mode: complete is truthful");
    is(scalar(() = $run->{err} =~ /^redspy: recording stops at a seccomp filter/mg), 0 + !$goes_on,
        "$mode: one warning where it stops");
}

done_testing;
