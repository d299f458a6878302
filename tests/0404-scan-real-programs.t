# Unmodified programs from Debian, and the demo.
use strict;
use warnings;

use Redspy;
use Test::More;
use Workloads;

sub report_of {
    my ($name) = @_;
    my $run = profile('--', workload($name));
    is $run->{exit}, 0, "$name: runs";
    return report($run->{folder});
}

my $xz = report_of('xz');
is_deeply [ @{ $xz->{findings}[0] }{qw(pattern bytes)} ], [ 'sparse', 17_043_456 ],
    'xz: the hash table ranks first';
ok !grep({ $_->{bytes} >= 64 << 20 } @{ $xz->{findings} }), 'xz: the 64 MiB block is no finding';
cmp_ok $xz->{untouched}[0]{bytes}, '>', 40 << 20, 'xz: but is mostly untouched';

my $one_hot = report_of('numpy')->{findings}[0];
is_deeply [ @$one_hot{qw(pattern bytes savable_bytes evidence)}, $one_hot->{element}{type} ],
    [ 'narrow', 16_000_000, 14_000_000, 'only 0 and 1', 'float64' ], 'numpy: the one-hot matrix';
like $one_hot->{advice}, qr/targets\.astype\("uint8"\)/, "in numpy's words";

for my $name (qw(bzip2 sqlite3)) {
    my $report = report_of($name);
    my $savable = 0;
    $savable += $_->{savable_bytes} for @{ $report->{findings} };
    cmp_ok $savable, '<', 0.05 * $report->{processes}[0]{peak_rss_bytes}, "$name: nothing of weight";
}

compile('examples/heat.c', '-O2');
compile({ output => 'heat-fixed' }, 'examples/heat.c', qw(-O2 -DMATERIAL_ID=uint8_t));
compile('examples/peak_rss.c');
my ($saved, $estimate) = must('perl', "$ROOT/tests/examples/demo.pl", $REDSPY, $SCRATCH)->{out}
    =~ /really saved +([\d.]+) MiB.*estimated +([\d.]+) MiB/s;
cmp_ok abs($saved / $estimate - 1), '<', 0.15, 'the demo saves what redspy estimated';

done_testing;
