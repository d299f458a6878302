# The folded and callgrind formats, as a flame-graph renderer and callgrind_annotate read them.
use strict;
use warnings;
use Test::More;
use List::Util qw(sum);
use Jobs;
use Profiles;
use Redspy;

use constant MIB => 1 << 20;

sub export {
    my ($format, @arguments) = @_;
    my $run = tool(qw(report --format), $format, '-o', $format, @arguments);
    is "$run->{exit}$run->{err}", 0, "$format is written";
    return $format;
}

# The bytes of each box in the picture, by name. Python's XML parser vouches for the SVG.
sub flames {
    my $run = must(qw(perl /usr/share/perl5/Devel/NYTProf/flamegraph.pl --countname bytes),
        export('folded', @_));
    is $run->{err}, '', 'the renderer takes every line';
    my $titles = must('/usr/bin/python3', '-c', 'import sys, xml.etree.ElementTree as tree
for title in tree.parse(sys.argv[1]).iterfind(".//{*}title"): print(title.text)',
        spew('flames.svg', $run->{out}))->{out};
    my %bytes;
    $bytes{$1} += $2 =~ tr/,//dr while $titles =~ /^(.*) \(([\d,]+) bytes, [\d.]+%\)$/mg;
    return \%bytes;
}

sub annotate {
    my $run = must(qw(callgrind_annotate --threshold=100 --show-percs=no), @_);
    is $run->{err}, '', 'callgrind_annotate takes every line';
    return $run->{out};
}

# The bytes of each "file:function".
sub costs {
    my $text = annotate('--auto=no', @_);
    my %bytes;
    $bytes{$2} = $1 =~ tr/,//dr while $text =~ /^ *([\d,]+) +(.*?)(?: \[[^[]*\])?$/mg;
    return \%bytes;
}

{
    my $source = 'programs/many/stages.c';
    my $folder = profile(compile($source))->{folder};
    my @findings = @{ report($folder)->{findings} };
    my %saving = map { ($_->{object}{symbol} // (grep {/^make_/} functions_of($_->{object}{context}))[0],
        $_->{savable_bytes}) } @findings;
    is_deeply [ sort keys %saving ], [qw(make_codes make_grid make_mask make_rows weights)],
        'a real program has its findings';
    my $total = sum values %saving;
    my $flames = flames($folder);
    is_deeply { map { $_ => $flames->{$_} } 'all', 'main', keys %saving },
        { %saving, all => $total, main => $total - $saving{weights} }, 'flames are as wide as savings';

    my $file = "$ROOT/tests/$source";
    my $costs = costs(export('callgrind', $folder));
    is_deeply [ @$costs{ 'PROGRAM TOTALS', map {"$file:$_"} sort keys %saving } ],
        [ $total, @saving{ sort keys %saving } ], 'so are costs';
    is costs('--inclusive=yes', 'callgrind')->{"$file:main"}, $total - $saving{weights},
        'callers include them';
    my ($beside) = annotate('callgrind') =~ /^ *([\d,]+) +fill_small\(malloc/m;
    is $beside =~ tr/,//dr, $saving{make_codes}, 'the source is annotated at the allocation';
}

my %shown_as = (
    'a;b' => 'a\x3bb', "line\nfn=(1) x\r" => 'line\x0afn=(1) x\x0d', '(1) first' => '(1) first',
    '(7)' => '(7)', '(anonymous namespace)::f(int, char)' => '(anonymous namespace)::f(int, char)',
    'ends in 42' => 'ends in 42', '# comment' => '# comment', 'long' x 300 => 'long' x 300,
    "\e[31m&\"" => '\x1b[31m&"',
);
my @names = sort keys %shown_as;
my $odd = folder_of(scanned_profile({ command => [ "./app\nevents: Other", ';' ] },
    (map { (context(id => 10 + $_, parent => 1, offset => 10 + $_),
        location(10 + $_, [ $names[$_], "(2) odd\n;.c", 5 ])) } 0 .. $#names),
    snapshot(1), map { contents(10 + $_, (2 + $_) * MIB) } 0 .. $#names));
my $flames = flames($odd);
my $costs = costs(export('callgrind', $odd));
my @savings = map { (2 + $_) * MIB } 0 .. $#names;
is_deeply [ @$flames{ 'main', @shown_as{@names} } ], [ sum(@savings), @savings ],
    'odd names are one flame each';
is_deeply [ @$costs{ map { '(2) odd\x0a;.c:' . s/\\x3b/;/r } @shown_as{@names} } ], \@savings,
    'and one function each';

my $recursive = folder_of(scanned_profile({}, context(id => 6, parent => 2, offset => 2),
    context(id => 7, parent => 6, offset => 2), snapshot(1), contents(7, 8 * MIB), contents(4, 4096)));
is slurp(export('folded', $recursive)), "main;make_grid;make_grid;make_grid;[zero] 8388608\n",
    'only the findings shown are weighed';
like slurp(export('folded', '--all', $recursive)), qr/^main;make_table;\[zero\] 4096$/m, '--all';
is_deeply [ @{ costs('--inclusive=yes', export('callgrind', $recursive)) }{
    map {"/src/app.c:$_"} 'main', 'make_grid', "make_grid'3" } ], [ (8 * MIB) x 3 ],
    'recursion counts once';

my $nameless = folder_of(scanned_profile({}, context(id => 6, module => undef, offset => 255),
    snapshot(1), contents(6, 2 * MIB), contents({ kind => 'mapped' }, 3 * MIB)));
is flames($nameless)->{all}, 5 * MIB, 'sites without names or paths are flames';
is costs(export('callgrind', $nameless))->{'???:0xff'}, 2 * MIB, 'and costs';

my $clean = folder_of(scanned_profile({}, snapshot(1)));
is slurp(export('folded', $clean)), '', 'no findings, no stacks';
like annotate(export('callgrind', $clean)), qr/^ *[.0] +PROGRAM TOTALS/m, 'and no costs';

done_testing;
