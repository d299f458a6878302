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

my $arena_seeds = sub {
    my $chunks = join '', map { pack "QQ x@{[ $_ - 16 ]}", 0, $_ | 1 } (32, 48, 656, 4112) x 3;
    return $chunks, pack('Q4 x2208', 0x7f00 << 32 | 0x30, 0, 0x10000, 0x10000) . $chunks, pack 'QQ', 0, 0x3002;
};

# A small core: a thread, a file and one segment, which holds a heap or the start of a program.
my $core_seeds = sub {
    my $note = sub { pack('L3 a8', 5, length $_[1], $_[0], 'CORE') . $_[1] };
    my $notes = $note->(1, "\0" x 336) . $note->(3, "\0" x 136) . $note->(6, pack 'QQ', 9, 0x10000)
        . $note->(0x46494c45, pack 'Q5 a12', 1, 4096, 0x20000, 0x24000, 0, '/bin/true');
    my $header = pack 'a16 S2 L Q3 L S6', "\x7fELF\2\1\1", 4, 62, 1, 0, 64, 0, 0, 64, 56, 2, 0, 0, 0;
    return map {
        pack 'a4096 a16384', $header . pack('(L2 Q6)2', 4, 0, 176, 0, 0, length $notes, 0, 4,
            1, 6, 4096, $_->[0], 0, 16384, 16384, 4096) . $notes, $_->[1]
    } [ 0x10000, ($arena_seeds->())[0] ], [ 0x20000, slurp('/bin/true') ];
};

my %seeds = (profile => $profile_seeds, arenas => $arena_seeds, core => $core_seeds);
my $failures = 0;
for my $fuzzer (map { m{^/} ? $_ : "$ROOT/$_" } @ARGV) {
    my $name = basename($fuzzer);
    my $number = 0;
    mkdir $_ for "$fuzzer.corpus", "$name.seeds";
    spew("$name.seeds/" . ++$number, $_) for ($seeds{$name} // $elf_seeds)->();
    $failures += !!system $fuzzer, '-max_total_time=' . ($ENV{FUZZ_SECONDS} // 60), '-timeout=10',
        '-close_fd_mask=2', '-verbosity=0', '-print_final_stats=1', "-artifact_prefix=$fuzzer.",
        "$fuzzer.corpus", "$name.seeds";
}
exit($failures ? 1 : 0);
