# What the command sees from outside: ends that the library cannot, and arrays between two steps.
use strict;
use warnings;

use Redspy;
use Test::More;

plan skip_all => 'the programs wait by /proc/PID/io' unless -r "/proc/$$/io";

my $BYTES = 16 << 20;
my $program = compile('programs/scan/outside.c', @LINK);
my $raw = compile({ output => 'raw' }, 'programs/scan/outside.c', '-DRAW_EXIT', @LINK);

sub brief { return join ', ', map { "$_->{pattern} $_->{savable_bytes}" } @{ $_[0]{findings} } }
my $narrow = 'narrow ' . $BYTES * 3 / 4;

for ([ 'the system call', $raw, 'raw_exit' ], [ "libc's syscall", $program, 'hooked_exit' ],
    [ 'a child of a script', 'sh', '-c', "WATCHER=\$PPID '$raw' raw_exit; exit \$?" ]) {
    my ($name, @command) = @$_;
    my $run = profile('--', @command);
    my $report = report($run->{folder});
    my $process = $report->{processes}[-1];
    is $run->{exit}, 7, "$name: the exit status";
    is brief($report), $narrow, "$name: the finding";
    ok $process->{complete} && $report->{verdict}{conclusive}, "$name: it ended well";
    unlike $run->{err}, qr/killed|incomplete/, "$name: and is not called killed";
    cmp_ok abs($process->{peak_rss_bytes} - $BYTES - 2**21), '<', 2**20, "$name: the peak";
    cmp_ok $process->{overhead}{time_ms}{end_to_end}, '>=', $process->{snapshots}[-1]{time_ms}, "$name: the time";
    is tool(qw(check --max-peak 1G), $run->{folder})->{exit}, $name =~ /script/ ? 2 : 0, "$name: a budget passes if the peak is known";
    next if $name !~ /^the system/;
    my $higher = slurp((glob "$run->{folder}/*.jsonl")[0]) =~ s/"type":"death".*"peak_rss_bytes":\K\d+/1 << 28/er;
    like report(spew('higher.jsonl', $higher))->{verdict}{headline}, qr/what the peak held is not known/,
        'nothing is claimed of a peak that no snapshot saw';
}

my $killed = report(profile('--', 'sh', '-c', "WATCHER=\$PPID '$raw' killed; exit 0")->{folder});
is brief($killed), $narrow, 'one that is killed has the findings of the last look from outside';
like join(' ', map { $_->{text} } @{ $killed->{verdict}{caveats} }), qr/died of SIGKILL|does not tell whether it was killed/,
    'and is not taken to have exited';

local $ENV{REDSPY_BUDGET} = 50;
my $large_killed = report(profile('--', $program, 'large_killed')->{folder});
is brief($large_killed), 'narrow ' . 10 * $BYTES * 3 / 4, 'a large process is read from outside';
my @times = map { $_->{time_ms} } @{ $large_killed->{processes}[0]{snapshots} };
is_deeply \@times, [ sort { $a <=> $b } @times ], 'and its snapshots stand in order of time';

is brief(report(profile('--', $program, 'work_array')->{folder})), '', 'an array that is zero only between steps is no finding';
my $zero = report(profile('--', $program, 'zero_array')->{folder});
is brief($zero), "zero $BYTES", 'one that stays zero is';
is $zero->{findings}[0]{changes}, JSON::PP::false, 'and is said not to change';

local $ENV{REDSPY_BUDGET} = 0;
my $large = compile(spew("$SCRATCH/large.c", <<'END'));
#include <unistd.h>
#include "programs/scan/story.h"
/* Ends once the profile has a notice. */
int main(void)
{
    fill_noise(malloc(8 * MIB), 8 * MIB);
    while (system("LD_PRELOAD= grep -q '\"topic\":\"pacing\"' \"$REDSPY_OUTPUT\"/*.jsonl"))
        usleep(20000);
}
END
like profile(qw(--every 0.001 --), $large)->{err}, qr/less often than every 0.001 s.*--deep/, '--every says when it is throttled';

done_testing;
