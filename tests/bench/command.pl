# What the command adds to a short run, and how merging grows with the number of profiles.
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

# Copies of a real profile. Without its stored symbols, the binary has to be read as well.
my $stored = slurp(glob profile("$SCRATCH/containers")->{folder} . '/*.jsonl');
my $bare = join '', grep { !/^\{"type":"(location|variable|gap)"/ } split /^/, $stored;
printf "Merging profiles of %.1f KiB (target: 1,000 in under 5 s, and linear to 10,000)\n",
    length($stored) / 1024;
for my $case ([ 'text', $stored ], [ 'text', $bare, ', symbolizing' ], [ 'json', $stored ]) {
    my ($format, $profile, $remark) = @$case;
    mkdir 'job';
    printf '  %-18s', $format . ($remark // '');
    for my $count (1000, 10_000) {
        spew("job/redspy.node.$_.jsonl", $profile =~ s/"rank":null/"rank":$_/r) for 1 .. $count;
        my $run = must(qw(/usr/bin/time -f %M), $REDSPY, qw(report -o /dev/null job --format), $format);
        printf '  %6d in %5.2f s, %4.0f MiB', $count, $run->{seconds}, $run->{err} / 1024;
    }
    print "\n";
    unlink glob 'job/*';
}
