# `redspy snapshot` of a heap of MIB (4096) that was started without redspy, beside gcore.
use strict;
use warnings;

use Redspy;
use Service;

my $MIB = $ENV{MIB} // 4096;

sub row { printf "  %-34s %-56s %s\n", @_[ 0, 1 ], $_[2] ? "target: $_[2]" : '' }

sub measure {
    my ($name, $program, $block_bytes) = @_;
    my $service = Service->start($program, $MIB, $block_bytes);
    my $folder = "$program.$block_bytes";
    my $seconds = must(compile('examples/peak_rss.c'), 'rss', $REDSPY, qw(snapshot -q -o), $folder, $service->{pid})->{seconds};
    my $own = slurp('rss');
    my $peer = must(qw(gdb -batch -nx -p), $service->{pid}, '-ex', 'gcore /dev/null')->{seconds};
    $service->stop;
    my ($header) = records($folder, 'header');
    row("$name: time", sprintf('%.2f s; gcore, writing nothing, %.2f s', $seconds, $peer), sprintf '%.1f s', 10 * $MIB / 4096);
    row("$name: stopped", sprintf('%.2f ms', $header->{settings}{stopped_ms}), sprintf '%.0f ms', 100 * $MIB / 1024);
    row("$name: own memory", sprintf('%.0f MiB, %.1f%%', $own / 2**20, 100 * $own / 2**20 / $MIB), '10%');
}

print "A snapshot of $MIB MiB from outside\n";
my ($available) = slurp('/proc/meminfo') =~ /MemAvailable: +(\d+)/;
if ($available < 1400 * $MIB) {
    row('skipped', 'not enough memory; set MIB');
    exit;
}
my $plain = compile({ output => 'plain' }, 'bench/snapshot.c', qw(-O2 -g0));
my $typed = compile({ output => 'typed' }, 'bench/snapshot.c', '-O2');
measure('1 MiB blocks', $plain, 2**20);
measure('8 KiB blocks', $plain, 8192);
measure('64-byte blocks', $plain, 64);
measure('8 KiB blocks, with -g', $typed, 8192);
measure('64-byte blocks, with -g', $typed, 64);
