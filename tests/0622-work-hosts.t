# A sampled program cannot tell.
use strict;
use warnings;

use List::Util qw(sum0);
use Probes;
use Redspy;
use Test::More;
use Work;

sub bursts { sum0 map { $_->{bursts} } records($_[0]{folder}, 'work') }

my $program = compile('programs/work/hosts.c', '-lm');
for my $mode (qw(masks profiler stacks coroutine faults generated threads escapes handler_stacks c11 displaced
    filtered descriptors listed processes blocks resets)) {
    my $result = profile({ timeout => 60 }, qw(-q --probe), $PROBES, '--', $program, $mode);
    is_deeply [ @$result{qw(out exit)} ], [ "$mode\n0 wrong\n", 0 ], $mode;
    ok bursts($result), 'while it was sampled' unless $mode =~ /stacks|blocks|resets/;
    ok +(grep { $_->{code} =~ /^work-(few|unsampled)/ } @{ report($result->{folder})->{verdict}{caveats} }), 'with a caveat'
        if $mode =~ /stacks|blocks|resets/;
    like tool('report', $result->{folder})->{out}, qr/sampled only until glibc started a thread/, 'with a notice'
        if $mode eq 'displaced';
}

for (real_programs(300000)) {
    my ($name, $options, @command) = @$_;
    my $result = profile($options, qw(-q --probe), "div,fence,$PROBES", '--', @command);
    ok $result->{out} eq must($options, @command)->{out} && $result->{exit} == 0, "$name, with every probe";
}

my $counted = probed("div,$PROBES", '--', compile('programs/probes/loops.c', '-O2'), 'many', 2e8);
is_deeply [ bursts($counted) > 0, map { @{ $_->{sites} } } records($counted->{folder}, 'work') ], [1],
    "a probe's counting is not taken for the program's work";

my $traced = run(qw(strace -f -o /dev/null), $REDSPY, qw(run -o traced --probe), $PROBES, '--', $program, 'masks');
like "$traced->{out}$traced->{err}", qr/^0 wrong.*not looked for: a debugger/ms, 'under a tracer nothing is sampled';

done_testing;
