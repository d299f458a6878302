# Each estimate is held against the truth: the fall of a native run's peak when the change is made.
# No kind of memory is left out, and the account adds up; with huge pages too.
use strict;
use warnings;

use List::Util qw(max sum0);
use Redspy;
use Test::More;

my $MIB = 2**20;
my $program = compile('programs/scan/truths.c');
my $fixed = compile({ output => 'fixed' }, 'programs/scan/truths.c', '-DFIXED');
my $peak_rss = compile('examples/peak_rss.c');

sub native_peak { must($peak_rss, 'rss', @_); return slurp('rss') }

# story => its findings
my %stories = (
    (map { $_ => 'narrow' } qw(plain after_a_peak before_a_peak before_a_lower_peak freed_in_pieces tree
        many_callers many_lines memory_file private_file system_v raw_mapping program_break reservation)),
    unwritten_tail => 'constant', slots => 'capacity', retained => 'retained', tiny_blocks => 'overhead',
    idle_input => 'idle', needed_input => '', widened_late => '',
);

sub check_story {
    my ($story, $name) = @_;
    local $ENV{REDSPY_BUDGET} = $story =~ /_input$/ ? 1 : 0;    # without which nothing is watched
    my $report = report(profile(qw(-q --), $program, $story)->{folder});
    my ($process, $verdict) = ($report->{processes}[0], $report->{verdict});
    my $peak = max(map { native_peak($program, $story) } 1 .. 3);    # the kernel's mark can lag
    # Where a block happens to lie decides whether each of its ends takes a whole huge page.
    my $slack = $name =~ /huge/ ? 5 * $MIB : $MIB;
    my $fall = $peak - native_peak($fixed, $story);
    is join(' ', map { $_->{pattern} } @{ $report->{findings} }), $stories{$story}, "$name: findings";
    cmp_ok abs($verdict->{peak_savable_bytes} - $fall), '<=', max($fall / 10, $slack), "$name: the peak falls as was said";
    cmp_ok abs($process->{peak_rss_bytes} - $peak), '<=', max($peak * 0.03, $slack), "$name: the peak is a native run's";
    ok $verdict->{conclusive}, "$name: conclusive";

    my %account = %{ $process->{account} };
    my (undef, $rss) = delete @account{qw(snapshot rss_bytes)};
    is sum0(values %account), $rss, "$name: the parts add up";
    cmp_ok $account{other_bytes}, '<', $MIB, "$name: and next to nothing is unexplained";
    return $report;
}

my %report = map { $_ => check_story($_, $_) } sort keys %stories;
is $report{$_}{findings}[0]{savable_bytes}, 24 * $MIB, "$_: the finding stands, whatever the peak does"
    for qw(after_a_peak before_a_peak tree);
is_deeply [ functions_of($report{tree}{findings}[0]{object}{context}) ],
    [ qw(new_levels branch tree main), '<program root>' ], 'recursion is folded';
is_deeply [ functions_of($report{many_callers}{findings}[0]{object}{context}) ]->[0], 'new_levels',
    'light paths are merged by their inner frames';
is_deeply [ functions_of($report{many_lines}{findings}[0]{object}{context}) ]->[0], 'main', 'or else by their outer';
like $report{system_v}{findings}[0]{name}, qr/SYSV/, "what no hook saw has the kernel's name";
cmp_ok $report{widened_late}{sites}[0]{read_bytes}, '==', 32 * $MIB, 'values that are widened late were read';

{
    local $ENV{GLIBC_TUNABLES} = 'glibc.malloc.hugetlb=1';
    check_story($_, "$_, huge pages") for qw(plain unwritten_tail idle_input needed_input);
}

