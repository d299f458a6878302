# The host's signal handlers, masks and unwinding see what they would without probes.
use strict;
use warnings;

use Probes;
use Redspy;
use Test::More;

my %NATIVE = (
    zero => qr/(signal 8 code 1, address 1, rip 1, trapped 42\n.*){3}43\n\z/s,
    fault => qr/signal 11, address 1, rip 1, rcx 9, caller 1\n30\n\z/,
    'own-trap' => qr/code 128.*code -6.*pending 1\nsignal 5 code -6/s,
    masks => qr/^1 0 /m,
    storm => qr/strange 0/,
);

for my $flags ([qw(-fPIE -pie)], [qw(-fno-pie -no-pie)]) {
    my $program = compile('programs/probes/signals.c', @$flags);
    my %result;
    for my $case (sort keys %NATIVE) {
        my $native = must($program, $case)->{out};
        like $native, $NATIVE{$case}, "$flags->[1] $case: the program sees what it is meant to";
        $result{$case} = probed({ timeout => 60 }, 'div,fence', $program, $case);
        is_deeply [ @{ $result{$case} }{qw(exit out)} ], [ 0, $native ], 'and the same under probes';
    }
    my %sites = map { $_ => by_function($result{$_}{report}{divisions}) } keys %result;
    ok !$sites{masks}{trapped}[0]{exact}, 'those cases did go through a breakpoint';
    is_deeply [ @{ $sites{zero}{by_register}[0] }{qw(executions power_of_two)} ], [ 3, 0 ],
        'zero is counted, and is no power of two';
    is $sites{fault}{by_memory}[0]{executions}, 1, 'a division that is retried counts once';
    is $result{storm}{err},
        "$sites{storm}{by_register}[0]{executions} divisions, $result{storm}{report}{fences}[0]{executions} fences\n",
        'counts stay exact under a storm of signals';
    my $stormed = $sites{storm}{by_register}[0];
    is_deeply [ $stormed->{power_of_two}, $stormed->{divisors}[0]{count} ], [ ($stormed->{executions}) x 2 ], 'all three of them';

    is profile(qw(-q --probe div), $program, 'unhandled-zero')->{signal}, 8, 'a division by zero kills';
    my $trapped = profile(qw(-q --probe div), $program, 'unhandled-trap');
    is_deeply [ @$trapped{qw(signal out)} ], [ 5, "42\n" ], "so does the host's own int3";
}

# However SIGTRAP is blocked or reset, probes go on trapping safely or stop trapping.
my $blocked = compile('programs/probes/blocked.c');
my $inlined = compile({ output => 'inlined' }, 'programs/probes/blocked.c', '-DINLINE_SYSTEM_CALL');
my %STOPS = (held => 0, 'old-masks' => 0, ignored => 0, returned => 0, child => 0, timer => 1, context => 1,
    pending => 1, 'raw-mask' => 1, 'raw-action' => 1, inlined => 1);
for my $case (sort keys %STOPS) {
    my @command = ($case eq 'inlined' ? $inlined : $blocked, $case);
    my ($native, $result) = (must(@command)->{out}, probed('div,fence', @command));
    ok $native =~ /^42 42 42/m && $result->{out} eq $native && defined $result->{exit} && !$result->{exit},
        "$case: the program runs as it does natively";
    is_deeply site_counts($result->{report}), $STOPS{$case} ? [ 3, 1, 0, 2 ] : [ 3, 2, 1, 0 ],
        $STOPS{$case} ? 'without the two probes that trap' : 'with all probes';
    is scalar(grep {/rely on traps/} @{ $result->{report}{processes}[0]{notices} }), $STOPS{$case},
        'and is told which';
}

my $allocator = probed('div', compile('programs/probes/allocator.c'));
is_deeply [ @$allocator{qw(exit out)}, site_counts($allocator->{report}) ], [ 0, "read 4\n", [ 1, 0, 0, 1 ] ],
    "an allocator gets no breakpoint: glibc's own threads call it with all signals blocked";

my $cancelling = compile('programs/probes/cancelling.c');
is_deeply [ @{ probed('div', $cancelling) }{qw(exit out)} ], [ 0, "single-threaded 1\ncancelled 1\n" ],
    'no thread is started for a program that has none, or that forbids them';

my $program = compile('programs/probes/unwinding.cpp', '-fnon-call-exceptions');
my $expected = "thrower\ncaught 1\ndivider\ncaught 0\n" . "cancelled\n" x 40;
is must($program)->{out}, $expected, 'natively, destructors run';
is probed('div', $program)->{out}, $expected, 'as they do when unwinding starts in a trampoline';

done_testing;
