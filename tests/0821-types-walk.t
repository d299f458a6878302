# The walk gives blocks their declared types and names, whatever the language, compiler and level.
use strict;
use warnings;

use Redspy;
use Test::More;

sub objects_of {
    my ($report, $pattern) = @_;
    my @types = grep { $_->{name} =~ $pattern } @{ $report->{types} };
    return @types == 1 ? $types[0]{objects} : @types . ' types';
}
sub typed_share { my $process = $_[0]{processes}[0]; $process->{typed_bytes} / $process->{account}{heap_bytes} }
sub site_named { my ($report, $name) = @_; (grep { ($_->{name} // '') eq $name } @{ $report->{sites} })[0] // {} }
sub examined { my $run = profile('--', @_); is($run->{exit}, 0, "@_[1 .. $#_] runs"); report('--all', $run->{folder}) }

# libc++-dev conflicts with libunwind-dev on Debian 12, so LIBCXX may name unpacked headers.
my @libcxx = $ENV{LIBCXX} ? ('-nostdinc++', "-isystem$ENV{LIBCXX}", qw(-nostdlib++ -l:libc++.so.1 -l:libc++abi.so.1))
    : '-stdlib=libc++';
spew('probe.cpp', "#include <map>\nint main() {}\n");
my $has_libcxx = run('clang++', 'probe.cpp', @libcxx)->{exit} == 0;
note('libc++ is not there') unless $has_libcxx;

my %elements = (map({ $_ => qr/^struct $_$/ } qw(InVector InDeque InList InForwardList MadeShared Shared Unique InOptional Circle)),
    InMap => qr/^pair<.*InMap>/, InHashMap => qr/^pair<.*InHashMap>/, set => qr/^short/, hash_set => qr/^float$/,
    Polygon => qr/^Polygon<3L?>$/);
my $program;
for my $build ([qw(g++ -O0)], [qw(g++ -O3)], [qw(g++ -O2 -gsplit-dwarf)], [qw(clang++ -O2)],
    $has_libcxx ? [ qw(clang++ -O1), @libcxx ] : ()) {
    my ($compiler, @flags) = @$build;
    $program = compile({ cc => $compiler }, 'programs/types/containers.cpp', '-std=c++17', @flags);
    my $report = examined($program);
    is_deeply({ map { $_ => objects_of($report, $elements{$_}) } keys %elements }, { map { $_ => 2000 } keys %elements },
        "@$build: every container's elements are counted exactly");
    is(objects_of($report, qr/^char$/), 2000 * 50, 'and the letters of long strings');
    cmp_ok(typed_share($report), '>', 0.99, 'nearly all of the heap has a type');
    like(site_named($report, 'all.ballast')->{element}{type}, qr/^(uint64_t|.*unsigned.*)$/, 'a member of a local variable names its block');

    my $torn = examined($program, 'torn');
    is(objects_of($torn, $elements{InList}), 2000, 'half-updated containers leave the others as they are');
}

# Optimized code may not say where the variable is by then, so only -O0 is sure to name it.
for my $level (qw(-O0 -O2)) {
    my $dying = compile('programs/types/dying.cpp', '-std=c++17', $level);
    for my $kind (qw(unordered_map map list deque vector)) {
        my $finding = examined($dying, $kind)->{findings}[0];
        ok($finding->{pattern} eq 'capacity' && abs($finding->{savable_bytes} / 36.8e6 - 1) < 0.1
                && ($finding->{name} // ($level eq '-O0' ? '' : 'rows[]')) =~ /^rows\[\]/,
            "$level: a $kind is walked though its destructor has begun") or diag(explain({ %$finding, object => undef }));
    }
}

for my $build ([qw(gcc -O0)], [qw(gcc -O2)], [qw(clang -O0)], [qw(clang -O3)]) {
    my $report = examined(compile({ cc => $build->[0] }, 'programs/types/records.c', $build->[1]), 'all');
    my %truth = (readings => 'struct reading', boxes => 'struct loose', dense => 'struct dense', links => 'struct link',
        latest => 'struct message', 'words[]' => 'char', words => 'char *');
    is_deeply({ map { $_ => site_named($report, "store.$_")->{element}{type} } keys %truth }, \%truth, "@$build: names and types");
    cmp_ok(typed_share($report), '>', 0.97, 'which cover the heap');
}

for my $level (qw(-O0 -O2)) {
    my $report = examined(compile('programs/types/derived.f90', $level));
    my %truth = ('sea%heat' => 'real(8)', 'sea%floats' => 'float', 'sea%columns[]%salt' => 'real(4)');
    is_deeply({ map { $_ => site_named($report, $_)->{element}{type} } keys %truth }, \%truth, "gfortran $level: names and types");
    like($report->{findings}[0]{advice}, qr/narrow basin to integer\(int8\)/, 'advice on a component is in its words');
}

SKIP: for my $level (0, 3) {
    skip('no rustc', 1) if run(qw(rustc --version))->{exit};
    must(qw(rustc -g --edition 2021 -C), "opt-level=$level", "$ROOT/tests/programs/types/collections.rs");
    my $report = examined('./collections');
    my %truth = (InVec => 1_000_000, Boxed => 2000, InSlice => 2000, InVariant => 2000,
        BoxedSquare => 2000, CountedCircle => 2000, u16 => 6000, f32 => 10_000,
        str => 2_000_000, 'Rc\w+<.*Counted>' => 2000, '\(u32, .*InHashMap\)' => 2000);
    is_deeply({ map { $_ => objects_of($report, qr/^$_$/) } keys %truth }, \%truth, "rustc -O$level: every element is counted");
    cmp_ok(typed_share($report), '>', 0.99, 'nearly all of the heap has a type');
    is_deeply([ map { "$_->{name} $_->{pattern}" } @{ $report->{findings} }[ 0, 1 ] ], [ 'all.vec fields', 'all.names[] duplicate' ],
        'findings have its names');
}

# Only one that might trace a thread learns where it sleeps.
my $sees_threads = !$> || !-e '/proc/sys/kernel/yama/ptrace_scope' || slurp('/proc/sys/kernel/yama/ptrace_scope') == 0;
for my $build ([qw(g++ -O0)], [qw(clang++ -O2)]) {
    my $report = examined(compile({ cc => $build->[0] }, 'programs/types/indirect.cpp', $build->[1], '-pthread'));
    my %truth = (Tagged => 1000, HighTagged => 1000, Behind => 1, BehindStack => 1, '(Left|Right)' => '0 types',
        $sees_threads ? (InThread => 3, OnOtherStack => 2) : (InThread => 1));
    is_deeply({ map { $_ => objects_of($report, qr/^struct $_$/) } keys %truth }, \%truth,
        "@$build: tags, void *, stacks and thread-local variables are followed, and a union with two arms that fit is not");
    is(site_named($report, 'untyped')->{element}{type}, 'struct Plain', 'a void * names what its site has typed');
}

my ($urls) = @{ examined(compile('programs/types/strdup_copies.c', '-O2'))->{findings} };
is("$urls->{pattern} $urls->{name}", 'duplicate hits[].url', 'strings that only a pointer types give their site its name');
cmp_ok(abs($urls->{savable_bytes} / (1_500_000 * 48) - 1), '<', 0.1, 'and its saving, reached or not');

my $long = compile(spew("$SCRATCH/long.cpp", <<'END'), '-O2');
#include <cstdlib>
#include <string>
#include <vector>
int main()
{
    std::vector<std::string> other(500000, std::string(71, 'x'));
    std::vector<std::string> pages(8000);
    for (size_t i = 0; i < pages.size(); i++)
        pages[i].assign(4999, char('a' + i % 20));
    exit(0);
}
END
my ($pages) = grep { ($_->{name} // '') eq 'pages[]' } @{ examined($long)->{findings} };
cmp_ok(abs($pages->{savable_bytes} / (7980 * 5008) - 1), '<', 0.1, 'large strings that the walk had no time for count too');

my $lengths = compile(spew("$SCRATCH/lengths.c", <<'END'), '-O2');
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
char *lines[40000];
int main(void)
{
    for (int i = 0; i < 40000; i++) {
        char line[5000];
        snprintf(line, sizeof line, "%0*d", i % 10 ? 599 : 4999, i % 100);
        lines[i] = strdup(line);
    }
}
END
my $both = examined($lengths);
cmp_ok(abs($_ / (36_000 * 608 + 4000 * 5008) - 1), '<', 0.05, "a line's short and long strings count together")
    for $both->{findings}[0]{savable_bytes}, $both->{verdict}{peak_savable_bytes};

my $roomy = compile(spew("$SCRATCH/roomy.cpp", <<'END'), '-O2');
#include <cstdlib>
#include <vector>
static std::vector<std::vector<unsigned>> visits(400000);
int main()
{
    for (auto &row : visits)
        row.reserve(32), row.push_back(unsigned(mrand48())), row.push_back(unsigned(mrand48()));
}
END
is(examined($roomy)->{findings}[0]{pattern}, 'capacity', "a container's unused room is no sparse array");

my $many = compile('programs/types/many.c', '-O2');
for my $copies (1, 2, 3000) {
    my $report = examined($many, $copies);
    my ($text) = grep { $_->{pattern} eq 'duplicate' && $_->{element}{type} eq 'char' } @{ $report->{findings} };
    cmp_ok(abs(($text->{savable_bytes} // 0) / (300_000 * 48) - (1 - 1 / $copies)), '<', 0.05, 'unreached strings have their copies counted');
    cmp_ok(abs(objects_of($report, qr/^struct boxed$/) / 300_000 - 1), '<', 0.05, 'a struct with a tail is no array');
}
cmp_ok(typed_share(examined($many, 1, 'with', 'a', 'header')), '>', 0.95, 'strings that have a header are typed by their site');

my $wild = compile('programs/types/wild.c', '-O2');
my $report = examined($wild);
is(objects_of($report, qr/^struct ring$/), 30_000, 'a cycle with wild pointers is counted once');
is(objects_of($report, qr/stale|double/), '0 types', 'stale and mistaken pointers type nothing');
is(site_named($report, 'numbers')->{element}{type}, 'uint64_t', 'the block keeps its own type');
my ($chain) = grep { $_->{name} eq 'struct chain' } @{ examined($wild, 100 << 20)->{types} };
ok($chain->{estimated} && $chain->{objects} < 10_000_000, 'a list of a hundred million is cut short, and marked so');

done_testing;
