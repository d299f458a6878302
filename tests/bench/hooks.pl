# What the hooks add to a malloc/free pair and to start-up, and what a register call takes.
use strict;
use warnings;

use List::Util qw(min);
use Redspy;

my $program = compile('bench/hooks.c', '-O2');
my $forward = compile('bench/forward.c', qw(-O2 -shared -fPIC -fno-plt));

sub native { return 0 + must($program, @_)->{out} }
sub forwarded { return 0 + must({ env => { LD_PRELOAD => $forward } }, $program, @_)->{out} }
sub watched { return 0 + profile(qw(-q --), $program, @_)->{out} }

# The best of each, taken in turns, since a shared machine has slow spells of several seconds.
sub in_turns {
    my ($turns, @arguments) = @_;
    my @pairs = map { [ native(@arguments), watched(@arguments), forwarded(@arguments) ] } 1 .. $turns;
    return map { my $side = $_; min map { $_->[$side] } @pairs } 0 .. 2;
}

sub show {
    my ($what, $figure, $target) = @_;
    printf "%-62s %7.1f ns%s\n", $what, $figure,
        !$target ? '' : "  target at most $target" . ($figure <= $target ? '' : '  MISSED');
}

print "Hooks, with default settings, in CPU time\n";
for my $case ([ '16-256 B, 1 thread', 3, 'pairs', 1 ], [ '16-256 B, 2 threads', 3, 'pairs', 2 ],
    [ '8 KB, with a context each', 0, 'large' ]) {
    my ($title, $target, @arguments) = @$case;
    my ($native, $watched, $forwarded) = in_turns($target ? 20 : 3, @arguments);
    show(sprintf('added to malloc/free of %s (%.1f ns)', $title, $native), $watched - $native, $target);
    show('  by a library that only forwards', $forwarded - $native) if $target;
}
show('REDSPY_REGS() at depth 10, a million calls', min(map { watched('registers') } 1 .. 6), 1000);
