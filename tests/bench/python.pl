# What Python jobs cost under the whole `redspy run`, beside memray, and how true its estimates are.
# RUNS sets the turns; each ratio is their median, of CPU time with that of all children, and of wall time.
# PARTS='time estimates' picks parts, and PYTHONS_DIR is where conda-forge's packages are kept.
use strict;
use warnings;

use JSON::PP qw(decode_json);
use List::Util qw(max min sum0);
use Python;
use Redspy;
use Time::HiRes qw(time);

my $RUNS = $ENV{RUNS} // 5;
@ENV{qw(OMP_NUM_THREADS OPENBLAS_NUM_THREADS)} = (1, 1);

sub row { printf "  %-30s %-60s %s\n", @_[ 0, 1 ], $_[2] ? "target: $_[2]" : '' }
sub median { return (sort { $a <=> $b } @_)[ $#_ / 2 ] }

sub seconds {
    my ($cpu, $wall) = (sum0((times)[ 2, 3 ]), time);
    must({ timeout => 900 }, @_);
    return [ sum0((times)[ 2, 3 ]) - $cpu, time - $wall ];
}

sub ratios {
    my ($runs, $native) = @_;
    return sprintf '%.2fx CPU, %.2fx wall',
        map { my $clock = $_; median(map { $runs->[$_][$clock] / $native->[$_][$clock] } keys @$runs) } 0, 1;
}

sub part_time {
    my ($python) = @_;
    my %jobs = (pandas => [qw(orders.py plain orders.csv 0 10)], 'scikit-learn' => ['forest.py'],
        'pure Python' => ['index.py']);
    for my $name (sort keys %jobs) {
        my ($script, @arguments) = @{ $jobs{$name} };
        my @job = ("$PROGRAMS/$script", @arguments);
        my @memray = ($python, qw(-m memray run -q -f -o memray.bin));
        my (@native, @ours, @plain, @with_native);
        for (1 .. $RUNS) {
            push @native, seconds($python, @job);
            push @ours, seconds($REDSPY, qw(run -o out --), $python, @job);
            next if $_ > 3;
            push @plain, seconds(@memray, @job);
            push @with_native, seconds(@memray, '--native', @job);
        }
        row($name, sprintf('%s, of %.1f s', ratios(\@ours, \@native), median(map { $_->[0] } @native)), 'at most 1.10x');
        row('  memray', ratios(\@plain, \@native));
        row('  memray --native', ratios(\@with_native, \@native));
    }
}

sub estimates {
    my ($name, $python) = @_;
    my @job = ($python, "$PROGRAMS/orders.py");
    my (undef, %saved) = split ' ', must(@job, qw(sizes orders.csv 0))->{out};
    my $fall = peak_fall(@job, qw(orders.csv 0));
    my @reports = map {
        decode_json(must($REDSPY, qw(report --format json), profile('--', @job, qw(plain orders.csv 0))->{folder})->{out})
    } 1 .. 5;
    my %found = map { $_->{name} // '' => $_->{savable_bytes} } reverse @{ $reports[0]{findings} };
    my @covered = grep { $found{"sales[\"$_\"]"} } keys %saved;
    my @headlines = map { $_->{verdict}{peak_savable_bytes} / 2**20 } @reports;
    row("$name: coverage", sprintf('%.0f%%', 100 * sum0(@saved{@covered}) / sum0(values %saved)), 'at least 90%');
    row("$name: worst estimate",
        sprintf('%.1f%% off', 100 * max(0, map { abs($found{"sales[\"$_\"]"} / $saved{$_} - 1) } @covered)), 'within 10%');
    row("$name: headline", sprintf('%.0f-%.0f MiB in five runs; the peak really falls by %.0f MiB',
        min(@headlines), max(@headlines), $fall / 2**20), 'all within 10%');
}

print "Python\n";
my ($python) = conda_python('arrow', qw(python=3.13 numpy pandas pyarrow scikit-learn memray));
my %parts = map { $_ => 1 } split ' ', $ENV{PARTS} // 'time estimates';
must('/usr/bin/python3', "$PROGRAMS/orders.py", qw(write orders.csv 2000000));
row('skipped in part', 'micromamba cannot install memray') unless $python;
part_time($python) if $python && $parts{time};
exit unless $parts{estimates};
estimates('system', '/usr/bin/python3');
estimates('3.14', $_) for conda_python('3.14', qw(python=3.14 numpy pandas));
estimates('Arrow', $python) if $python;
