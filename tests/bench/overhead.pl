# What a host feels of redspy beside its run time: memory, pauses, a server's replies, and the cost
# of a process and of a mapping. PARTS='memory pauses redis children mappings' picks parts.
use strict;
use warnings;

use POSIX ();
use Redspy;
use Time::HiRes qw(sleep);

my $RUNS = $ENV{RUNS} // 5;
my $program = compile('bench/overhead.c', '-O2', '-g0');

sub row { printf "  %-34s %-56s %s\n", @_[ 0, 1 ], $_[2] ? "target: $_[2]" : '' }
sub median { return (sort { $a <=> $b } @_)[ $#_ / 2 ] }

# What the program prints, natively and under redspy.
sub both { return map { 0 + $_->{out} } must($program, @_), profile(qw(-q --), $program, @_) }

sub memory {
    for ([ '2 KiB blocks', qw(blocks 2048 82) ], [ 'a tree with leaves of 16 KiB', qw(tree 13) ],
        [ '64-byte blocks', qw(blocks 64 80) ]) {
        my ($title, @arguments) = @$_;
        my ($native, $own, $profiled, $all_own) = map { $_ / 2**20 } map { split ' ', $_->{out} }
            must($program, @arguments), profile(qw(-q --), $program, @arguments);
        row("memory, $title", sprintf('%.1f MiB on %.0f; %.1f without code and files', $profiled - $native, $native, $all_own - $own),
            sprintf 'under %.1f MiB', 2 + $native / 50);
    }
}

sub pauses {
    for ([ '256 MiB', 2**28 ], [ '8 KiB', 8192 ], [ '256 bytes', 256 ]) {
        my ($title, $bytes) = @$_;
        my @pairs = map { [ both('pause', $bytes, 1024) ] } 1 .. 3;
        row("pause, 1 GiB in $title", sprintf('%.0f ms; native %.0f ms',
            map { my $side = $_; 1e3 * median(map { $_->[$side] } @pairs) } 1, 0), 'under 100 ms');
    }
}

# Requests a second and the worst reply in ms, while 8 KB values fill about 800 MiB.
sub load_redis {
    my @prefix = @_;
    my $socket = "$SCRATCH/redis.socket";
    my $server = fork // die "fork: $!";
    if (!$server) {
        exec @prefix, qw(redis-server --port 0 --logfile /dev/null --unixsocket), $socket, '--save', ''
            or POSIX::_exit(127);
    }
    sleep 0.05 until -S $socket || waitpid $server, POSIX::WNOHANG;
    my $csv = must(qw(redis-benchmark -t set -d 8000 -r 100000 -n 1000000 --csv -s), $socket)->{out};
    must(qw(redis-cli -s), $socket, 'shutdown');
    waitpid $server, 0;
    return [ ($csv =~ /"([\d.]+)"/g)[ 0, -1 ] ];
}

sub redis {
    my @pairs = map { [ load_redis(), load_redis($REDSPY, qw(run -q -o redis --)) ] } 1 .. $RUNS;
    row('Redis, 8 KB SETs', sprintf('%.2fx of %.0f a second', median(map { $_->[1][0] / $_->[0][0] } @pairs),
        median(map { $_->[0][0] } @pairs)), 'at least 0.95x');
    row('Redis, worst reply', sprintf('%.0f ms; native %.0f ms',
        map { my $side = $_; median(map { $_->[$side][1] } @pairs) } 1, 0), 'under 100 ms');
}

sub children {
    my $loader = spew("$SCRATCH/loader.c", <<'END');
#define _GNU_SOURCE
#include <dlfcn.h>
__attribute__((constructor)) static void load(void) { dlmopen(LM_ID_NEWLM, "libunwind-x86_64.so.8", RTLD_LAZY); }
END
    my $least = { env => { LD_PRELOAD => compile($loader, qw(-O2 -w -shared -fPIC)) } };
    for ([ '/bin/true', '1.5x', '/bin/true' ], [ '4 MiB of work', '1.15x', $program, qw(work 4) ]) {
        my ($title, $target, @child) = @$_;
        my @loop = ('sh', '-c', 'for i in $(seq 500); do "$@"; done', 'sh', @child);
        my @pairs = map { [ must(@loop)->{seconds}, profile('--', @loop)->{seconds}, must($least, @loop)->{seconds} ] } 1 .. $RUNS;
        row("500 children, $title", sprintf('%.2fx of %.2f s; only loading libunwind %.2fx',
            median(map { $_->[1] / $_->[0] } @pairs), median(map { $_->[0] } @pairs),
            median(map { $_->[2] / $_->[0] } @pairs)), "at most $target");
    }
}

sub mappings {
    my @pairs = map { [ both(qw(mmap 200000)) ] } 1 .. $RUNS;
    row('200,000 mmap calls', sprintf('%.2fx of %.2f s', median(map { $_->[1] / $_->[0] } @pairs),
        median(map { $_->[0] } @pairs)), 'at most 1.15x');
}

print "Overhead\n";
my %parts = (memory => \&memory, pauses => \&pauses, redis => \&redis, children => \&children,
    mappings => \&mappings);
$parts{$_}->() for split ' ', $ENV{PARTS} // 'memory pauses redis children mappings';
