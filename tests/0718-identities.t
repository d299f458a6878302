# A process is counted once, whatever it execs and however often its profile is copied, and figures
# stand beside the name of the process that they are of.
use strict;
use warnings;
use Test::More;
use Jobs;
use Profiles;
use Redspy;

sub first_line { return (split /\n/, tool('report', @_)->{out})[0] }

my $saver = scanned_profile({ pid => 7, command => ['saver'] }, snapshot(1), contents(2, 30 << 20));
my $large = scanned_profile({ pid => 8, command => ['large'] }, snapshot(1), snapshot(2))
    =~ s/"peak_rss_bytes":\d+/"peak_rss_bytes":943718400/r;
is first_line(folder_of($large, $saver)),
    'redspy: saver (pid 7), 0.100 s, peak RSS 100.0 MiB, 50% inspected in 1 snapshot; '
    . '1 other process, of up to 900.0 MiB', "the first line has one process's name and figures";

spew(again => 'test "$1" = 0 || exec sh "$0" $(($1 - 1))');
my $execs = profile(qw(sh again 20));
like $execs->{err}, qr/\Aredspy: sh again .*; one of the 21 programs that it ran by exec\n/,
    'exec makes no other process';
is_deeply [ map { $_->{first_image} } @{ report($execs->{folder})->{processes} } ], [ (0) x 21 ],
    'nor in JSON';

my $lost = profile(qw(env -i true));
like $lost->{err}, qr/^Inconclusive.*^note: there is no profile of the program that env -i true .* ran by exec/ms,
    'an exec that leads out of sight is told';
is_deeply [ map { tool(qw(check --max-peak 1G), $_->{folder})->{exit} } $lost, $execs ], [ 2, 0 ], 'and holds check back';

my $later = $saver =~ s/"start_ms":1000/"start_ms":2000/r;
my $by_exec = folder_of($saver =~ s/"reason":"exit"/"reason":"exec"/r, $later, $large);
like tool('report', $by_exec)->{out}, qr/in process 7 only/, "nor among a finding's holders";
like tool(qw(check --max-savable 1M), $by_exec)->{out}, qr/Over it: 1 of 2 processes/, 'nor in check';
like first_line(folder_of($saver, $later)), qr/; 1 other process$/, 'an ID that is used again does';

my $early_copy = $saver =~ s/^\{"type":"contents".*//msr;
my $copies = folder_of($early_copy, $saver, $saver);
my $read = tool('report', $copies);
is $read->{out}, tool('report', folder_of($saver))->{out}, 'of copies, the fullest counts';
is $read->{err}, join('', map {
    "redspy: skipping $copies/redspy.node.$_.jsonl: it is a copy of $copies/redspy.node.1.jsonl\n" } 0, 2),
    'and the others are named';
is tool(qw(report -o), "$copies/redspy.node.2.jsonl", $copies)->{exit}, 2, 'a copy is not overwritten';

done_testing;
