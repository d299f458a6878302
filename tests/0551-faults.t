# Each of the library's own allocations, opens and writes fails in turn, and the host runs on.
use strict;
use warnings;

use Redspy;
use Test::More;

my $program = compile('programs/stress/tour.c', @LINK);

for my $mode ([ '', 'one failure' ], [ '+', 'failures from then on' ]) {
    my ($suffix, $title) = @$mode;
    my (@harmed, @untruthful, $call);
    for ($call = 1; ; $call++) {
        my $folder = "$SCRATCH/out$suffix/$call";
        # A descendant of a run starts no command at its end, which keeps the test quick.
        my $run = run({ timeout => 30, env => { LD_PRELOAD => "$ROOT/build/faulty/libredspy.so.0",
            FAIL_AT => "$call$suffix", REDSPY_RUN => "0123456789abcdef:0:$folder" } }, $program);
        my ($accepted) = $run->{out} =~ /^small 7 3\naccepted (\d)\n\z/;
        push @harmed, "$call: signal $run->{signal}" unless defined $accepted && ($run->{exit} // 1) == 0;
        last unless $run->{err} =~ /!/;

        # A profile that says it is whole has every accepted call, each with its context.
        my $whole = grep { $_->{complete} } records($folder, 'end');
        my $recorded = grep { $_->{context} } records($folder, 'array');
        push @untruthful, $call if $whole && ($recorded != ($accepted // 0) || !records($folder, 'registers'));
    }
    cmp_ok($call, '>', 50, "$title: injected at each of $call places");
    is_deeply(\@harmed, [], "$title: the host's output and status are its own");
    is_deeply(\@untruthful, [], "$title: no profile claims to be complete with a record missing");
    my @profiles = glob "'$SCRATCH/out$suffix'/*/*.jsonl";
    is(scalar @{ report(@profiles)->{processes} }, scalar @profiles, "$title: every profile opens");
}

done_testing;
