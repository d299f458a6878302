# What --probe stores,loads,calls costs, as medians of RUNS races, and how right it is.
use strict;
use warnings;

use List::Util qw(sum0);
use Race;
use Redspy;
use Work;
use Workloads;

my $RUNS = $ENV{RUNS} // 9;

sub row { printf "  %-40s %-48s %s\n", @_[ 0, 1 ], $_[2] ? "target: $_[2]" : '' }

# Adds {cpu} to what a run returns.
sub timed {
    my $before = sum0((times)[ 2, 3 ]);
    my $result = $_[0]->();
    return { %$result, cpu => sum0((times)[ 2, 3 ]) - $before };
}

sub cost {
    my @ratios;
    for my $name (qw(xz bzip2 sqlite3 perl numpy cc1)) {
        my @command = workload($name);
        my ($without, $with) = race($RUNS, \@command,
            map { [ $REDSPY, qw(run -q --no-scan -o raced), @$_, '--', @command ] } [], [ '--probe', $PROBES ]);
        push @ratios, $with;
        row($name, sprintf('%.3fx CPU time; %.3fx with no probe', $with, $without), 'at most 1.10x');
    }
    row('geometric mean', sprintf('%.3fx CPU time', exp(sum0(map {log} @ratios) / @ratios)), 'at most 1.05x');
}

sub accuracy {
    for my $kernel (@WASTEFUL) {
        my ($exact, $top) = (exact($kernel), report(sampled($kernel, 3000)->{folder})->{work}[0]);
        my $same = $top && $top->{kind} eq $exact->{kind} && $top->{context}[0]{line} == $exact->{line};
        row("$kernel: $exact->{kind}",
            sprintf('%s site; fraction %.2f, exactly %.2f', $same ? 'same' : 'ANOTHER', $top->{fraction} // 0, $exact->{fraction}),
            'within 0.1');
    }
    row('findings in ' . @NEEDED . ' loops of needed work',
        scalar(map { @{ report(sampled($_, 2000)->{folder})->{work} } } @NEEDED), 'none');
}

# rustc itself, not rustup's stand-in for it.
sub start_up {
    my $rustc = run(qw(rustc --print sysroot))->{out} =~ s{\n}{/bin/rustc}r;
    spew('empty.c', '');
    for ([ 'clang, an empty file', qw(clang -c empty.c) ], [ 'rustc -V', $rustc, '-V' ]) {
        my ($name, @command) = @$_;
        next unless $command[0] && !run(@command)->{exit};
        my @probed = ($REDSPY, qw(run -q --no-scan -o started --probe), 'div,fence', '--', @command);
        my @added = map { timed(sub { must(@probed) })->{cpu} - timed(sub { must(@command) })->{cpu} } 1 .. $RUNS;
        my @peaks = map { (must(qw(/usr/bin/time -f %M), @$_)->{err} =~ /(\d+)$/)[0] / 1024 } \@probed, \@command;
        row("div,fence: $name", sprintf('%+.2f s CPU time; %.0f MiB, natively %.0f', median(@added), @peaks), 'under 0.5 s');
    }
}

print "Wasted work\n";
my %parts = (cost => \&cost, accuracy => \&accuracy, start => \&start_up);
$parts{$_}->() for @ARGV ? @ARGV : qw(cost accuracy start);
