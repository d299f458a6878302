# redspy check
use strict;
use warnings;
use Test::More;
use Jobs;
use Profiles;
use Redspy;

use constant MIB => 1 << 20;

# "STATUS OUTPUT"
sub check {
    my $run = tool(qw(check --max-savable), @_);
    return ($run->{exit} // 'crash') . " $run->{out}$run->{err}";
}

my $table = { kind => 'static', symbol => 'table', module => 1, offset => 64 };
my $profile = scanned_profile({}, snapshot(1), contents(2, 8 * MIB), contents(3, 4 * MIB),
    contents($table, 2 * MIB), contents(4, 4096));
my $folder = folder_of($profile);

like check($_, $folder), qr/^0 Within budget: app could save /, "14 MiB are within $_"
    for 14 * MIB, qw(14M 14m 14MB 14MiB 14336K 0.014G 1T 14% 100%), '14 MiB';
like check($_, $folder), qr/^1 Over budget: app could save /, "and over $_" for qw(0 13.9M 0.01G 13.9% 0%);
like check(14 * MIB - 1, $folder), qr/^1 .*14,680,064 bytes; the budget is 14,680,063 bytes/,
    'one byte over';
like check($_, $folder), qr/^2 redspy: --max-savable takes a size/, "'$_' is refused"
    for '', qw(-1 M . 1.2.3 1e3 0x10 nan inf 5X 5Mi 5MM 101% 5%% 99999999999T), '1,000';
like check('14M', '--all', $folder), qr/^1 .*make_table/s, '--all counts what is small';
like check('14M', $folder), qr/^Not counted without --all: 1 finding/m, 'which is otherwise mentioned';

my $said = check('10%', $folder);
like $said, qr/could save 14\.0 MiB; the budget is 10\.0 MiB, 10% of its peak RSS of 100\.0 MiB/,
    'a failure gives the figures';
like $said, qr/8\.0 MiB +zero +make_grid \(app\.c:20\).*4\.0 MiB +zero +mesh::load.*2\.0 MiB .*static table/s,
    'and the sites';

my $id = report($folder)->{findings}[1]{id};
like $said, qr/id $id$/m, 'with their ids';
like check('10M', '--ignore', $_, $folder), qr/^0 .*could save 10\.0 MiB.*^Ignored: 1 finding$/ms,
    "--ignore $_"
    for $id, qw(mesh::load mesh::load(int) mesh::* load.cpp load.cpp:30 mesh/* /src/mesh/load.cpp *.cpp);
like check('10M', '--ignore', $_, $folder), qr/^1 .*^note: --ignore '.*' matches no finding$/ms,
    "--ignore '$_' matches nothing" for qw(load load.cpp:31 oad.cpp app), '';
like check(qw(0 --ignore main --ignore tab*), $folder), qr/^0 .*^Ignored: 3 findings/ms,
    'callers and variables, by several globs';
like check('10%', folder_of(scanned_profile({}, snapshot(1), contents(2, 40 << 20)),
    scanned_profile({ pid => 101 }, snapshot(1), contents(2, 50 << 20))
        =~ s/"peak_rss_bytes":\d+/'"peak_rss_bytes":' . (6000 << 20)/er), '--allow-partial'),
    qr/^1 .*could save 40\.0 MiB/, 'a site that is small in a huge process still counts in another';
is_deeply [ map { $_->{id} } @{ report('--raw-names', "$ROOT/tests/formats/version-1.jsonl")->{findings} } ],
    [ map { $_->{id} } @{ report("$ROOT/tests/formats/version-1.jsonl")->{findings} } ], 'ids do not depend on --raw-names';
like check(qw(1M --ignore make_grid), $folder), qr/^Ignored: 1 finding\n[^\n]*make_grid(?!.*make_grid)/ms,
    'an accepted site is named, and not blamed';

my $phases = folder_of(scanned_profile({}, snapshot(1), contents(2, 8 * MIB), contents(4, 2 * MIB),
    snapshot(2), contents(3, 7 * MIB)));
like check('10M', $phases), qr/^0 .*save 10\.0 MiB/, 'only what is live together adds up';
like check(qw(6M --ignore make_grid), $phases), qr/^1 .*save 7\.0 MiB/, 'also after --ignore';

my $job = folder_of(map {
    scanned_profile({ rank => $_, pid => 100 + $_ }, snapshot(1), contents(2, (2, 9, 7, 3)[$_] * MIB));
} 0 .. 3);
like check('9M', $job), qr/^0 Within budget: app \(rank 1\)/, 'each process has the budget';
like check('5M', $job), qr/^1 Over budget: app \(rank 1\) could save 9\.0.*2 of 4 processes/s,
    'and the worst is named';

mkdir 'empty';
my $unended = $profile =~ s/.*"end".*\n//r;
for my $case ([ 'holds no profiles', 'empty' ], [ 'cannot read', 'missing' ], ['name the profiles'],
    [ 'incomplete profile', folder_of($profile, $unended =~ s/"pid":\d+/"pid":7/r) ],
    [ 'incomplete profile', folder_of(substr $profile, 0, -9) ],
    [ 'incomplete profile', folder_of($unended . ending(complete => FALSE)) ],
    [ 'left an empty profile', folder_of($profile, '') ],
    [ 'with the scan off', folder_of(join '', sample_profile()) ],
    [ 'no process took a snapshot', folder_of(scanned_profile({})) ],
    [ 'does not give its peak RSS', folder_of($profile =~ s/.*"ledger".*\n//r) ])
{
    my ($message, @paths) = @$case;
    like check('50%', @paths), qr/^2 redspy: .*$message/s, "no pass: $message";
}
like check('1M', folder_of($unended)), qr/^1 Over budget.*there may be more/s, 'part of a run can fail';
like check('1G', folder_of($unended . ending(reason => 'signal', signal => 15))),
    qr/^0 .*ended by signal 15/s, 'a run that a signal ended in good order gets a note';
like tool('check', $folder)->{err}, qr/give a budget/, 'there is no default budget';

my $real = profile(compile('programs/many/stages.c'))->{folder};
like check('12M', $real), qr/^1 .*narrow +make_codes \(stages\.c:\d+\).*try uint8_t/s, 'a real run fails';
like check(qw(12M --ignore make_codes), $real), qr/^0 /, 'and passes once a site is accepted';
like check('1G', profile(qw(-- sh -c), 'kill -9 $$')->{folder}), qr/^2 redspy: /, 'a killed one does not';

for my $script ('perl -e "\\$x = 1 x shift" 100000000; true', 'exec perl -e "fork ? wait : (\\$x = 1 x shift)" 100000000') {
    is tool(qw(check --max-peak 60M), profile(qw(-q --no-scan -- sh -c), $script)->{folder})->{exit}, 1,
        "a descendant's peak counts without the scan";
}

done_testing;
