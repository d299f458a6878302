# What the tests and the benchmark of wasted work share.
package Work;

use strict;
use warnings;

use Exporter qw(import);
use Redspy;

our @EXPORT = qw(@WASTEFUL @NEEDED $PROBES sampled exact);

our $PROBES = 'stores,loads,calls';
our @WASTEFUL = qw(silent nearly_silent dead freed invariant scan scan_in_libc repeated dead_far scan_far);
our @NEEDED = map {"needed_$_"} qw(calls lanes strings stores clearing sums lookups maximum product);

my %built;
sub kernels { $built{kernels} //= compile('programs/work/kernels.c', qw(-O2 -shared -fPIC -lm)) }

# profile() of a kernel of kernels.c, for so many milliseconds of CPU time.
sub sampled {
    my ($kernel, @more) = @_;
    $built{rounds} //= compile('programs/work/rounds.c', '-O2');
    return profile('--no-scan', '--probe', $PROBES, '--', $built{rounds}, kernels(), $kernel, @more);
}

# The {kind, line, fraction} of what wastes most, when every instruction of a run is followed.
sub exact {
    my ($kernel) = @_;
    $built{whole} //= compile('programs/work/whole.c', "-I$ROOT/lib", '-DMEMORY_BITS=24',
        "$ROOT/lib/work/loads.c", "$ROOT/build/obj/units.a");
    my $rounds = $kernel eq 'dead_far' ? 2 : $kernel eq 'scan_far' ? 15 : 300;
    my ($top) = sort { $b->[2] * $b->[3] <=> $a->[2] * $a->[3] } map { [split] }
        split /\n/, must($built{whole}, kernels(), $kernel, $rounds)->{out};
    my ($line) = must('addr2line', '-e', kernels(), $top->[1])->{out} =~ /:(\d+)/;
    return { kind => (qw(silent-store dead-store redundant-load repeated-call))[ $top->[0] ],
        line => $line, fraction => $top->[2] };
}

1;
