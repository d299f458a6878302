# What the scan costs: the whole `redspy run` with its report, against native and heaptrack.
# RUNS sets the turns. The median of their ratios counts: on a shared machine, one lucky native run
# would spoil a ratio of best times. PARTS='programs snapshot size' picks parts.
use strict;
use warnings;

use List::Util qw(sum0);
use Redspy;
use Workloads;

my $RUNS = $ENV{RUNS} // 9;

sub row { printf "  %-34s %-56s %s\n", @_[ 0, 1 ], $_[2] ? "target: $_[2]" : '' }
sub mean { return exp(sum0(map { log } @_) / @_) }
sub median { return (sort { $a <=> $b } @_)[ $#_ / 2 ] }

sub programs {
    my $peak_rss = compile('examples/peak_rss.c');
    my (@ours, @theirs);
    for my $name (qw(xz bzip2 sqlite3 perl numpy cc1)) {
        my @command = workload($name);
        my (@native, @profiled, @tracked, $rss);
        for (1 .. $RUNS) {
            my $native = must(@command);
            my $profiled = profile('--', @command);
            die "$name: wrong output\n$profiled->{err}" if $profiled->{out} ne $native->{out};
            push @native, $native->{seconds};
            push @profiled, $profiled->{seconds} / $native->{seconds};
            push @tracked, must(qw(heaptrack -o heaptrack.out), @command)->{seconds} / $native->{seconds}
                if @tracked < 3;
            $rss = (records($profiled->{folder}, 'ledger'))[-1]{peak_rss_bytes};
        }
        push @ours, median(@profiled);
        push @theirs, median(@tracked);
        must($peak_rss, 'rss', @command);
        my $native_rss = slurp('rss');
        row("$name: time", sprintf('%.2fx of %.2f s; heaptrack %.2fx', $ours[-1], median(@native), $theirs[-1]));
        row("$name: peak RSS", sprintf('%.1f MiB; native %.1f MiB', $rss / 2**20, $native_rss / 2**20),
            'within 3% or 1 MiB');
    }
    row('geometric mean', sprintf('%.2fx; heaptrack %.2fx', mean(@ours), mean(@theirs)), 'at most 1.05x, none above 1.15x');
}

# Seconds a GiB: of a snapshot, of memcpy, and of a copy through the kernel.
sub snapshot_rates {
    my ($program, $mib, @arguments) = @_;
    my $run = profile({ timeout => 900 }, qw(-q --no-scan --), $program, 'snapshot', $mib, @arguments);
    return map { $_ / $mib * 1024 } split ' ', $run->{out};
}

sub snapshot {
    my $program = compile('bench/scan.c', '-O2', '-g0', @LINK);    # so that no types are read
    for ([ '64 MiB', 64 << 20 ], [ '2-8 KiB', 0 ]) {
        my ($blocks, $bytes) = @$_;
        my @ratios;
        for my $sort (qw(zeros sparse flags narrow indexes whole doubles records text pointers)) {
            my ($ours, $memcpy, $kernel) = snapshot_rates($program, 512, $sort, $bytes, 3);
            push @ratios, $ours / $memcpy;
            row("snapshot: $sort, $blocks",
                sprintf('%.3f s a GiB, %.2fx memcpy; the kernel\'s copy %.2fx', $ours, $ratios[-1], $kernel / $memcpy));
        }
        row("geometric mean, $blocks", sprintf('%.2fx memcpy', mean(@ratios)), 'at most 2x');
    }
    my ($available) = slurp('/proc/meminfo') =~ /MemAvailable: +(\d+)/;
    return row('a snapshot of 8 GiB', 'skipped: not enough memory') if $available < 10 << 20;
    my ($small, $large) = map { (snapshot_rates($program, $_, 'narrow', 64 << 20, 1))[0] } 832, 8192;
    row('time a GiB, 8 against 0.8', sprintf('%.2fx', $large / $small), 'linear');
}

sub size {
    my $program = compile('bench/scan.c', '-O2', @LINK);
    for my $power (6, 8) {
        my $folder = profile(qw(-q --), $program, 'allocate', 10**$power)->{folder};
        my @lines = map { split /^/, slurp($_) } glob "'$folder'/*.jsonl";
        # A ledger record comes with a snapshot now and then.
        my $rest = sum0(map { length } grep { !/^\{"type":"(snapshot|ledger|site|contents","item)"/ } @lines);
        row("profile of 10^$power allocations",
            sprintf('%d bytes, and %d in %d snapshots', $rest, sum0(map { length } @lines) - $rest,
                scalar(() = records($folder, 'snapshot'))),
            $power == 8 ? 'no larger, snapshots aside' : ());
    }
}

sub main {
    print "The scan\n";
    my %parts = (programs => \&programs, snapshot => \&snapshot, size => \&size);
    $parts{$_}->() for split ' ', $ENV{PARTS} // 'programs snapshot size';
}

main();
