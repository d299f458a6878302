# An id names one site, whichever others were recorded, and wherever its lines move.
use strict;
use warnings;

use Redspy;
use Test::More;

my $source = slurp("$ROOT/tests/programs/scan/namesakes.c");
my $ALL = join '', 'a' .. 'k';

# letter => id
sub ids {
    my $findings = report('--all', profile('--', @_)->{folder})->{findings};
    return { map { $_->{evidence} =~ /^values 0\.\.(\d+)$/ ? (chr $1 => $_->{id}) : () } @$findings };
}

my $moved = $source =~ s{;\n}{;\n\n/* moved */\n}gr;
my $grown = $source =~ s{(    fill\(malloc\(size_for\('a'\)\))}{    srand(count);\n$1}r;
my $builds = 0;
sub build { return compile(spew("$SCRATCH/namesakes" . $builds++ . '.c', shift), @_) }

for my $flags ('-O0', '-O2', '-O2 -g0', '-O0 -fno-plt') {
    my @flags = split ' ', $flags;
    my $program = build($source, @flags);
    my $ids = ids($program, $ALL);
    my %distinct = reverse %$ids;
    is join('', sort values %distinct), $ALL, "$flags: each site has its own id";
    for my $some (qw(begik acdfhj)) {
        is_deeply ids($program, $some), { %$ids{ split //, $some } }, "$flags: with only $some";
    }
    is_deeply ids(build($moved, @flags), $ALL), $ids, "$flags: after lines move";
    is_deeply ids(build($grown, @flags), $ALL), $ids, "$flags: after a call of something else is added";
}

for my $flags ('-O0', '-O2') {
    my $run = profile(compile('programs/scan/lookalikes.c', $flags));
    is $run->{exit}, 0, "$flags: a guard page where an earlier path had a frame is not read";
    my $sites = report($run->{folder})->{sites};
    my %bytes;
    $bytes{ join ' ', grep {/^(left|right|shallow|deep)$/} functions_of($_->{object}{context}) } += $_->{resident_bytes}
        for grep { $_->{object}{kind} eq 'heap' } @$sites;
    is_deeply \%bytes, { map { $_ => 100 * 32768 } qw(left right shallow deep) },
        "$flags: paths that end at one address of the stack stay apart";
}

done_testing;
