# numpy's arrays, pandas's columns and Python's objects, by name.
use strict;
use warnings;
use Test::More;
use Python;
use Redspy;

my $python = '/usr/bin/python3';
test_csv($python);
test_headline($python);
my $folder = test_data($python)->{folder};
like tool('report', $folder)->{out}, qr/model\.labels  __init__ \(data\.py:\d+\).*\n *int64\[500 x 1,000\]/,
    'the text has the name and the shape';

my @ignored = map { tool(qw(check --allow-partial --max-savable 1 --ignore), $_, $folder)->{exit} } qw(other.py data.py);
is_deeply \@ignored, [ 1, 0 ], 'check --ignore goes by the Python file';

sub ids {
    spew('job.py', "import numpy as np\n", @_, "small = np.arange(4_000_000) % 7\n");
    return { map { $_->{name} ? ($_->{name} => $_->{id}) : () }
            @{ report(profile('--', $python, 'job.py')->{folder})->{findings} } };
}
my ($before, $after) = (ids(), ids("earlier = np.arange(4_000_000) % 9\n"));
ok $before->{small} && $after->{earlier} && $after->{small} eq $before->{small},
    'an id survives a new array in the same function';

my ($profile) = glob "$folder/*.jsonl";
for my $damage ([ '"site":\d+', '"site":9999' ], [ '"form":"[^"]*"', '"form":"other"' ]) {
    spew('damaged.jsonl', slurp($profile) =~ s/("type":"python_data".*?)$damage->[0]/$1$damage->[1]/r);
    is tool(qw(report damaged.jsonl))->{exit}, 2, "a record with $damage->[1] is refused";
}

done_testing;
