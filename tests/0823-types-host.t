# The host goes on whatever becomes of the command that examines it, and sites still give types.
use strict;
use warnings;

use File::Copy qw(cp);
use Redspy;
use Test::More;

my $program = compile('programs/types/records.c', '-O2');
mkdir $_ for qw(lib bin);
cp($LIBRARY, 'lib/libredspy.so') or die $!;

# Runs the program with a script in the place of the command.
sub with_command {
    my ($script, $host) = @_;
    unlink 'started', 'bin/redspy';
    chmod 0755, spew('bin/redspy', "#!/bin/sh\n[ \$1 = --examine ] || exit 0\n: >$SCRATCH/started\n$script\n") if $script;
    my $run = preloaded({ env => { LD_PRELOAD => "$SCRATCH/lib/libredspy.so" } }, $host // $program, 'readings');
    ok(($run->{exit} // -1) == 0 && $run->{out} =~ /^\d+\n$/, 'the host ends as it would have');
    return report($run->{folder});
}
sub caveat { my ($report, $code) = @_; join ';', map { $_->{text} } grep { $_->{code} eq $code } @{ $report->{verdict}{caveats} } }

my $killed = with_command(q(printf '{"type":"ty'; kill -KILL $$));
like(caveat($killed, 'types'), qr/was killed/, 'a command that is killed leaves a caveat, and no part of a record');
ok($killed->{processes}[0]{complete}, 'the profile is whole');
is_deeply([ $killed->{sites}[0]{name}, $killed->{sites}[0]{element}{type} ], [ 'store->readings', 'struct reading' ],
    'the site gives the name and the type, through a wrapper');
is($killed->{types}[0]{objects}, 400_000, 'and the table by type');
like(caveat(with_command(q(kill -STOP $$)), 'types'), qr/timed out/, 'one that overstays is ended');
like(caveat(with_command('exec /usr/bin/yes'), 'types'), qr/too large/, 'and one that never stops writing');
like(caveat(with_command(undef), 'types'), qr/No such file/, 'one that is missing is named');

my $plain = with_command('exit 0', compile({ output => 'plain' }, 'programs/types/records.c', qw(-O2 -g0)));
ok(!-e 'started', 'without debug information it is never started');
like(caveat($plain, 'symbols'), qr/-g.*declared types/, 'one line says what -g would add');
is_deeply([ $plain->{findings}[0]{pattern}, 0 + $plain->{findings}[0]{element}{declared}, $plain->{types} ], [ 'fields', 0, [] ],
    'and guessing still works');

my $bystander = compile('programs/types/bystander.c', '-O2', @LINK);
my $run = profile('--', $bystander);
is($run->{out}, must({ env => { REDSPY_SCAN => 0, REDSPY_QUIET => 1 } }, $bystander)->{out}, 'the host sees the same');
is($run->{out}, "0 signals, no child, descriptor 3\n", 'which is no signal, child or descriptor');
my $report = report($run->{folder});
is(scalar @{ $report->{processes} }, 1, 'the helper is no process of the run');
is($report->{sites}[0]{name}, 'values', 'while it was examined');
ok(scalar records($run->{folder}, 'examination'), 'by the command');

my $dips = compile('programs/types/dips.c', '-O1');
for my $cells (1_000_000, 2_400_000) {
    my $folder = profile({ env => { REDSPY_BUDGET => 0 } }, '--', $dips, $cells)->{folder};
    cmp_ok(scalar(() = records($folder, 'examination')), '<=', 2, "$cells cells: dips on the way up are not examined");
    cmp_ok(abs(report($folder)->{findings}[0]{savable_bytes} / (16 * $cells) - 1), '<', 0.04, 'and the saving is that at the top');
}

done_testing;
