# Blocks that are identical across processes, and a finding's spread over them.
use strict;
use warnings;
use Test::More;
use Jobs;
use Profiles;
use Redspy;

use constant MIB => 1 << 20;

# "function copies resident savable in processes", in MiB.
sub shareable {
    return [ map {
        sprintf '%s %d %.0f %.0f in %s', (grep { $_ ne 'malloc' } functions_of($_->{object}{context}))[0],
            $_->{copies}, $_->{resident_bytes} / MIB, $_->{savable_bytes} / MIB, "@{ $_->{processes} }";
    } @{ report(@_)->{shareable} } ];
}

my $workers = compile('programs/many/workers.c');
my $private = profile($workers, 'private');
is_deeply shareable($private->{folder}), ['make_table 2 4 4 in 1 2 3'], 'workers with private copies';
like $private->{err}, qr/4\.0 MiB +identical +table +make_table.*\n.*in 3 processes.*\n.*\n.*MAP_SHARED/, 'advice';
for my $mode (qw(in-turn different diverging inherited mapped orphaned)) {
    # cat lasts until the orphan has ended too.
    my $folder = profile(qw(-- sh -c), '"$0" $1 | cat', $workers, $mode)->{folder};
    ok scalar(grep { $_->{label} =~ /working|orphaned/ } records($folder, 'snapshot')), "$mode: scanned";
    is_deeply [ grep {/make_table/} @{ shareable('--all', $folder) } ], [], "$mode: nothing to share";
}

my $pid = 100;

# A process that starts at a time, and is seen 100 ms later.
sub process {
    my ($start, $header, @contents) = @_;
    return scanned_profile({ pid => $pid++, start_ms => $start, %$header }, snapshot(100),
        map { contents($_->[0], 8 * MIB, @$_[ 1 .. $#$_ ]) } @contents);
}

sub is_shareable {
    my ($name, $expected, @profiles) = @_;
    is_deeply shareable(folder_of(@profiles)), $expected, $name;
}

is_shareable('all copies but one', ['make_table 2 16 16 in 0 1 2'],
    map { process($_, {}, [ 4, 'a' ]) } 0, 10, 20);
is_shareable('not across hosts', [], map { process(0, { host => $_ }, [ 4, 'a' ]) } qw(x y));
is_shareable('not one after the other', [], map { process($_, {}, [ 4, 'a' ]) } 0, 100);
is_shareable('the most that live at once', ['make_table 1 8 8 in 0 1'],
    map { process($_, {}, [ 4, 'a' ]) } 0, 60, 120, 180);
is_shareable('not with another size', [], process(0, {}, [ 4, 'a' ]),
    scanned_profile({ start_ms => 0 }, snapshot(100), contents(4, 9 * MIB, 'a')));
is_shareable('several blocks of a site', ['make_table 2 16 16 in 0 1'],
    map { process(0, {}, [ 4, 'a', 'b', $_ ]) } qw(c d));
is_shareable('beside a block of zeros', ['make_table 1 8 8 in 0 1'],
    map { process(0, {}, [4], [ 4, 'a' ]) } 1, 2);
is_shareable('pairs that are live together add up', ['make_table 2 16 16 in 0 1 2 3'],
    map { process(0, {}, [ 4, $_ ]) } qw(a a b b));
is_shareable('others do not', ['make_table 1 8 8 in 0 1'],
    map { process($_ eq 'a' ? 0 : 500, {}, [ 4, $_ ]) } qw(a a b b));
is scalar(map { /^\w+ 1 8 8 in/ ? 1 : (0, 0) }
    @{ shareable(folder_of(map { process(0, {}, [ 4, 'a', 'a' ], [ 5, 'a' ]) } 1, 2)) }), 1,
    "a process's own duplicates count once";
is_shareable('not if one was freed before the other came', [],
    scanned_profile({}, snapshot(10), contents(4, 8 * MIB, 'a'), snapshot(20), snapshot(90)),
    scanned_profile({}, snapshot(30), snapshot(90), contents(4, 8 * MIB, 'a')));

sub freed { return contents(4, 8 * MIB, @_) =~ s/"item":\d+/"time_ms":150,"at_free":true/r }
my @seen = (snapshot(100), contents(4, 8 * MIB, 'a'));
is_shareable('one that was seen only as it was freed', ['make_table 1 8 8 in 0 1'],
    scanned_profile({}, @seen), scanned_profile({ pid => 2 }, snapshot(50), freed('a')));
is_shareable('not those that differed by then', [], map { scanned_profile({ pid => ord }, @seen, freed($_)) } qw(b c));
is_shareable('blocks that are freed one by one', ['make_table 2 16 16 in 0 1'],
    map { scanned_profile({ pid => $_ }, snapshot(100), contents(4, 8 * MIB, 'a', 'b'), freed('a'), freed('b')) } 1, 2);

my $broadcast = folder_of(map { process(0, { rank => $_ }, [ $_ ? 5 : 4, 'a' ]) } 0 .. 2);
is_deeply shareable($broadcast), ['receive 2 16 16 in 0 1 2'], 'copies at another site';
like tool('report', $broadcast)->{out}, qr/^ +a copy of make_table/m, 'name the original';

my $hosts = folder_of(map { process(0, { host => $_ }, [ 4, 'a' ]) } qw(x x y y y z));
is_deeply [ map {"@$_{qw(host hosts copies)}"} @{ report($hosts)->{shareable} } ], ['y 2 2'],
    'one entry for a site, from the host that would save most';

my $small = folder_of(map { scanned_profile({ pid => $_ }, snapshot(1), contents(4, MIB / 2, 'a')) } 1, 2);
is_deeply [ map { scalar @{ shareable(@$_, $small) } } [], ['--all'] ], [ 0, 1 ], 'small ones need --all';

for my $case ([ 'in ranks 0-2,5,7-8: 8.0 MiB each', 0, 1, 2, 5, 7, 8 ], [ 'in rank 3 only', 3 ],
    [ 'in 2 processes: 8.0 MiB each', 4, 4 ], [ 'in 50 processes: 8.0 MiB each', map { 2 * $_ } 1 .. 50 ])
{
    my ($line, @ranks) = @$case;
    my $folder = folder_of(process(0, { rank => 999 }), map { process(0, { rank => $_ }, [2]) } @ranks);
    like tool('report', $folder)->{out}, qr/^    \Q$line\E$/m, $line;
}

done_testing;
