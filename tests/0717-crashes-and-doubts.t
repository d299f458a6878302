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
like said(qw(check --max-savable 1G --allow-partial), folder_of(scanned_profile({}, @grid) =~ s/.*"end".*\n//r)),
    qr/^2 .*incomplete/, 'an incomplete profile cannot be allowed';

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
