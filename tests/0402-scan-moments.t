# When the scan looks, and all that seems redundant without being so.
use strict;
use warnings;

use Redspy;
use Test::More;

my $BYTES = 4 << 20;
my $program = compile('programs/scan/moments.c', @LINK, qw(-lm -fopenmp));

# The report of one story, with {run} and {subject}, the finding for that array, added.
sub story {
    my ($name, %options) = @_;
    my $run = profile({ timeout => 60 }, @{ $options{flags} // [] }, '--', $program, $name);
    is $run->{signal} || $run->{exit}, $options{signal} // 0, "$name: ends as it should";
    my $report = report($options{all} ? '--all' : (), $run->{folder});
    my ($subject) = grep { grep { $_ eq 'subject' } functions_of($_->{object}{context}) }
        @{ $report->{findings} };
    return { %$report, run => $run, subject => $subject };
}

sub brief { return $_[0] ? "@{ $_[0] }{qw(pattern blocks savable_bytes)}" : 'none' }
sub labels { return map { $_->{label} } @{ $_[0]{processes}[0]{snapshots} } }

my $narrow = 'narrow 1 ' . $BYTES * 3 / 4;
my @expectations = (
    [ stale => 'none', 'what an earlier block left is not data' ],
    [ stale_pool => 'none', 'in a pool neither' ],
    [ rewritten => $narrow, 'a recycled block that was written is' ],
    [ partly_rewritten => 'none', 'wide values count in an eighth whose end is unchanged' ],
    [ wiped => 'none', 'zeros seen only at free prove nothing' ],
    [ wiped_late => 'none', 'nor do zeros in one snapshot of two' ],
    [ filled_later => 'none', 'zeroed and not yet filled' ],
    [ zero_then_freed => "zero 1 $BYTES", 'zeros in the only snapshot that saw the block' ],
    [ zero_then_narrow => $narrow, 'initial zeros do not speak against what follows' ],
    [ widens => 'narrow 1 ' . $BYTES / 2, 'the widest moment decides the type' ],
    [ outgrows => 'none', 'one wide moment defeats narrow' ],
    [ one_wide_sibling => 'none', 'as does one wide block of the site' ],
    [ scratch => $narrow, 'scratch buffers do not add up' ],
    [ copies_apart => 'none', 'duplicates that never coexist' ],
    [ copies_together => 'duplicate 4 ' . 3 * $BYTES, 'duplicates that do' ],
    [ early_peak => $narrow, 'a peak is seen before it is released' ],
    [ partly_used => 'runs 1 ' . $BYTES * 3 / 4, 'the cleared end of a pool that holds noise' ],
    [ mostly_used => 'none', 'but not a small one' ],
    [ used_up_later => 'none', 'nor one that is filled later' ],
    [ tiny => 'none', 'under 1% of peak RSS is hidden' ],
    [ zero_pool => 'zero 500 4000000', 'zeros written to fresh memory are not stale' ],
    [ in_region => 'narrow 4 ' . 3 * $BYTES, 'threads that free together are one site, all seen' ],
    [ pool => 'narrow 1000 3060000', 'pool blocks are judged together' ],
);
for (@expectations) {
    my ($name, $expected, $meaning) = @$_;
    my $report = story($name);
    is brief($report->{subject}), $expected, $meaning;
    next if $expected ne 'none';
    # Finding nothing means something only if the subject was looked into.
    my %subject = map { $_->{offset} => 1 } grep { $_->{frames}[0]{function} eq 'subject' }
        grep { @{ $_->{frames} } } records($report->{run}{folder}, 'location');
    my %context = map { $_->{id} => 1 } grep { $subject{ $_->{offset} } } records($report->{run}{folder}, 'context');
    my @looks = grep { $context{ $_->{object}{context} // 0 } } records($report->{run}{folder}, 'contents');
    ok +(grep { $name =~ /^stale/ || $_->{resident_bytes} > 0.9 * $_->{bytes} } @looks), "$name: it was read";
}
is brief(story('tiny', all => 1)->{subject}), 'narrow 1 75000', '--all shows what is small';

for my $name (qw(untouched only_read)) {
    my $report = story($name);
    is_deeply [ $report->{findings}, $report->{untouched}[0]{bytes} ], [ [], $BYTES ],
        "$name: pages that cost no RAM are listed apart";
}

is brief(story('higher_plateau')->{subject}), 'narrow 1 ' . 3 * $BYTES, 'a peak that is only a little higher is seen';

my $report = story('reservations');
is brief($report->{subject}), $narrow, 'reservations do not crowd out a small block';
is $report->{untouched}[0]{bytes}, 200 << 30, 'and are listed as untouched';

for my $name (qw(mask half_counted)) {
    my @patterns = map { @{ $_->{patterns} } } @{ story($name)->{findings} };
    is_deeply [ grep { /constant|sequence|sparse/ } @patterns ], [], "$name: untouched pages hold zeros";
}
is story('half_constant')->{arrays}[0]{pattern}, 'runs', 'in an analysed array too';

for my $name (qw(filled_by_child zeros_shared)) {
    my @untouched = grep { $_->{object}{kind} ne 'static' } @{ story($name)->{untouched} };
    is_deeply \@untouched, [], "$name: real RAM is not called untouched";
}
like brief(story('zeros_freed')->{subject}), qr/^zero [78] /, 'one block being freed leaves the others zero';

$report = story('mapping');
is brief($report->{findings}[0]) . " $report->{findings}[0]{object}{kind}", "$narrow mapped",
    'a mapping is seen before it is unmapped';

$report = story('guarded');
is $report->{findings}[0]{resident_bytes}, $BYTES - 8192, 'guard pages are skipped';
is $report->{processes}[0]{snapshots}[-1]{unreadable_bytes}, 8192, 'and counted';

$report = story('fades');
is_deeply [ map { "$_->{pattern} $_->{fading}" } @{ $report->{findings} } ], [ 'narrow 0', 'zero 1' ],
    'what fades ranks below a smaller, steady finding';
is $report->{subject}{snapshots_live} - $report->{subject}{snapshots_held}, 1, 'and says how often';

my $small = story('small_blocks')->{subject};
ok $small->{estimated}, 'sampled blocks are marked as estimated';
like $small->{advice}, qr/drop 48 bytes at offset 16, always 0/, 'and judged as records';
cmp_ok abs($small->{savable_bytes} / (200_000 * 48) - 1), '<', 0.1, 'with scaled figures';

is scalar @{ story('idle_child')->{processes} }, 1, 'a child with nothing of its own leaves no file';
$report = story('busy_child');
is_deeply [ map { $_->{processes} } @{ $report->{findings} } ], [ [0], [1] ],
    'a child reports its own memory, and not what it shares with its parent';

my $pipeline = profile(qw(-- sh -c), 'seq 20000 | sort | uniq | wc -l; ls / >/dev/null; true');
is scalar(() = glob "$pipeline->{folder}/*"), 1, 'a pipeline leaves only the profile of its shell';

$report = story('sleeps', flags => [qw(--every 0.05)]);
cmp_ok scalar(grep { $_ eq 'periodic' } labels($report)), '>=', 3,
    '--every looks while the program sleeps, and lets it end by pthread_exit';
is brief(story('terminated', signal => 15)->{subject}), $narrow, 'SIGTERM brings a last snapshot';
$report = story('killed', signal => 9);
is brief($report->{subject}), $narrow, 'a snapshot survives SIGKILL';
is((labels($report))[-1], 'now', 'with its label');
is_deeply [ labels(story('zero_then_freed', flags => ['--no-scan'])) ], ['now'],
    'redspy_snapshot works with the scan off';
is story('reserved')->{arrays}[0]{savable_bytes}, $BYTES / 16 * 3 / 4,
    'advice on an array leaves out its untouched pages';
story($_) for qw(traps races given_back);

done_testing;
