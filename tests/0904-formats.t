# A profile of every released format version opens whole, without its binaries.
# The samples are real profiles, with their paths and host renamed. Never change one.
use strict;
use warnings;

use Redspy;
use Test::More;

my ($current) = slurp("$ROOT/lib/profile/header.c") =~ /FORMAT_VERSION = (\d+)/;
ok(-s "$ROOT/tests/formats/version-$_.jsonl", "there is a sample of version $_") for 1 .. $current;

my $sample = "$ROOT/tests/formats/version-1.jsonl";
my $report = report($sample);
my ($process, $array) = ($report->{processes}[0], $report->{arrays}[0]);
ok($process->{complete}, 'version 1: it is complete');
is_deeply([ map { $_->{label} } @{ $process->{snapshots} } ], [qw(filled exec exit)], 'snapshots');
cmp_ok($process->{overhead}{time_ms}{detection}, '>', 0, 'the ledger');
is_deeply([ @$array{qw(name elements distinct adjacent)}, scalar @{ $array->{adjacent_ranges} },
        @{ $array->{context}[0] }{qw(function file line)} ],
    [ 'stripes', 17_000, 53, 12_749, 4151, 'main', '/src/sample.c', 17 ], 'an array, with its ranges and symbols');
is($report->{registers}[0]{calls}, 1, 'registers');
is_deeply([ map { "$_->{pattern} $_->{element}{type}" } @{ $report->{findings} } ],
    [ 'narrow int32', 'fields struct cell' ], 'findings, guessed and declared');
is_deeply([ map { @$_{qw(executions power_of_two)} } @{ $report->{divisions} } ], [ 1000, 1000 ], 'divisions');
is_deeply([ sort map { $_->{verdict} } @{ $report->{fences} } ], [qw(needed redundant redundant)], 'fences');

sub findings_of { return [ map { "$_->{pattern} $_->{name}" } @{ $_[0]{findings} } ] }
my ($native, $python, $snapshot) = map { report("$ROOT/tests/formats/version-2$_.jsonl") } '', '-python', '-snapshot';
is_deeply(findings_of($native), [ 'idle setup', 'narrow counts', 'fields orders' ], 'version 2: named findings');
is(sprintf('%.1f', $native->{verdict}{peak_savable_bytes} / 2**20), 42.1, 'how far the peak would fall');
ok(scalar(grep { $_->{name} eq 'struct order' } @{ $native->{types} }), 'types');
is(scalar @{ $native->{work} }, 1, 'wasted work');
is_deeply(findings_of($python), [ 'narrow levels', 'duplicate names' ], "Python's data");
ok(scalar(grep { ($_->{file} // '') eq '/src/sample.py' && $_->{line} == 2 } @{ $python->{findings}[0]{object}{context} }), 'and frames');
is_deeply([ $snapshot->{processes}[0]{subject}, @{ findings_of($snapshot) } ], [ 'process', 'narrow counts', 'fields orders' ], 'a snapshot');

for my $file (glob "$ROOT/tests/formats/*.jsonl") {
    is(tool('report', '--format', $_, $file)->{exit}, 0, "as $_") for qw(text html sarif pprof folded callgrind cctlib);
}

done_testing;
