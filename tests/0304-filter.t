# redspy functions and redspy filter.
use strict;
use warnings;
use Test::More;
use Profiles;
use Redspy;

mkdir 'in';
spew('in/redspy.node.1.jsonl', sample_profile(), array_call(name => 'nowhere'),
    record('future', detail => [ { context => 2 } ]), record('future', detail => 'no function'));
spew('in/redspy.node.2.jsonl', header(pid => 2), module(), context(id => 7, offset => 64),
    location(64, ['ns::step(int)']), array_call(name => 'other', context => 7));

my $list = "1\tmain\n2\tmake_grid\n3\tns::step(int)\n4\tsolve\n5\txmalloc\n";
is tool(qw(functions in))->{out}, $list, 'an ID, a tab and a name';
is tool('functions', reverse glob 'in/*')->{out}, $list, 'in whatever order the profiles come';

my $copies = 0;

sub kept {
    my $folder = 'out' . ++$copies;
    tool('filter', @_, '-o', $folder, 'in');
    my $report = report($folder);
    return join ' ', (map { $_->{name} } @{ $report->{arrays} }),
        ('registers') x @{ $report->{registers} }, ('future') x records($folder, 'future');
}

is kept(qw(--keep-func-ids 4)), 'grid nowhere future future', 'by ID';
is_deeply +{ %{ report('out1')->{$_}[0] }, notices => [] }, { %{ report('in')->{$_}[0] }, notices => [] },
    "$_ are as they were, with their symbols"
    for qw(processes arrays);
is sprintf('%o', (stat 'out1/redspy.node.1.jsonl')[2] & 0777), '600', 'copies are private';
is kept(qw(--keep-func make_*)), 'grid nowhere future', 'where a block was allocated counts';
is kept(qw(--keep-func ns::step)), 'nowhere other future', 'a C++ name without its parameters';
is kept(qw(--keep-func main --keep-func-ids), '3,5'), 'grid nowhere other registers future future',
    'several, and callers';

for my $case ([ 'no function has the ID 6', qw(--keep-func-ids 6 -o none) ],
    [ 'no function has the ID 0', qw(--keep-func-ids 0 -o none) ],
    [ "not 'main'", qw(--keep-func-ids main -o none) ],
    [ "no function matches 'x'", qw(--keep-func x -o none) ], [ 'say what to keep', qw(-o none) ],
    [ 'with -o', qw(--keep-func main) ], [ 'exists already', qw(--keep-func main -o in) ],
    [ 'two profiles would become', qw(--keep-func main -o none out1) ])
{
    my ($message, @flags) = @$case;
    my $run = tool('filter', @flags, 'in');
    ok $run->{exit} == 2 && index($run->{err}, $message) > 0 && !-e 'none', $message;
}

my $hello = compile('programs/command/hello.c');
my $real = slurp(glob profile($hello)->{folder} . '/*.jsonl');
spew('bare', grep { !/^\{"type":"(location|variable)"/ } split /^/, $real);
tool(qw(filter --keep-func main -o named bare));
unlink $hello;
is report('named')->{arrays}[0]{context}[0]{function}, 'main', 'a copy gains the symbols it lacked';

sub peak_kib {
    my ($records) = @_;
    my $line = array_call(context => 2);
    spew('big.jsonl', sample_profile(), map { $line =~ s/grid/a$_/r } 1 .. $records);
    return must(qw(/usr/bin/time -f %M), $REDSPY, qw(filter --keep-func solve -o), "big$records",
        'big.jsonl')->{err};
}
cmp_ok peak_kib(40_000) - peak_kib(400), '<', 1024, 'memory does not grow with the records';

done_testing;
