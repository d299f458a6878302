# Array analysis through the public API, against other ways to count values. Times are CPU time.
# PEER_PYTHON names a Python that has numpy and any of pandas, polars and pyarrow.
use strict;
use warnings;

use List::Util qw(min sum);
use Redspy;

my $COUNT = 8 << 20;
my $PYTHON = $ENV{PEER_PYTHON} // '/usr/bin/python3';
my @SHAPES = qw(constant sparse runs few many different);
my %TITLES = (
    constant => 'constant', sparse => '1% random among zeros', runs => 'runs of 1,000',
    few => '256 values', many => '65,536 values', different => 'all different',
    'high-bits' => 'different in high bits', skewed => 'half zeros, half random',
);

$| = 1;
delete @ENV{qw(OPENBLAS_CORETYPE OPENBLAS_L2_SIZE)};    # they can slow numpy down
my $analyser = compile('bench/arrays.c', '-O3', @LINK);
my $lists = compile('bench/arrays_lists.cpp', '-O2');

sub analyse {
    my %figures;
    @figures{qw(seconds read distinct)} =
        split ' ', must({ env => { REDSPY_QUIET => 1, REDSPY_SCAN => 0 } }, $analyser, @_)->{out};
    return \%figures;
}

sub agree {
    my ($peer, $distinct, $own) = @_;
    die "$peer found $distinct groups, redspy $own->{distinct}\n" if $distinct != $own->{distinct};
}

sub geometric_mean { return exp(sum(map { log } @_) / @_) }

sub judge {
    my ($what, $ratio, $bound, $target) = @_;
    my $met = $bound eq 'at least' ? $ratio >= $target : $ratio <= $target;
    printf "%-62s %7.2fx  target %s %gx%s\n", $what, $ratio, $bound, $target, $met ? '' : '  MISSED';
}

my (%own, %versions, @over_peers, @over_lists);
print "Arrays: 64 MiB of 8-byte elements, one thread, in milliseconds\n";
printf "%-24s %8s %8s %17s %7s %9s %7s\n", 'shape', 'redspy', 'read', 'fastest peer', 'ratio',
    'Pin lists', 'ratio';
for my $shape (@SHAPES) {
    # In turns, and the best of each: a shared machine's speed drifts from second to second.
    my (@turns, @peers);
    for (1 .. 3) {
        push @turns, analyse($shape, $COUNT, 15, 'array');
        push @peers, map { [split] }
            split /\n/, must($PYTHON, "$ROOT/tests/bench/arrays_peers.py", 'array')->{out};
    }
    my ($own) = sort { $a->{seconds} <=> $b->{seconds} } @turns;
    $own{$shape} = $own;
    @peers = sort { $a->[2] <=> $b->[2] } @peers;
    for (@peers) {
        $versions{ $_->[0] } = $_->[1];
        agree($_->[0], $_->[3], $own);
    }
    my ($seconds, $distinct) = split ' ', must($lists, 'exact', 'array')->{out};
    agree('the hash map of lists', $distinct, $own);
    push @over_lists, $seconds / $own->{seconds};
    push @over_peers, $peers[0][2] / $own->{seconds} if @peers;
    printf "%-24s %8.2f %8.2f %25s %9.0f %6.0fx\n", $TITLES{$shape}, 1e3 * $own->{seconds},
        1e3 * $own->{read},
        @peers ? sprintf('%s %7.1f %6.1fx', $peers[0][0], 1e3 * $peers[0][2], $over_peers[-1]) : '-',
        1e3 * $seconds, $over_lists[-1];
}
print "Peers in $PYTHON: ", join(', ', map {"$_ $versions{$_}"} sort keys %versions) || 'none',
    "\n\n";

if (@over_peers) {
    judge('Speed over the fastest peer, worst shape', min(@over_peers), 'at least', 5);
    judge('Speed over the fastest peer, geometric mean', geometric_mean(@over_peers), 'at least', 10);
}
judge("Speed over the Pin client's method, geometric mean", geometric_mean(@over_lists),
    'at least', 100);

my $approximate = analyse('approximate', 1_000_000, 15, 'array');
my ($walk) = split ' ', must($lists, 'approximate', 'array')->{out};
my ($scan, $distinct) = split ' ', must($lists, 'in-order', 'array')->{out};
agree('the scan of founders', $distinct, $approximate);
judge(sprintf('The same, approximate, 1M doubles: %.2f ms against %.0f',
        1e3 * $approximate->{seconds}, 1e3 * $walk),
    $walk / $approximate->{seconds}, 'at least', 200);
printf "%-62s %7.2fx\n", sprintf('  with its founders in a vector instead: %.0f ms', 1e3 * $scan),
    $scan / $approximate->{seconds};

judge("Time over one plain read, $TITLES{$_}", $own{$_}{seconds} / $own{$_}{read}, 'at most', 2)
    for qw(constant runs);

# Linear is 1. The margin is for caches, which hold less of the larger array and its tables.
for my $shape (qw(many different high-bits skewed)) {
    my ($small, $large) = map { analyse($shape, $_ * $COUNT, 3)->{seconds} } 1, 10;
    judge("Time per element at ten times the size, $TITLES{$shape}", $large / 10 / $small,
        'at most', 1.5);
}
