# --probe stores, loads and calls find what a kernel wastes, and nothing in its twin.
# Kernels run for an amount of CPU time, so the number of samples does not depend on the load.
use strict;
use warnings;

use JSON::PP qw(decode_json);
use Redspy;
use Test::More;
use Work;

sub line { line_of('programs/work/kernels.c', $_[0]) }

my %EXPECTED = (
    silent => [ 'silent-store', '/* silent */', 0.75 ],
    nearly_silent => [ 'silent-store', '/* nearly silent */', 1 ],
    dead => [ 'dead-store', '/* dead */', 0.75 ],
    freed => [ 'dead-store', '/* freed unread */', 0.75 ],
    invariant => [ 'redundant-load', '/* invariant */', 1 ],
    scan => [ 'redundant-load', undef, 0.97 ],
    scan_in_libc => [ 'redundant-load', '/* measured again */', 0.95 ],
    repeated => [ 'repeated-call', '/* repeated */', 0.75 ],
    dead_far => [ 'dead-store', '/* cleared in vain */', 1 ],
    scan_far => [ 'redundant-load', 'while (large[at]', 0.95 ],
);

my (%runs, %top);
for my $kernel (@WASTEFUL) {
    my ($kind, $text, $fraction) = @{ $EXPECTED{$kernel} };
    my $exact = exact($kernel);
    ok $exact->{kind} eq $kind && abs($exact->{fraction} - $fraction) < 0.04, "$kernel: a whole run counts $exact->{fraction}";
    my $report = report(($runs{$kernel} = sampled($kernel, $kernel =~ /dead_far/ ? 6000 : $kernel eq 'silent' ? 2000 : 1000))->{folder});
SKIP: {
        skip 'no watchpoints', 2
            if $kernel =~ /far/ && grep { $_->{code} eq 'work-near-pairs' } @{ $report->{verdict}{caveats} };
        my $top = $top{$kernel} = $report->{work}[0];
        is_deeply [ $top->{kind}, $text ? $top->{context}[0]{line} : () ], [ $kind, $text ? line($text) : () ], 'sampling finds it';
        cmp_ok abs($top->{fraction} - $fraction), '<', 0.25, "with about that fraction: $top->{fraction}";
    }
}
is $top{dead}{earlier_context}[0]{line}, line('/* overwrites */'), 'the other half of a pair';
is $top{silent}{name}, 'table', 'the data';
like $top{nearly_silent}{evidence}, qr/within the tolerance/, 'what is approximate says so';
like $runs{repeated}{err}, qr/^Wasted work: 1 finding, estimated.*repeated-call: up to .*calls of pow /ms, 'the summary';

for my $kernel (@NEEDED) {
    my $report = report(sampled($kernel, 600)->{folder});
    is_deeply [ $report->{work}, $report->{work_sampling}{samples} >= 10 ], [ [], 1 ], "$kernel: sampled, with no finding";
}

is report(sampled('invariant', 600, 'thread')->{folder})->{work}[0]{kind}, 'redundant-load', 'threads are sampled';
my $brief = report(sampled('invariant', 50)->{folder});
is_deeply [ $brief->{work}, grep {/^work/} map { $_->{code} } @{ $brief->{verdict}{caveats} } ], [ [], 'work-few-samples' ],
    'few samples give no finding, and a caveat';

my ($old, $new) = map { $runs{$_}{folder} } qw(repeated invariant);
like tool(qw(report --format folded-work), $old)->{out}, qr/;repeated;\[repeated-call\] [1-9]\d+$/m, 'folded stacks';
like tool(qw(report --format callgrind), $old)->{out}, qr/^events: Savable Wasted\n.*^totals: 0 [1-9]/ms, 'callgrind';
like tool(qw(report --format html), $old)->{out}, qr/"work":\[\{"id":"\w+","kind":"repeated-call"/, 'the page';
like tool('diff', $old, $new)->{out}, qr/^new +redundant-load .*^gone +repeated-call/ms, 'diff';
is_deeply [ map { $_->{id} } @{ decode_json(tool(qw(diff --format json), $old, sampled('repeated', 600)->{folder})->{out})->{work} } ],
    [ $top{repeated}{id} ], 'ids match across runs';

done_testing;
