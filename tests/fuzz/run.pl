# Runs each fuzzer that is named, for FUZZ_SECONDS, starting from real inputs.
# The corpus and whatever makes a fuzzer fail are kept beside it.
use strict;
use warnings;
use File::Basename qw(basename);
use Profiles;
use Redspy;

my $profile_seeds = sub {
    my @programs = map { compile("programs/$_") } 'command/hello.c', 'symbols/inlined.c';
    my @folders = map { profile(@$_)->{folder} } (map { [$_] } @programs),
        [ '--probe', 'div,fence', $programs[0] ], [ 'perl', '-e', '$x = "\1" x 4e6; $y = "\0" x 4e6' ];
    my @profiles = (join('', sample_profile()), map { slurp($_) } map { glob "$_/*.jsonl" } @folders);
    # Small inputs mutate best: each record also goes alone after the lines that it depends on.
    my (@seeds, %seen);
    for my $profile (@profiles) {
        my @lines = split /^/, $profile;
        my $frame = join '', grep {/^\{"type":"(header|module|context|snapshot)"/} @lines;
        push @seeds, $profile, map { $frame . $_ } grep { /^\{"type":"(\w+)"/ && $seen{$1}++ < 3 } @lines;
    }
    return @seeds;
};

my $elf_seeds = sub {
    return map { slurp(compile('programs/symbols/inlined.c', '-g0', @$_)) } [], ['-s'], [qw(-shared -fPIC)];
};

my $failures = 0;
for my $fuzzer (map { m{^/} ? $_ : "$ROOT/$_" } @ARGV) {
    my $name = basename($fuzzer);
    my $number = 0;
    mkdir $_ for "$fuzzer.corpus", "$name.seeds";
    spew("$name.seeds/" . ++$number, $_) for ($name eq 'profile' ? $profile_seeds : $elf_seeds)->();
    $failures += !!system $fuzzer, '-max_total_time=' . ($ENV{FUZZ_SECONDS} // 60), '-timeout=10',
        '-close_fd_mask=2', '-verbosity=0', '-print_final_stats=1', "-artifact_prefix=$fuzzer.",
        "$fuzzer.corpus", "$name.seeds";
}
exit($failures ? 1 : 0);
