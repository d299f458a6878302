# Python's frames in calling contexts, titles and ids.
use strict;
use warnings;
use Test::More;
use Python;
use Redspy;

my $python = '/usr/bin/python3';
test_layout($python);
test_endings($python);
test_shared($python);
my $folder = test_stacks($python)->{folder};

my $line = line_of('programs/python/stacks.py', 'kept.append');
like tool('report', $folder)->{out}, qr/allocate \(stacks\.py:$line\)/, 'the text is titled by the line';
like tool(qw(report --format folded), $folder)->{out}, qr/<module>;main;allocate;/, 'folded stacks have the frames';
like tool(qw(report --format callgrind), $folder)->{out}, qr/stacks\.py/, 'so has the callgrind format';
like tool(qw(report --format html), $folder)->{out}, qr/"kind":"python"/, 'and the page';

sub job {
    my ($before, $function) = @_;
    spew('job.py', "import array, copy\n$before", "def $function():\n    return copy.copy(array.array('q', [7]) * (1 << 20))\n",
        "kept = $function()\n");
    my ($finding) = grep { grep { $_ eq 'copy' } functions_of($_->{object}{context}) }
        @{ report(profile('--', $python, 'job.py')->{folder})->{findings} };
    return $finding // {};
}
my $first = job('', 'load');
like $first->{source}, qr/^return copy\.copy/, "a library's frame is no title";
is job("\n\nunused = 1\n", 'load')->{id}, $first->{id}, 'an id survives edits';
isnt job('', 'other')->{id}, $first->{id}, 'and goes by the function';

my $unknown = profile(compile('programs/python/unknown.c', '-rdynamic'));
my $report = report($unknown->{folder});
is_deeply [ $unknown->{exit}, @{ $report->{findings}[0]{object}{context}[0] }{qw(function kind)} ],
    [ 0, 'PyEval_EvalCode', 'native' ], 'an unknown version has native frames';
ok +(grep { $_->{code} eq 'python' } @{ $report->{verdict}{caveats} }), 'and a caveat';

done_testing;
