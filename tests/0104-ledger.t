# The overhead ledger moves with the work that it accounts for.
use strict;
use warnings;

use List::Util qw(sum);
use Redspy;
use Test::More;

my $program = compile('programs/api/workload.c');

sub ledger {
    my $before = sum((times)[ 2, 3 ]);
    my $run = profile(qw(-q --no-scan --), $program, @_);
    my $cpu_ms = 1000 * (sum((times)[ 2, 3 ]) - $before);
    my $report = report($run->{folder});
    return { %{ $report->{processes}[0] }, %{ $report->{processes}[0]{overhead} },
        cpu_ms => $cpu_ms, registers => $report->{registers}, hooks => (records($run->{folder}, 'ledger'))[-1]{untimed_hooks} };
}

my ($idle, $busy) = (ledger(0, 0, 0), ledger(300, 0, 0));
# A stall of the machine only adds to a time on the wall, so CPU time is a floor that always holds.
cmp_ok($busy->{time_ms}{detection}, '>', ($busy->{cpu_ms} - $idle->{cpu_ms}) / 2, 'analysis is booked as detection');
cmp_ok($busy->{memory_bytes}{sampling}, '>', $idle->{memory_bytes}{sampling} + 2**20, 'and scratch memory');
my %time = %{ $busy->{time_ms} };
cmp_ok($time{$_}, '>', 0, "$_ is measured") for qw(setup channel application);
cmp_ok(abs(sum(@time{qw(setup instrumentation application channel detection)}) - $time{end_to_end}),
    '<', 0.01 * $time{end_to_end}, 'the parts add up to the whole');

# glibc gives each of these blocks 64 bytes, and the shadow has 34 bytes for every 1,024.
my $crowded = ledger(0, 1_000_000, 0);
my %memory = %{ $crowded->{memory_bytes} };
cmp_ok(abs($memory{objects} / 2.6e6 - 1), '<', 0.2, 'a million live blocks, with their samples, take 2.6 MB');
cmp_ok(abs(($memory{application} - $idle->{memory_bytes}{application}) / 64e6 - 1), '<', 0.05,
    "and 64 MB of the application's");
cmp_ok(abs($crowded->{memory_ratio} - sum(@memory{qw(objects contexts probes sampling)}) / $memory{application}),
    '<', 1e-6, 'the ratio is of those figures');
cmp_ok($crowded->{hooks}, '>', 980_000, 'hooks too short to time are counted');
cmp_ok($crowded->{hooks}, '<', 1_000_100, 'once each');
cmp_ok($crowded->{time_ms}{instrumentation}, '>', 0, 'the others are timed');

my ($few, $many) = map { ledger(0, 0, $_) } 1000, 1_000_000;
is($many->{registers}[0]{calls}, 1_000_000, 'a million register calls all count');
is_deeply([ @{ $many->{memory_bytes} }{qw(objects contexts)} ], [ @{ $few->{memory_bytes} }{qw(objects contexts)} ],
    'in the memory of a thousand');

done_testing;
