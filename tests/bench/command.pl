# What the command adds to a short run.
use strict;
use warnings;
use List::Util qw(min);
use Redspy;

sub best_of {
    my ($rounds, @command) = @_;
    return min map { must(@command)->{seconds} } 1 .. $rounds;
}

print "A short run, best of 15     native   redspy run, with symbols and summary\n";
for my $source (qw(inlined.c containers.cpp)) {
    my $program = compile("programs/symbols/$source", '-O2');
    printf "  %-22s %6.1f ms  %6.1f ms\n", $source, 1000 * best_of(15, $program),
        1000 * best_of(15, $REDSPY, qw(run -o short), $program);
}
