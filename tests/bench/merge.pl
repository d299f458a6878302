# Merging the profiles of a large job: copies of those of a real MPI program, 50 ranks to a host.
use strict;
use warnings;
use List::Util qw(min sum);
use Jobs;
use Redspy;

my $program = compile_mpi('programs/many/ranks.c');
mpirun($REDSPY, qw(run -q -o real --), $program)->{exit} == 0 or die 'mpirun failed';
my @stored = map { slurp($_) } glob 'real/*.jsonl';
my @bare = map {s/^\{"type":"(location|variable|gap)".*\n//mgr} @stored;

sub write_job {
    my ($count, @profiles) = @_;
    unlink glob 'job/*';
    for my $rank (0 .. $count - 1) {
        my $host = 'node' . int $rank / 50;
        spew("job/redspy.$host.$rank.jsonl",
            $profiles[ $rank % @profiles ] =~ s/"host":"[^"]*","pid":\d+/"host":"$host","pid":$rank/r
                =~ s/"rank":\d+/"rank":$rank/r);
    }
}

# The best of several runs: seconds, CPU seconds and MiB.
sub measure {
    my ($rounds, @command) = @_;
    my @timed = ('/usr/bin/time', '-f', '%e %U %S %M', @command);
    my @runs = map { [ split ' ', must(@timed)->{err} ] } 1 .. $rounds;
    return min(map { $_->[0] } @runs), min(map { $_->[1] + $_->[2] } @runs), $runs[0][3] / 1024;
}

mkdir 'job';
printf "Merging profiles of %.0f KiB (target: 1,000 in under 5 s, and linear to 10,000)\n",
    sum(map {length} @stored) / @stored / 1024;
for my $case ([ 'text', \@stored ], [ 'text', \@bare, ', symbolizing' ], [ 'json', \@stored ]) {
    my ($format, $profiles, $remark) = @$case;
    my @cpu;
    printf '  %-18s', $format . ($remark // '');
    for my $count (1000, 10_000) {
        write_job($count, @$profiles);
        my @figures = measure($count > 1000 ? 1 : 3, $REDSPY, qw(report -o /dev/null job --format), $format);
        printf '  %5d in %5.2f s (CPU %5.2f s), %4.0f MiB', $count, @figures;
        push @cpu, $figures[1];
    }
    printf "  %.1f times the CPU\n", $cpu[1] / $cpu[0];
}

write_job(1000, @bare);
my ($cpu) = slurp('/proc/self/status') =~ /^Cpus_allowed_list:\s*(\d+)/m;
printf "  on one core, 1,000 with symbolizing take %.2f s (CPU %.2f s)\n",
    (measure(3, qw(taskset -c), $cpu, $REDSPY, qw(report -o /dev/null job)))[ 0, 1 ];
must(qw(strace -f -qq -e trace=openat -o opens), $REDSPY, qw(report -o /dev/null job));
printf "  1,000 profiles without symbols: the program is opened %d time(s) (target: 1)\n",
    scalar grep { index($_, qq("$program")) >= 0 } split /^/, slurp('opens');
my @peer = measure(1, '/usr/bin/python3', '-c', 'import glob, json
for name in glob.glob("job/*"):
    for line in open(name): json.loads(line)');
printf "  Python's json takes %.2f s (CPU %.2f s) only to parse them\n", @peer[ 0, 1 ];
