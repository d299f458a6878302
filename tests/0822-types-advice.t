# Advice by declared type, and whether taking it saves what was said.
use strict;
use warnings;

use Redspy;
use Test::More;

my %programs = map {
    my $source = $_;
    $source => [ map { compile({ output => "$source$_" =~ tr/.//dr }, "programs/types/$source", '-O2', $_) } qw(-UFIXED -DFIXED) ]
} qw(records.c waste.cpp);

sub finding_of {
    my ($source, $kind, $pattern, $name, @flags) = @_;
    my ($before, $after) = map { must($_, $kind)->{out} } @{ $programs{$source} };
    my $finding = report(profile(@flags, '--', $programs{$source}[0], $kind)->{folder})->{findings}[0];
    is("$finding->{pattern} $finding->{name}", "$pattern $name", "$kind @flags: $pattern");
    cmp_ok(abs($finding->{savable_bytes} / ($before - $after) - 1), '<', 0.1, 'the estimate is within 10% of the real saving');
    return $finding;
}

my $readings = finding_of('records.c', 'readings', 'fields', 'store.readings');
is_deeply({ map { $_->{name} => $_->{pattern} } @{ $readings->{members} } },
    { channel => 'narrow', value => undef, gain => 'narrow', serial => undef, serial_again => 'duplicate',
        version => 'constant', spare => 'zero', unused => 'zero' }, 'each member has its pattern');
ok(!$readings->{estimated}, 'all were read');
like(finding_of('records.c', 'boxes', 'padding', 'store.boxes')->{advice},
    qr/weight, height, depth, first, second, third, which takes 32 bytes/, 'with the order and its size');

my $sampled = finding_of('records.c', 'links', 'fields', 'store.links');
ok($sampled->{estimated} && $sampled->{advice} =~ /only a sample was read/, 'a sample says so');
my $whole = finding_of('records.c', 'links', 'fields', 'store.links', '--deep');
ok(!$whole->{estimated} && $whole->{blocks} == 200_000, '--deep reads all');

like(finding_of('records.c', 'messages', 'duplicate', 'store.latest')->{values}[0]{value}, qr/^"form letter \d+"$/, 'items of a pool');
is(finding_of('records.c', 'words', 'duplicate', 'store.words[]')->{values}[0]{count}, 200, 'every string is counted');
finding_of('waste.cpp', 'capacity', 'capacity', 'catalogue.rows[]');
like(finding_of('waste.cpp', 'nodes', 'overhead', 'catalogue.keys')->{advice}, qr/sorted std::vector/, 'a flat container would do');
finding_of('waste.cpp', 'strings', 'duplicate', 'catalogue.titles[].second');

like(finding_of('waste.cpp', 'nested', 'padding', 'catalogue.parcels')->{advice}, qr/key, label \{weight, first, last\}, which takes 24/,
    'a nested struct is put in order too');

# One container, filled at two sites of which only the first wastes anything.
my $mixed = compile('programs/types/mixed.cpp', '-O2');
for my $flags ([], ['--deep']) {
    my $findings = report('--all', profile(@$flags, '--', $mixed)->{folder})->{findings};
    my %found = map {
        my $finding = $_;
        map { ("$finding->{pattern} $_" => $finding) } grep { /^add_/ } map { s/\(.*//r } functions_of($finding->{object}{context});
    } grep { $_->{pattern} =~ /duplicate|capacity/ } @$findings;
    my $codes = delete $found{'duplicate add_codes'};
    cmp_ok(abs($codes->{savable_bytes} / (100_000 * 32) - 1), '<', 0.1, 'strings of 3 bytes count') if @$flags;
    is(join(', ', sort keys %found), 'capacity add_roomy_rows, duplicate add_twins', "@$flags: waste is its own site's, and bits are no strings");
    my ($towns) = grep { ($_->{name} // '') eq 'towns' } @$findings;
    is(join(' ', $towns->{advice} =~ /drop (\w+), always empty/g), 'motto debt twins', 'members that never hold anything');
    like($towns->{advice}, qr/shorten name to 16 characters \(at most 10 of 64/, 'text of a fixed size');
    cmp_ok(abs($found{'duplicate add_twins'}{savable_bytes} / (100_000 * 64) - 1), '<', 0.1, 'and long values that come once add nothing');
    like((grep { ($_->{name} // '') eq 'statuses' } @$findings)[0]{advice}, qr/struct of your own/, "the system's struct is not to be changed");
}

my $dense = report(profile('--', $programs{'records.c'}[0], 'dense')->{folder});
is_deeply($dense->{findings}, [], 'one large value among 200,000 rules out narrowing');
is($dense->{types}[0]{members}[0]{evidence}, 'values 0..' . (1 << 40), 'since 64 bits are measured whole');

my $run = preloaded($programs{'records.c'}[0], 'readings');
like($run->{err}, qr/fields +store\.readings/, 'the same under a bare LD_PRELOAD');
like(tool('report', $run->{folder})->{out}, qr/^By type .*\n.* 400,000  struct reading$/m, 'the report has a table by type');

# gcc's layout as libdwarf reads it.
my $reader = compile('programs/types/member_reader.c', '-ldwarf');
my $all = report('--all', profile('--', $programs{'records.c'}[0], 'all')->{folder});
for my $name (qw(reading loose dense link message)) {
    my ($type) = grep { $_->{name} eq "struct $name" } @{ $all->{types} };
    is(join('', "$type->{size}\n", map { "$_->{name} $_->{offset} $_->{size}\n" } @{ $type->{members} }),
        must($reader, $programs{'records.c'}[0], $name)->{out}, "libdwarf agrees on struct $name");
}

spew("$SCRATCH/times.c", <<'END');
#include <stdlib.h>
#include <time.h>
struct own { long seconds, fraction; };
struct timespec *theirs;
struct own *mine;
int main(void)
{
    enum { COUNT = 1 << 20 };
    theirs = malloc(COUNT * sizeof *theirs);
    mine = malloc(COUNT * sizeof *mine);
    for (long i = 0; i < COUNT; i++) {
        theirs[i] = (struct timespec){rand() % 200, rand()};
        mine[i] = (struct own){rand() % 200, rand()};
    }
}
END
for my $build ([ 'gcc', '-gdwarf-5' ], [ 'gcc', '-gdwarf-4' ], [ 'gcc', '-gz' ], [ 'clang', '-gdwarf-5' ]) {
    must(@$build, qw(-g -o times times.c));
    my %foreign = map { $_->{name} => $_->{element}{foreign} ? 1 : 0 } grep { $_->{name} && $_->{element} }
        records(profile('--', './times')->{folder}, 'site_type');
    is_deeply(\%foreign, { theirs => 1, mine => 0 }, "@$build: the walk tells a library's type from the program's");
}

# One record of long arrays, of which a part is never touched.
my %state = (c => <<'END', f90 => <<'END');
#include <stdlib.h>
#include <string.h>
#ifdef FIXED
struct { double noise[1000000]; unsigned char id[8000000]; double one[1], wiped[100000]; } state;
#else
struct { double noise[1000000]; int id[8000000]; double one[1000000], wiped[100000]; } state;
#endif
int redspy_snapshot(const char *label) __attribute__((weak));
int main(int count, char **words)
{
    memset(state.wiped, 0, sizeof state.wiped);
    for (size_t i = 0; i < 2000000; i++)
        state.noise[i / 2] = drand48(), state.id[i] = rand() % 100, state.one[i % (sizeof state.one / 8)] = 1;
    if (count > 1 && redspy_snapshot && !redspy_snapshot("early"))
        for (size_t i = 0; i < 2000000; i++)
            state.id[i] = rand(), state.one[i % (sizeof state.one / 8)] = drand48();
}
END
program shared
  real(8) noise(1000000), one(1000000)
  integer id(8000000)
  common /state/ noise, id, one
  call random_number(noise)
  one = 1
  do i = 1, 2000000
    id(i) = int(100 * noise(1 + (i - 1) / 2))
  end do
  if (sum(id(1:2000000)) + sum(one) < 0) stop 1
end
END
spew("state.$_", $state{$_}) for keys %state;
must(qw(gcc -O1 -g -o), @$_, 'state.c') for [ 'state' ], [ 'fixed', '-DFIXED' ];
must(qw(gfortran -O1 -g -o common state.f90));
my $peak_rss = compile('examples/peak_rss.c');
my ($before, $after) = map { must($peak_rss, 'rss', "./$_"); slurp('rss') } qw(state fixed);
for ([ './state', 'state' ], [ './common', 'common /state/' ]) {
    my ($program, $name) = @$_;
    my $finding = report(profile('--', $program)->{folder})->{findings}[0];
    is(join(' ', $finding->{name}, map { $_->{pattern} ? "$_->{name}:$_->{pattern}" : () } @{ $finding->{members} }),
        "$name id:narrow one:constant", "$name: its arrays are judged one by one");
    cmp_ok(abs($finding->{savable_bytes} / ($before - $after) - 1), '<', 0.1, 'and only what is resident is saved');
}
is_deeply([ grep { $_->{pattern} eq 'fields' } @{ report(profile('--', './state', 'changes')->{folder})->{findings} } ], [],
    'no advice rests on what such a record held earlier');

my %innocent = (
    'keys with their top bit set' => 'struct { double x[N]; unsigned long a[N]; } s; MAIN { EACH s.a[i] = ~0UL - rand(); }',
    'a work array that is reset' => 'struct { double x[N]; int a[N]; } s; MAIN { EACH s.a[i] = -1; }',
    'one that is nearly wiped' => 'struct { double x[N], a[N]; } s; MAIN { EACH s.a[i] = !i; }',
    'scattered entries' => 'struct { double x[N]; long a[64 * N]; } s; MAIN { EACH s.a[i / 512 * 32768] = 1 + i % 99; }',
    'an overrun tail' => 'struct t { double x[N]; long a[N]; } *p;
        #define s (*p)
        int main(void) { p = malloc(sizeof s + 8 * N); EACH s.x[i] = drand48(), s.a[i] = i % 99, ((long *)(p + 1))[i] = random() << 30; }',
    'equal values at different places' => 'struct { double x[1024]; int a[65536]; } t[128] __attribute__((aligned(4096)));
        int main(void) { for (int k = 0; k < 128; k++) { for (int i = 0; i < 1024; i++) t[k].x[i] = drand48();
            srand(1); for (int i = 0; i < 32768; i++) t[k].a[k % 32 * 1024 + i] = rand(); } }',
);
for my $name (sort keys %innocent) {
    spew('innocent.c', "#include <stdlib.h>\n#define N 2000000L\n#define EACH for (long i = 0; i < N; i++)\n",
        $innocent{$name} =~ s/MAIN \{/int main(void) { EACH s.x[i] = drand48();/r, "\n");
    must(qw(gcc -O1 -g -mcmodel=medium -o innocent innocent.c));
    my $report = report(profile('--', './innocent')->{folder});
    is_deeply([ scalar(@{ $report->{types} }) > 0,
            grep { ($_->{pattern} // '') =~ /narrow|constant/ } map { @{ $_->{members} // [] } } @{ $report->{findings} } ],
        [1], "$name: typed, and no advice on the member");
}

spew('punned.f90', $state{f90} =~ s/^end$/  call other\nend/mr . <<'END');
subroutine other
  real(4) words(12000000)
  common /state/ words
  if (words(5) > 1e38) print *, words(6)
end
END
must(qw(gfortran -O1 -g -o punned punned.f90));
is_deeply([ grep { $_->{name} =~ /common/ } @{ report(profile('--', './punned')->{folder})->{types} } ], [],
    'a common block that procedures declare differently has no type');

spew('chains.c', <<'END');
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
struct entry { char *path; struct entry *next; long noise[12]; } *buckets[65536];
int main(int count, char **words)
{
    char text[64];
    for (int i = atoi(words[1]); i--;) {
        struct entry *entry = malloc(sizeof *entry), **bucket = &buckets[rand() % 65536];
        sprintf(text, "/api/v1/customers/orders/%d", rand() % 200);
        entry->path = strdup(text);
        entry->next = *bucket;
        *bucket = entry;
    }
}
END
must(qw(gcc -O1 -g -o chains chains.c));
my ($copies) = grep { $_->{source} =~ /strdup/ } @{ report(profile('--', './chains', 300_000)->{folder})->{findings} };
like("$copies->{pattern} $copies->{name}", qr/^duplicate .*path$/, "strdup's strings are compared where the walk reaches few");
cmp_ok(abs($copies->{savable_bytes} / (48 * 299_800) - 1), '<', 0.1, 'for all that they take');
my $unwalked = profile('--', './chains', 40_000)->{folder};
is_deeply([ scalar records($unwalked, 'examination'), grep { /path/ } map { $_->{name} // () } @{ report('--all', $unwalked)->{sites} } ],
    [ 0, 'entry->path' ], 'their site names them without a walk');

done_testing;