for my $allocator (qw(jemalloc tcmalloc)) {
    my $linked = compile({ output => $allocator }, 'programs/scan/truths.c', @{ $ALLOCATORS{$allocator} });
    my $account = report(profile(qw(-q --), $linked, 'tiny_blocks')->{folder})->{processes}[0]{account};
    cmp_ok abs($account->{heap_bytes} / 6.4e6 - 1), '<', 0.05, "$allocator: small blocks are in the account";
    cmp_ok $account->{mapped_bytes} + $account->{other_bytes}, '<', $MIB, "$allocator: and its own books are not the program's";
}

my $stripped = compile(spew("$SCRATCH/stripped.c", <<'END'), '-s');
#include "programs/scan/story.h"
static uint32_t levels[4 << 20];
int main(void) { FILL_BELOW(levels, 4 << 20, 200); }
END
cmp_ok abs(report(profile(qw(-q --), $stripped)->{folder})->{verdict}{peak_savable_bytes} / (12 * $MIB) - 1), '<', 0.01,
    '.bss is read without its symbols';

my $table = compile(spew("$SCRATCH/table.c", <<'END'));
long rows[1 << 20] = {1};
int main(void) { for (int i = 0; i < 3 << 17; i++) rows[i] = i % 3; }
END
my $partial = report(profile(qw(-q --), $table)->{folder});
is_deeply [ map { @$_{qw(name read_bytes)} } grep { $_->{resident_bytes} > $MIB } @{ $partial->{sites} } ], [ 'rows', 0 ],
    'initialised data that is partly loaded is listed, and not judged by that part';
ok !$partial->{verdict}{conclusive}, 'which is no proof of nothing, even in a small program';

my $stack = compile(spew("$SCRATCH/stack.c", <<'END'));
#include <pthread.h>
#include <unistd.h>
#include "programs/scan/story.h"
static void *work(void *unused) { uint32_t levels[6 << 20]; FILL_BELOW(levels, 6 << 20, 200); exit(0); }
int main(void)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 32 * MIB);
    pthread_create(&thread, &attributes, work, NULL);
    pause();
}
END
my $report = report(profile(qw(-q --), $stack)->{folder});
cmp_ok abs($report->{processes}[0]{account}{stack_bytes} / (24 * $MIB) - 1), '<', 0.1, "a thread's stack is known for one";
ok !$report->{verdict}{conclusive}, 'and since it is not read, finding nothing is inconclusive';

my $outlier = compile(spew("$SCRATCH/outlier.c", <<'END'));
#include "programs/scan/story.h"
int main(int count, char **arguments)
{
    for (int row = 0; row < 40000; row++) {
        uint32_t *values = malloc(256);
        FILL_BELOW(values, 64, 200);
        values[17] = count > 1 && row == 31415 ? 2000000000 : values[17];
    }
}
END
sub narrowed { return grep { $_->{pattern} eq 'narrow' } @{ report(profile('-q', @_)->{folder})->{findings} } }
my ($sampled) = narrowed('--', $outlier);
like "$sampled->{evidence} $sampled->{advice}", qr/sample/, "a range that is a sample's says so";
is_deeply [ map { "$_->{blocks} $_->{estimated}" } narrowed('--deep', '--', $outlier) ], ['40000 0'], '--deep estimates nothing';
is_deeply [ narrowed('--deep', '--', $outlier, 'rare') ], [], 'and misses no outlier';

# Blocks of these sizes repeat their places every few pages.
my $periodic = compile(spew("$SCRATCH/periodic.c", <<'END'));
#include "programs/scan/story.h"
int main(int count, char **arguments)
{
    size_t bytes = strtoul(arguments[count - 1], NULL, 10);
    for (size_t made = 0; made < 24 * MIB; made += bytes)
        fill_noise(malloc(bytes), bytes);
}
END
for my $bytes (1272, 2552, 3064) {
    my $account = report(profile(qw(-q --), $periodic, $bytes)->{folder})->{processes}[0]{account};
    cmp_ok abs($account->{heap_bytes} / (24 * $MIB) - 1), '<', 0.03, "the sample of pages is not in step with $bytes bytes";
}

done_testing;
