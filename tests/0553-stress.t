# Everything at once, under each allocator: no crash, no hang, and no lost or wrong record.
# STRESS_SECONDS (3 for each allocator) and STRESS_SEED make a longer or another run.
use strict;
use warnings;

use List::Util qw(sum0);
use Redspy;
use Test::More;

my ($seconds, $seed) = ($ENV{STRESS_SECONDS} // 3, $ENV{STRESS_SEED} // 1);
my @libraries = map { compile({ output => "lib$_.so" }, 'programs/api/library.c', qw(-shared -fPIC), "-O$_") } 0, 2;

for my $allocator (sort keys %ALLOCATORS) {
    my $program = compile('programs/stress/stress.c', @LINK, @{ $ALLOCATORS{$allocator} });
    my $run = profile({ timeout => 2 * $seconds + 120 }, qw(-q --every 0.02 --), $program, $seed, $seconds, @libraries);
    is_deeply([ @$run{qw(exit signal err)} ], [ 0, 0, '' ], "$allocator: runs to its end") or diag($run->{err}), next;
    my ($arrays, $registers) = split ' ', $run->{out};

    # Too many for JSON::PP, so the records are matched as text.
    my ($recorded, $wrong, $snapshots, %calls) = (0, 0, 0);
    for my $path (glob "$run->{folder}/*.jsonl") {
        open my $file, '<', $path or die "$path: $!";
        while (<$file>) {
            $snapshots++ if /^\{"type":"snapshot"/;
            $calls{"$path $1"} = $2 if /^\{"type":"registers",(.*?),"calls":(\d+)/;
            next unless /^\{"type":"array","name":"(\d+)"/;
            $recorded++;
            $wrong++ unless /"context":\d+,"object":\{"kind":"\w+","bytes":$1,/;
        }
    }
    is($recorded, $arrays, "$allocator: all $arrays analyses are recorded");
    is($wrong, 0, "$allocator: each with a context and the right object");
    is(sum0(values %calls), $registers, "$allocator: all $registers register calls are counted");
    cmp_ok($snapshots, '>', 1, "$allocator: while $snapshots snapshots ran");
    my $text = run($REDSPY, 'report', $run->{folder});
    is($text->{exit}, 0, "$allocator: the profiles open");
    unlike($text->{out}, qr/incomplete/, "$allocator: and are complete");
}

is profile(qw(-q --), compile('programs/stress/unloading.c', @LINK), $libraries[0])->{out}, "0 refused\n",
    'a mapping is known where a library has just been';

done_testing;
