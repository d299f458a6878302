# What instruction probes cost. Times are of the whole `redspy run --no-scan`, best of RUNS.
use strict;
use warnings;

use List::Util qw(min sum0);
use Probes;
use Race;
use Redspy;

my $RUNS = $ENV{RUNS} // 9;

sub row { printf "  %-56s %-32s %s\n", @_[ 0, 1 ], $_[2] ? "target: $_[2]" : '' }

# The seconds without and with the probe, taken in turns.
sub compare {
    my ($probe, $options, @command) = @_;
    my (@native, @probed);
    for (1 .. $RUNS) {
        my $native = must($options, @command);
        my $probed = profile($options, qw(-q --no-scan --probe), $probe, '--', @command);
        die "@command: wrong output\n$probed->{err}" if $probed->{out} ne $native->{out};
        die "@command: nothing was counted\n" unless map { records($probed->{folder}, $_) } qw(division fence);
        push @native, $native->{seconds};
        push @probed, $probed->{seconds};
    }
    return (min(@native), min(@probed));
}

sub ratio { sprintf '%.2fx (%.3f s, %.3f s)', $_[1] / $_[0], @_ }
sub added { sprintf '%+.3f s (%.3f s, %.3f s)', $_[1] - $_[0], @_ }

sub main {
    print "Probes\n";
    my $loops = compile('programs/probes/loops.c', '-O2');
    my %loops = (one => '64 bits, one divisor', many => '64 bits, no divisor twice',
        narrow => '32 bits, 16 divisors');
    for (qw(one many narrow)) {
        my @command = ($loops, $_, 2e8);
        my ($ratio) = race($RUNS, \@command, [ $REDSPY, qw(run -q --no-scan -o), $_, qw(--probe div --), @command ]);
        die "@command: nothing was counted\n" unless records($_, 'division');
        row("nothing but divisions: $loops{$_}", sprintf('%.2fx CPU time', $ratio), 'at most 1.5x');
    }

    my @programs = real_programs(300000);
    my (undef, @sqlite) = @{ $programs[0] };
    row('sqlite3 inserting 300,000 rows', ratio(compare('div', @sqlite)), 'at most 1.25x');

    row('fence sampling: 1 million fences', added(compare('fence', {}, $loops, 'fence', 1e6)), 'at most 0.2 s');
    row('fence sampling: 18 sites', added(compare('fence', {}, compile('programs/probes/verdicts.c'))),
        'at most 0.2 s');
    row('fence sampling: a long run', ratio(compare('fence', {}, $loops, 'sparse', 6e6)), 'at most 1.10x');
    my $mfence = compile({ output => 'mfence' }, 'programs/probes/loops.c', '-Os');
    row('counting too: nothing but mfence', ratio(compare('fence', {}, $mfence, 'fence', 5e7)));
    row('counting too: nothing but locked no-ops', ratio(compare('fence', {}, $loops, 'fence', 2e8)));

    for (@programs) {
        my ($name, $options, @command) = @$_;
        my @results = map { probed($options, 'div,fence', '--', @command) } 1 .. min($RUNS, 2);
        my @modules = map { [ records($_->{folder}, 'probe_sites') ] } @results;
        my $mebibytes = sum0(map { $_->{code_bytes} } @{ $modules[0] }) / 2**20;
        my $milliseconds = min map { sum0 map { $_->{search_ms} } @$_ } @modules;
        row(sprintf('%s: finding and patching sites in %.1f MiB', $name, $mebibytes),
            sprintf('%.1f ms per MiB', $milliseconds / $mebibytes), 'under 50 ms');
        my @divisions = @{ $results[0]{report}{divisions} };
        my $total = sum0 map { $_->{executions} } @divisions;
        next unless $total;
        my $trapped = sum0 map { $_->{executions} } grep { !$_->{exact} } @divisions;
        row(sprintf('%s: %d sites, %d by jump, %d trapped, %d skipped', $name, @{ site_counts($results[0]{report}) }),
            sprintf('%.2f%% of %d by jump', 100 * (1 - $trapped / $total), $total), 'at least 99%');
    }
}

main();
