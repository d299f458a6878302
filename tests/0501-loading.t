# Host safety: the dynamic loader, and the allocators that programs bring.
use strict;
use warnings;
use Test::More;
use Redspy;
use Safety;

my @shared = qw(-shared -fPIC);
my $loading = build('loading.c', '-Wl,--enable-new-dtags,-rpath,$ORIGIN/plugins');
my @plugins = (build({ output => 'a.so' }, 'plugin.c', @shared),
    build({ output => 'b.so' }, 'plugin.c', @shared, qw(-DNAME=allocate_in_b -DFRAME=3000)));

for my $name (qw(early allocating_dlsym)) {
    my $library = build({ output => "$name.so" }, "$name.c", @shared, '-Wl,-z,now');
    my $run = unharmed(build({ output => "with_$name" }, 'loading.c', '-Wl,--no-as-needed', $library),
        'early_blocks');
    is scalar(grep { $_->{name} eq 'grown' } witnesses($run)), 2, 'once resized, they are tracked';
}

my @copies = map { spew("$SCRATCH/$_.so", slurp($plugins[0])) } 1 .. 20;
same('libraries with thread-local data', { proof => \&witnesses }, $loading, 'thread_local_data', @copies);
unharmed($loading, 'dlopen_loop', @plugins);
unharmed($loading, 'loader_state');
unharmed({ out => qr/^0 calls$/m }, build('replacing.c', '-rdynamic'), 'counting');

mkdir 'plugins';
spew('plugins/libhidden.so', slurp($plugins[0]));
unharmed($loading, 'by_runpath');

my $run = unharmed($loading, 'same_address', @plugins);
my $callers = 'plugin_allocate same_address main <program root>';
is stack_of($run, 'first'), "allocate_in_a $callers", 'frames are named for the unloaded library';
is stack_of($run, 'second'), "allocate_in_b $callers", 'and for the one that took its place';

unharmed($loading, 'deep_binding', $plugins[0]);

for my $allocator (sort keys %ALLOCATORS) {
    my $program = build({ output => $allocator }, 'operators.cpp', '-std=c++17',
        @{ $ALLOCATORS{$allocator} });
    unharmed({ out => qr/^$allocator$/m }, $program, 'whose_heap');
    $run = unharmed({ says => qr/\A(redspy: .*deleted.*\n)+\z/ }, $program, 'every_form');
    is_deeply [ map { $_->{object}{bytes} } grep { $_->{name} ne 'witness' } witnesses($run) ],
        [ (100) x 12, (100000) x 12 ], "$allocator: every form of new is seen, with its size";
    unharmed({ out => qr/^bad_alloc after 3 calls/, env => { TCMALLOC_LARGE_ALLOC_REPORT_THRESHOLD => 1 << 62 } },
        $program, 'out_of_memory');
}

my $blind = preloaded({ env => { LD_PRELOAD => "libjemalloc.so.2:$LIBRARY" } }, $loading, 'nothing');
is_deeply [ @$blind{qw(out exit)} ], [ "done\n", 0 ], 'an allocator is preloaded before us';
is scalar(() = $blind->{err} =~ /^redspy: .*libjemalloc.*put libredspy\.so first/mg), 1,
    'one warning gives the fix';
$blind = run(build({ output => 'second' }, 'loading.c', @{ $ALLOCATORS{jemalloc} }, @LINK), 'nothing');
is_deeply [ @$blind{qw(out exit)} ], [ "done\n", 0 ], 'or linked before us';
is scalar(() = $blind->{err} =~ /^redspy: .*libjemalloc.*link order/mg), 1, 'with the same warning';

spew('redspy.pc', "prefix=$ROOT/build\n", slurp("$ROOT/lib/redspy.pc.in"));
my @flags = split ' ', must(qw(pkg-config --libs ./redspy.pc))->{out};
my $unaware = spew("$SCRATCH/unaware.c", "int main(void) { return 0; }\n");
like run(compile($unaware, '-Wl,--as-needed', @flags))->{err}, qr/redspy report/,
    "pkg-config's flags outlast --as-needed";

done_testing;
