# The API's results and refusals, its settings, and the macros.
use strict;
use warnings;

use JSON::PP;
use Redspy;
use Test::More;

sub arrays_by_name {
    my ($run) = @_;
    return { map { $_->{name} => $_ } @{ report($run->{folder})->{arrays} } };
}

sub figures {
    my ($array) = @_;
    return [ @$array{qw(elements distinct redundancy adjacent_ranges)},
        map { @$_{qw(value ranges)} } $array->{groups}[0] // () ];
}

my $calls = compile('programs/api/calls.c', @LINK);
my $run = profile(qw(-q --), $calls);
is($run->{exit}, 0, 'no call crashes');
my %said = map { split /=/ } split /\n/, $run->{out};
is_deeply(\%said, {
    (map { $_ => 0 } qw(exact near mass kind whole overrun empty result), 'between guards'),
    figures => '10 3 5 7 0.7', 'older struct' => '16 10 99', 'newer struct' => '0.7 42',
    (map { $_ => 'EINVAL' } 'size 3', 'size 0', 'approximate 2', 'short stride', 'null address',
        'null name', 'overflow', 'flags', 'unset size'),
    (map { $_ => 'ENOENT' } 'stack', 'wild address'),
    (map { $_ => 'EFAULT' } 'wild name', 'guard page', 'into guard', 'far too long', 'read-only result'),
}, 'what each call returns, with errno untouched');
is(scalar(() = $run->{err} =~ /^redspy: redspy_analyze_/mg), 17, 'one message a site, in three rounds');
like($run->{err}, qr/\("\?\[2J"\): .* use redspy_analyze_range/, 'stack memory points to the range call');

my $arrays = arrays_by_name($run);
is(scalar keys %$arrays, 11, 'refused calls are not recorded');
is_deeply(figures($arrays->{copied}),
    [ 10, 3, 0.7, [ [ 1, 2 ], [ 4, 4 ], [ 8, 9 ] ], 0, [ [ 0, 2 ], [ 5, 5 ], [ 7, 9 ] ] ], 'exact');
is_deeply(figures($arrays->{near}),
    [ 6, 3, 0.5, [ [ 1, 3 ], [ 5, 5 ] ], 100, [ [ 0, 1 ], [ 3, 3 ] ] ], 'approximate');
is_deeply(figures($arrays->{mass}), [ 100, 1, 0.99, [ [ 1, 99 ] ], 2.5, [ [ 0, 99 ] ] ], "a field's lane");
is($arrays->{kind}{groups}[0]{value}, '-1', 'signed values');
like($run->{err}, qr/24 elements run past the end of their heap block of 21 bytes/, 'an overrun is pointed out');
is($arrays->{overrun}{object}{kind}, 'unknown', 'and not laid to the block');
is($arrays->{whole}{elements}, 2, 'only whole elements of the lane');
is_deeply(figures($arrays->{empty}), [ 0, 0, 0, [] ], 'an empty array');
is($arrays->{near}{context}[0]{line}, line_of('programs/api/calls.c', 'analysed here'), 'the line');

for my $feature (qw(AVX512F AVX2)) {
SKIP: {
        skip "this processor has no $feature", 1 unless slurp('/proc/cpuinfo') =~ /\b$feature\b/i;
        my $without = profile({ env => { GLIBC_TUNABLES => "glibc.cpu.hwcaps=-$feature" } }, qw(-q --), $calls);
        is_deeply([ map { figures($_) } @{ arrays_by_name($without) }{qw(copied near mass)} ],
            [ map { figures($_) } @$arrays{qw(copied near mass)} ], "the same without $feature");
    }
}

$arrays = arrays_by_name(profile(qw(-q --tolerance 0.05 --max-ranges 2 --), $calls));
is($arrays->{near}{distinct}, 2, '--tolerance');
is_deeply([ @{ $arrays->{copied} }{qw(adjacent_ranges ranges_truncated)} ],
    [ [ [ 1, 2 ], [ 4, 4 ] ], JSON::PP::true ], '--max-ranges');

my $striped = compile(spew("$SCRATCH/striped.c", <<'END'), @LINK);
#include <redspy.h>
static char stripes[40000];
int main(void)
{
    for (int i = 0; i < 40000; i++)
        stripes[i] = i / 2 % 2;
    return redspy_analyze_array("stripes", stripes, 1, 0, false);
}
END
$run = profile(qw(-q --max-ranges 0 --), $striped);
is(scalar records($run->{folder}, 'ranges'), 8, 'long lists go on in further records');
my $stripes = arrays_by_name($run)->{stripes};
is_deeply([ $stripes->{adjacent_ranges}, $stripes->{groups}[1]{ranges} ],
    [ [ map { [ 2 * $_ + 1, 2 * $_ + 1 ] } 0 .. 19_999 ], [ map { [ 4 * $_ + 2, 4 * $_ + 3 ] } 0 .. 9_999 ] ],
    'and are read back whole');

my %bad = (SCAN => 'yes', QUIET => 2, EVERY => '-1', TOLERANCE => '0.6', MAX_RANGES => '1e3', PROBES => 'div,mul');
$run = preloaded({ env => { map { ("REDSPY_$_" => $bad{$_}) } keys %bad } }, 'sh', '-c', "$calls; $calls");
is(scalar(() = $run->{err} =~ /^redspy: ignoring REDSPY_$_=\Q$bad{$_}\E: it takes \S/mg), 1,
    "a bad REDSPY_$_ is named once a run") for sort keys %bad;
is(arrays_by_name($run)->{near}{tolerance}, 0.01, 'and gives way to the default');

my @strict = qw(-O2 -Wall -Wextra -Wconversion -Wshadow -Wpedantic -Werror);
for my $build (
    [qw(gcc -std=c11 -pie)], [qw(gcc -std=c11 -no-pie -fno-pie -masm=intel)],
    [qw(clang -std=c11 -no-pie -fno-pie -fuse-ld=lld)], [qw(g++ -std=c++11 -no-pie -fuse-ld=gold)],
    [qw(clang++ -std=c++11 -Wno-deprecated)],
) {
    my ($compiler, @flags) = @$build;
    my $program = compile({ cc => $compiler }, 'programs/api/macros.c', @strict, @flags);
    is_deeply([ @{ run($program) }{qw(exit out err)} ], [ 0, "1\n", '' ], "@$build: idle without the library");
    $run = preloaded($program);
    like($run->{err}, qr/reals.*\Q$run->{folder}\E/s, "@$build: a summary with no second step");
    my $report = report($run->{folder});
    is_deeply([ map { [ @$_{qw(name type_size elements)}, 0 + $_->{approx}, $_->{groups}[0]{value},
            $_->{context}[0]{function} =~ s/\(\)//r ] } @{ $report->{arrays} } ],
        [ [ 'reals', 8, 4, 1, 1, 'main' ], [ 'floats', 4, 4, 1, 0.5, 'last_statement' ],
            [ 'on_stack', 1, 3, 0, 255, 'main' ], [ 'cursor++', 2, 2, 0, -1, 'main' ],
            [ 'records[].kind', 4, 2, 0, -3, 'main' ] ],
        "@$build: names, sizes and types come from the expression");
    is($report->{arrays}[0]{context}[0]{line}, line_of('programs/api/macros.c', '/* first */'), "@$build: the line");
    is_deeply([ functions_of($report->{registers}[0]{context}) ], [ 'main', '<program root>' ], "@$build: registers");
}
my $disabled = compile('programs/api/macros.c', @strict, '-DREDSPY_DISABLE');
unlike(must('nm', $disabled)->{out}, qr/redspy/, '-DREDSPY_DISABLE leaves no trace');

my $only_new = compile('programs/api/only_new.cpp', qw(-O0 -std=c++17), '-Wl,--as-needed', @LINK);
unlike(must(qw(readelf -d), $only_new)->{out}, qr/libstdc/, 'a program that has lost libstdc++');
is(profile(qw(-q --), $only_new)->{exit}, 0, 'still has new and delete');

done_testing;
