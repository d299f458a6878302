# redspy diff
use strict;
use warnings;
use Test::More;
use JSON::PP qw(decode_json);
use Jobs;
use Profiles;
use Redspy;

use constant MIB => 1 << 20;

sub diff {
    my $run = tool(qw(diff --format json), @_);
    die "redspy diff @_: $run->{err}" if $run->{exit} // 1;
    return decode_json($run->{out});
}

sub own_frame { return (grep { ($_->{function} // '') =~ /^make_/ } @{ $_[0]{object}{context} })[0] }

sub summarize {
    return map {
        my $finding = $_->{new} // $_->{old};
        sprintf '%s %s %.0f', $_->{status}, $finding->{object}{symbol} // own_frame($finding)->{function},
            $_->{change_bytes} / MIB;
    } @{ $_[0]{findings} };
}

# One path for both builds, so the old binary is gone when the runs are compared.
my $source = slurp("$ROOT/tests/programs/many/stages.c");
my $old = profile(compile(spew("$SCRATCH/stages.c", $source)))->{folder};
my $again = profile("$SCRATCH/stages")->{folder};
spew('stages.c', $source =~ s{    /\* mark \*/}{\n    fflush(stdout);\n}gr =~ s{/\* mark \*/}{\n\n\n}r);
my @edits = qw(-DEDITED -DGRID_MIB=10 -DCODES_MIB=4);
my $new = profile(compile("$SCRATCH/stages.c", @edits))->{folder};
my @changes = ('new make_cache 5', 'grown make_grid 6', 'shrunk make_codes -3', 'gone make_mask -1');

my $diff = diff($old, $new);
my @summary = summarize($diff);
is_deeply [ @summary[ 0 .. 3 ], sort map {s/-0/0/r} @summary[ 4 .. $#summary ] ],
    [ @changes, 'unchanged make_rows 0', 'unchanged weights 0' ], 'a rebuild that moves lines';
my ($rows) = grep { $_->{status} eq 'unchanged' && own_frame($_->{old}) } @{ $diff->{findings} };
is own_frame($rows->{new})->{line} - own_frame($rows->{old})->{line}, 7, 'the lines did move';
isnt own_frame($rows->{new})->{offset}, own_frame($rows->{old})->{offset}, 'and so did the code';
my @peaks = map { report($_)->{processes}[0]{peak_rss_bytes} } $old, $new;
is_deeply $diff->{peak_rss_bytes}, { old => $peaks[0], new => $peaks[1], change => $peaks[1] - $peaks[0] },
    'peak RSS';
is sprintf('%.0f', $diff->{savable_bytes}{change} / MIB), 7, 'savable bytes';
is_deeply $diff->{notes}, [], 'nothing is amiss';

my $optimised = profile(compile("$SCRATCH/stages.c", @edits, '-O3'))->{folder};
is_deeply [ grep { !/^unchanged/ } summarize(diff($old, $optimised)) ], \@changes, 'other compiler flags';
is_deeply [ map { $_->{status} } @{ diff($old, $again)->{findings} } ], [ ('unchanged') x 5 ],
    'two runs of one build';

my $text = tool('diff', $old, $new)->{out};
like $text, qr/^Peak RSS +[\d.]+ MiB -> [\d.]+ MiB +\+[\d.]+ MiB \(\+[\d.]+%\)$/m, 'text: peak RSS';
like $text, qr/^Findings +1 new, 1 grown, 1 shrunk, 1 gone, 2 unchanged$/m, 'text: counts';
like $text, qr/^grown +\+6\.0 MiB +constant +make_grid \(stages\.c:20\).*\n +4\.0 MiB -> 10\.0 MiB;/m,
    'text: a change, at its new line';
unlike $text, qr/make_rows/, 'text: not what is unchanged';
like tool(qw(diff --all), $old, $new)->{out}, qr/^unchanged .*make_rows/m, 'unless --all';

spew('three.c', <<'END');
#include <stdlib.h>
#include <string.h>
void *volatile kept[3];
int main(void)
{
#ifndef FIXED
    kept[0] = memset(malloc(4 << 20), 4, 4 << 20);
#endif
    kept[1] = memset(malloc(2 << 20), 5, 2 << 20);
    kept[2] = memset(malloc(3 << 20), 6, 3 << 20);
}
END
is_deeply [ sort map { "$_->{status} $_->{old}{object}{context}[0]{line}" }
        @{ diff(map { profile(compile("$SCRATCH/three.c", @$_))->{folder} } [], ['-DFIXED'])->{findings} } ],
    [ 'gone 7', 'unchanged 10', 'unchanged 9' ], 'removing the first of three allocations is not blamed on the last';

spew('two.c', <<'END');
#include <stdlib.h>
#include <string.h>
void *volatile kept[2];
int main(int count, char **words)
{
    size_t bytes = (size_t)atoi(words[1]) << 20;
    kept[0] = memset(malloc(bytes), 4, bytes);
    kept[1] = memset(malloc(2 * bytes), 4, 2 * bytes);
}
END
my $two = compile("$SCRATCH/two.c");
is_deeply [ map { $_->{status} } @{ diff(map { profile($two, $_)->{folder} } 2, 4)->{findings} } ],
    [qw(grown grown)], 'an array that grows to the old size of another is not taken for it';

sub with_grid { return folder_of(scanned_profile({}, snapshot(1), contents(2, $_[0]))) }
for my $case ([ 'grown', 900 << 10, 2 * MIB ], [ 'shrunk', 2 * MIB, 900 << 10 ],
    [ 'unchanged', 10_000_000, 10_100_000 ], [ 'grown', 10_000_000, 10_100_001 ], [ '', 40960, 409600 ])
{
    my ($status, @sizes) = @$case;
    is join('', map { $_->{status} } @{ diff(map { with_grid($_) } @sizes)->{findings} }), $status,
        "from $sizes[0] to $sizes[1] bytes";
}

my $grid = with_grid(2 * MIB);
my $unscanned = folder_of(join '', header(), ending());
like tool('diff', $grid, $unscanned)->{out},
    qr/^Peak RSS +not recorded.*^note: in the new run, app -n \(pid 100\) was recorded with the scan off/ms,
    'a finding that was not looked for gets a note';
is_deeply diff($grid, $unscanned)->{savable_bytes}, { old => 2 * MIB, new => undef, change => undef },
    'and what is unknown is null';
like diff(folder_of(scanned_profile({}, snapshot(1)) =~ s/.*"end".*\n//r), $grid)->{notes}[0],
    qr/^in the old run, incomplete profile of/, 'so does an incomplete run';

mkdir 'empty';
my $saved = spew('saved', scanned_profile({}));
for my $case ([ 'give two', $grid ], [ 'holds no profiles', $grid, 'empty' ],
    [ 'unknown format', qw(--format html), $grid, $grid ],
    [ 'is one of the profiles', '-o', $saved, $saved, $grid ])
{
    my ($message, @arguments) = @$case;
    my $run = tool('diff', @arguments);
    like "$run->{exit} $run->{out}$run->{err}", qr/^2 redspy: .*$message/, "diff @arguments";
}

done_testing;
