# What the command says when a profile shows only a part of a run.
use strict;
use warnings;
use Test::More;
use Jobs;
use Profiles;
use Redspy;

use constant MIB => 1 << 20;

sub said {
    my $run = tool(@_);
    return ($run->{exit} // 'crash') . " $run->{out}$run->{err}";
}

my @grid = (snapshot(1), contents(2, 8 * MIB));
my $whole = folder_of(scanned_profile({}, @grid));
tool(qw(filter --keep-func main -o filtered), $whole);
my $unseen = folder_of(scanned_profile({}, record('notice', message => 'heap blocks were not seen'), @grid));
my $glimpsed = folder_of(scanned_profile({}, @grid) =~ s/"inspected_bytes":\d+/"inspected_bytes":25165824/r);
for my $case ([ 'filtered', 'is filtered' ], [ $unseen, 'heap blocks were not seen' ],
    [ $glimpsed, 'only 24.0 MiB of a peak RSS of 100.0 MiB' ])
{
    my ($folder, $doubt) = @$case;
    like said(qw(check --max-savable 1G), $folder), qr/^2 (?!.*Within).*\Q$doubt\E.*--allow-partial/s,
        "no pass: $doubt";
    like said(qw(check --max-savable 1G --allow-partial), $folder), qr/^0 Within.*\Q$doubt/s, 'unless allowed';
    like said(qw(check --max-savable 1M), $folder), qr/^1 Over.*\Q$doubt/s, 'but a failure';
    like said('diff', $whole, $folder), qr/^note: in the new run, .*\Q$doubt/m, 'and a note in a diff';
}
like said(qw(check --max-savable 1G), folder_of(scanned_profile({}, record('notice', topic => 'probes', message => 'a stub'), @grid))),
    qr/^0 Within/, 'a notice about probes is no doubt of the scan';
is report($whole)->{savable_bytes}, 8 * MIB, 'JSON has the headline figure';
like said(qw(check --max-savable 1G --allow-partial), folder_of(scanned_profile({}, @grid) =~ s/.*"end".*\n//r)),
    qr/^2 .*incomplete/, 'an incomplete profile cannot be allowed';

like said('report', folder_of(scanned_profile({}, @grid) =~ s/"rss_bytes":104857600/"rss_bytes":83886080/r)),
    qr/^note: the peak was 20\.0 MiB above every snapshot/m, 'a peak that no snapshot saw';
unlike said('report', $whole), qr/above every snapshot/, 'and one that was seen';

my $ranks = compile(spew("$SCRATCH/ranks.c", <<'END'));
#include <stdlib.h>
#include <string.h>
char *volatile block;
int main(int count, char **words)
{
    block = memset(malloc(4 << 20), atoi(words[1]), 4 << 20);
    for (int i = 0; count > 2 && i < 4 << 20; i++)
        block[i] = (char)rand();
}
END
my ($zeros, $ones, $data) = map { profile($ranks, @$_)->{folder} } [0], [1], [ 0, 'random' ];
like said('report', $zeros, $ones), qr/ constant .*\n.*, but with other values in 1 process/,
    'zeros in one process and ones in another are not all zero';
like said('report', $zeros, $data), qr/ zero .*the site holds real data in 1 process/s, 'nor are data in another';
unlike said('report', $zeros, $zeros), qr/other values|real data/, 'processes that agree';

like profile(qw(--probe div --probe-module nothing --), $ranks, 1)->{err}, qr/no module was probed/,
    'a pattern that matches no module';
my @shared = (qw(run -o shared -- sh -c), "$ranks 1; $ranks 2");
like must($REDSPY, @shared)->{err}, qr/run redspy report \S*shared\n\z/, 'a run with a folder to itself';
like must($REDSPY, @shared)->{err}, qr/run cd \S*shared && redspy report\n\z/, 'and one that shares it';

my $crash = compile(spew("$SCRATCH/crash.c", <<'END'));
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>
int main(void)
{
    volatile char *block = malloc(64 << 20);
    for (int i = 0; i < 64 << 20; i += 4096)
        block[i] = 1;
    usleep(300000);
    prctl(PR_SET_DUMPABLE, 0);
    abort();
}
END
my $crashed = profile(qw(--probe div --), $crash);
is $crashed->{signal}, 6, 'a crash is passed on';
is report($crashed->{folder})->{processes}[0]{signal}, 6, 'and is in the JSON';
for my $text ($crashed->{err}, tool('report', $crashed->{folder})->{out}) {
    my ($seconds, $mib) = $text =~ /^redspy: crash \(pid \d+\), ([\d.]+) s, peak RSS ([\d.]+) MiB/m;
    ok $seconds >= 0.3 && $mib >= 64, 'with its true time and peak' or diag $text;
    like $text, qr/died of SIGABRT.*--every.*probes' counts/s, 'its cause, and what was lost';
}
my $bare = preloaded($crash)->{folder};
like tool('finish', $bare)->{err}, qr/, at least [\d.]+ s, peak RSS at least /,
    'without a witness the figures are lower bounds, and finish needs no --run';
unlike tool('report', $bare)->{out}, qr/probes' counts|died/, 'nothing is made up';

my @lines = split /^/, scanned_profile({}, @grid);
$lines[4] = "damaged\n";
my ($kept) = tool('report', spew('damaged', @lines))->{err} =~ /'head -n (\d+)'/;
is tool('report', spew('mended', @lines[ 0 .. $kept - 1 ]))->{exit}, 0, 'the advice on damage works';

done_testing;
