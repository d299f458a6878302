# Normalized names, on real stacks and for every row of the table.
use strict;
use warnings;
use Test::More;
use Profiles;
use Redspy;

sub stacks_of {
    return map { $_->{name} => [ functions_of($_->{context}) ] } @{ report(@_)->{arrays} };
}

my $folder;
for my $runtime ([qw(clang libomp)], [qw(gcc libgomp)]) {
    my ($compiler, $library) = @$runtime;
    my $program = compile({ cc => $compiler }, 'programs/symbols/stacks.c', '-fopenmp',
        '-fno-optimize-sibling-calls', @LINK);
    $folder = profile('--no-scan', $program)->{folder};
    my %stacks = stacks_of($folder);
    is_deeply $stacks{main}, [ qw(analyse main), '<program root>' ], "$compiler: the main thread";
    is_deeply $stacks{pthread}, [ qw(analyse worker), '<thread root>' ], "$compiler: a pthread";
    like "@{ $stacks{'omp master'} }", qr/^analyse( \S*omp\S*)+ <omp overhead> main <program root>$/,
        "$library: the master";
    like "@{ $stacks{'omp worker'} }", qr/^analyse( \S*omp\S*)+ <omp overhead> <thread root>$/,
        "$library: a worker";
    is_deeply $stacks{blind}, [ 'analyse', '?', '<partial call paths>' ],
        "$compiler: a stack that cannot be unwound, through code that no symbol covers";
}

my %raw = stacks_of('--raw-names', $folder);
like "@{ $raw{main} }", qr/^analyse main .*__libc_start_main _start$/, '--raw-names';
unlike "@{[ map {@$_} values %raw ]}", qr/</, 'normalizes nothing';

# With another build ID, the C library is as nameless as one without any symbols.
my $nameless = join '', grep { !/^\{"type":"(location|gap)"/ } split /^/, slurp(glob "$folder/*.jsonl");
$nameless =~ s/(libc\.so\.6".*"build_id":")/${1}00/ or die 'no libc';
my %stripped = stacks_of(spew('stripped.jsonl', $nameless));
is_deeply [ @stripped{qw(main pthread)} ],
    [ [ qw(analyse main), '<program root>' ], [ qw(analyse worker), '<thread root>' ] ],
    'roots fold where libc is stripped';
like "@{ { stacks_of('--raw-names', 'stripped.jsonl') }->{pthread} }", qr/^analyse worker \? \?$/,
    'although its frames have no names';

my @table = (
    [ '<program root>', 1, qw(_start __libc_start_main monitor_main monitor_main_fence4) ],
    [ '<thread root>', 1, qw(clone clone3 start_thread monitor_begin_thread monitor_thread_fence1) ],
    [ '<omp overhead>', 0, qw(omp_overhead ompt_overhead_state) ],
    [ '<omp idle>', 0, qw(ompt_idle ompt_idle_state) ],
    [ '<omp barrier wait>', 0, qw(ompt_barrier_wait ompt_barrier_wait_state GOMP_barrier) ],
    [ '<omp task wait>', 0, qw(ompt_task_wait ompt_task_wait_state GOMP_taskwait) ],
    [ '<omp mutex wait>', 0, qw(ompt_mutex_wait ompt_mutex_wait_state __kmpc_critical) ],
    [ '<datacentric>', 1, 'DATACENTRIC' ],
    [ '<heap allocation>', 1, 'DATACENTRIC_Dynamic' ],
    [ '<static variable>', 1, 'DATACENTRIC_Static' ],
    [ '<unknown attribute>', 0, 'DATACENTRIC_Unknown' ],
    [ '<first touch>', 0, 'monitor_data_first_touch' ],
    [ '<no thread>', 0, 'NO_THREAD' ],
);

sub stack_with {
    my ($path, @functions) = @_;
    spew('names.jsonl', header(), module(path => $path), context(id => 1, offset => 1, partial => TRUE),
        location(1, map { [$_] } @functions), array_call(context => 1));
    return [ map {"$_->{function} @{[ 0 + $_->{fake} ]}"} @{ report('names.jsonl')->{arrays}[0]{context} } ];
}

for my $row (@table) {
    my ($shown, $fake, @functions) = @$row;
    is_deeply stack_with('/nowhere/libc.so.6', 'leaf', @functions),
        [ 'leaf 0', "$shown $fake", '<partial call paths> 1' ], "@functions fold into $shown";
}
is_deeply stack_with(qw(/nowhere/app clone walk walk monitor_main_fence5)),
    [ 'clone 0', 'walk 0', 'walk 0', 'monitor_main_fence5 0', '<partial call paths> 1' ],
    "recursion, near misses and a program's own clone() stay";

done_testing;
