# For benchmarks on a shared machine, whose speed drifts by more than a few percent between runs.
package Race;

use strict;
use warnings;

use Exporter qw(import);
use POSIX ();
use Redspy;

our @EXPORT = qw(race median);

my %SYSTEM_CALLS = (wait4 => 61, sched_setaffinity => 203, getcpu => 309);

sub median { (sort { $a <=> $b } @_)[ $#_ / 2 ] }

sub start {
    my ($core, $out, @command) = @_;
    my $pid = fork // die "fork: $!";
    return $pid if $pid;
    vec(my $mask = '', $core, 1) = 1;
    syscall($SYSTEM_CALLS{sched_setaffinity}, 0, length $mask, $mask) == 0 && open(STDOUT, '>', $out)
        && exec { $command[0] } @command;
    POSIX::_exit(127);
}

# The CPU seconds of a child and its own children. `times` counts only hundredths.
sub finish {
    my ($pid) = @_;
    my ($status, $usage) = ("\0" x 4, "\0" x 256);
    syscall($SYSTEM_CALLS{wait4}, $pid, $status, 0, $usage) == $pid && !unpack 'l', $status or return;
    my @times = unpack 'q4', $usage;
    return $times[0] + $times[2] + ($times[1] + $times[3]) / 1e6;
}

# race(RUNS, [COMMAND...], ...) runs the commands at once on one core, where they take turns every
# few milliseconds. Returns the median CPU time of each but the first, over that of the first.
sub race {
    my ($runs, @commands) = @_;
    my @ratios;
    for (1 .. $runs) {
        syscall($SYSTEM_CALLS{getcpu}, my $core = "\0" x 4, 0, 0);
        my @pids = map { start(unpack('L', $core), "$SCRATCH/race.$_", @{ $commands[$_] }) } 0 .. $#commands;
        my @seconds = map { scalar finish($_) } @pids;
        for (0 .. $#commands) {
            die "@{ $commands[$_] }: failed, or wrong output\n"
                unless $seconds[$_] && slurp("$SCRATCH/race.$_") eq slurp("$SCRATCH/race.0");
            push @{ $ratios[$_] }, $seconds[$_] / $seconds[0];
        }
    }
    return map { median(@$_) } @ratios[ 1 .. $#ratios ];
}

1;
