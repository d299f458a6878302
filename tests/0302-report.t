# redspy report, as JSON, text and CCTLib's format, on profiles whose every figure is known.
use strict;
use warnings;
use Test::More;
use Profiles;
use Redspy;

sub text { return tool('report', @_)->{out} }
sub with { return spew('with.jsonl', sample_profile(), @_) }

sub frame {
    my ($function, $line, $offset, $inlined) = @_;
    return { function => $function, file => '/src/app.c', line => $line, module => '/nowhere/app',
        offset => $offset, inlined => $inlined // FALSE, fake => FALSE, kind => 'native' };
}

my $sample = spew('sample.jsonl', sample_profile());
my $report = report($sample);
my $main = frame('main', 30, 16);
is $report->{schema}, 1, 'the schema';
is_deeply $report->{$_}, [], "$_ is there although empty" for qw(findings untouched divisions fences);
my %process = (pid => 100, host => 'node', rank => undef, command => [ './app', '-n' ],
    complete => TRUE, peak_rss_bytes => 8 << 20, snapshots => []);
is_deeply { %{ $report->{processes}[0] }{ keys %process } }, \%process, 'the process';
is $report->{processes}[0]{overhead}{memory_ratio}, 0.25, 'its memory ratio';
my %array = (name => 'grid', process => 0, thread => 0, context => [ frame('solve', 20, 32), $main ],
    object => { kind => 'heap', bytes => 40, symbol => undef, module => undef, file => undef,
        line => undef, context => [ frame('xmalloc', 3, 48, TRUE), frame('make_grid', 10, 48), $main ] },
    type_size => 4, stride => 4, approx => FALSE, tolerance => undef, elements => 10, distinct => 3,
    redundancy => 0.7, adjacent => 5, largest_group => 7, reported => TRUE,
    groups => [ { value => '0', count => 7, ranges => [ [ 0, 2 ], [ 5, 5 ], [ 7, 9 ] ] },
        { value => '5', count => 2, ranges => [ [ 3, 4 ] ] } ],
    adjacent_ranges => [ [ 1, 2 ], [ 4, 4 ], [ 8, 9 ] ], ranges_truncated => FALSE);
is_deeply { %{ $report->{arrays}[0] }{ keys %array } }, \%array, 'the array';
is_deeply $report->{registers}, [ { process => 0, thread => 0, context => [$main], calls => 2,
    general => 0.3125, x87 => 0.875, simd => 0.5, equal => [ [qw(rax rbx)] ] } ], 'the registers';
is_deeply [ map {"$_->{thread} $_->{calls}"} @{ report(with(register_call(context => 1, calls => 9),
    register_call(context => 1, thread => 1)))->{registers} } ], [ '0 9', '1 2' ],
    'a later record for a thread and context replaces the earlier';

my @values = ([ unsigned => 8, 'f' x 16, '18446744073709551615' ], [ signed => 8, 'f' x 16, '-1' ],
    [ signed => 1, '80', '-128' ], [ float => 8, '3fb999999999999a', '0.10000000000000001' ],
    [ float => 4, '3dcccccd', '0.10000000149011612' ], [ float => 8, '8000000000000000', '-0' ]);
with(map { array_call(name => "@$_", values => $_->[0], type_size => 0 + $_->[1],
    groups => [ { bits => $_->[2], count => 7, ranges => [], truncated => TRUE } ]) } @values);
my (undef, @arrays) = @{ report('with.jsonl')->{arrays} };
is_deeply [ map { $_->{groups}[0]{value} } @arrays ], [ map { $_->[3] } @values ], 'values';
ok $arrays[0]{ranges_truncated}, 'a cut list is marked';
is scalar(() = text('with.jsonl') =~ /value 0\.1 fills 7 elements \(70\.0%\), \.\.\./g), 2,
    'text shows no more digits than are needed';

with(map { array_call(name => "of $_->[0]", elements => $_->[0], distinct => $_->[1], adjacent => 0,
    largest_group => 0, groups => []) } [ 100, 10 ], [ 101, 10 ], [ 0, 0 ]);
is_deeply [ map { 0 + $_->{reported} } @{ report('with.jsonl')->{arrays} } ], [ 1, 0, 1, 0 ],
    'without a group, only redundancy above 0.9 is reported';
like text('with.jsonl'), qr/^(?!.*of 100:).*of 101:.*2 more not shown/s, 'text counts the rest';
like text('--all', 'with.jsonl'), qr/of 100: 90\.0%.*of 0: 0%/s, '--all shows them';

is text($sample), <<'END', 'the text';
redspy: app -n (pid 100), 0.100 s, peak RSS 8.0 MiB

Arrays: 1 of 1 analysed is redundant (1 call)

  grid: 70.0% redundant, 3 distinct in 10 elements of 4 B (40 B)
    value 0 fills 7 elements (70.0%) at 0-2, 5, 7-9
    value 5 fills 2 elements (20.0%) at 3-4
    same as the one before: 5 elements (50.0%) at 1-2, 4, 8-9
    in heap block of 40 B
    allocated at make_grid (app.c:10)
               < main (app.c:30)
     analysed at solve (app.c:20)
               < main (app.c:30)

Registers: 1 site

  general 31.2%, x87 87.5%, SIMD 50.0% redundant in 2 calls, thread 0
    always equal: rax rbx
     analysed at main (app.c:30)

Redundant bytes by data object
        28 B  <datacentric>
        28 B    <heap allocation>
        28 B      make_grid (app.c:10) < main (app.c:30)
END

like text(with(map { array_call(context => 2, distinct => $_) } 4, 5)),
    qr/^(?!.*grid:.*grid:).*3 calls: 70\.0% -> 60\.0% -> 50\.0%/s, 'repeated calls fold into a trend';
like text(with(array_call(name => 'a', distinct => 5), array_call(name => 'b', distinct => 9,
    object => { kind => 'static', symbol => '_ZN1n5tableE', module => 1, offset => 64 }))),
    qr/52 B +<datacentric>.*<heap allocation>.*4 B +<static variable>\n.*n::table\n +20 B +<unknown attribute>/s,
    'the data-centric view has each kind of object';
like text('--overhead', $sample),
    qr/detection +4\.00 ms +4\.0%.*objects +512\.0 KiB.*25\.0% of the application's.*1,234 hook calls/s,
    '--overhead';
like text('--overhead', $sample), qr/channel .* writing records.*took 1\.11 times as long/s, 'explains itself';

my $threads = with(register_call(thread => 1, context => 1, calls => 6, general => 6,
    equal => [ [qw(rax rbx rcx)], [ map {"st$_"} 0 .. 7 ] ]));
like text($threads), qr/general 12\.5%.* in 8 calls, 2 threads\n +always equal: rax rbx\n +analysed/,
    'the threads of one line are folded';
like text('--all', $threads), qr/thread 0.*thread 1.*st0 st1/s, 'but not with --all';
unlike text(with(register_call(context => 2, equal => [ [ map {"st$_"} 0 .. 7 ] ]))), qr/st0/,
    'an unused x87 stack goes without saying';
like text(with(array_call(approx => TRUE, tolerance => 0.01, values => 'float', name => 'f', groups =>
    [ map { { bits => $_, count => 4, ranges => [] } } qw(80000000 3f800000) ]))),
    qr/value -?0 fills.*about 1 fills/s, 'zeros are never approximate';
my $layers = with(context(id => 8, offset => 80), location(80, ['_start']),
    context(id => 9, parent => 8, offset => 96), location(96, [ 'redspy::analyze', 'redspy.f90', 60 ],
    [ 'heat', 'heat.f90', 7 ]), array_call(name => 'f', context => 9),
    module(id => 2, path => '/usr/lib/none/libz.so.1'), record('gap', module => 2, message => 'is bare'));
like text($layers), qr/analysed at heat \(heat\.f90:7\)\n\n.*1 of the system's binaries/s,
    "the root, our Fortran module and the system's gaps are left out";
like text('--all', $layers), qr/redspy::analyze.*<program root>.*libz\.so\.1 is bare/s, 'but not with --all';

mkdir 'job';
spew("job/redspy.node.$_.jsonl", sample_profile(rank => 3 - $_, pid => 0 + $_)) for 1 .. 3;
spew('job/notes.jsonl', "not a profile\n");
$report = report('job', 'job/redspy.node.1.jsonl');
is_deeply [ map { $_->{rank} } @{ $report->{processes} } ], [ 0 .. 2 ], 'processes: once each, by rank';
like text('job'), qr/3 calls in 3 processes, each 70\.0%/, 'one site in all of them is one entry';

like text(spew('shell.jsonl', header(command => ['sh'], pid => 99, start_ms => 1)), $sample),
    qr/\Aredspy: app -n .*; 1 other process\n/, 'the largest process leads';

is text('--format', 'cctlib', $sample), <<"END", "CCTLib's format";

./app -n

*************** Intra Array Redundancy of Thread 0 ***************
========== Selected Dataobjecy Redundancy ==========

Variable grid:\x20

2:0x10020::solve:/src/app.c:20
1:0x10010::main:/src/app.c:30
0:0x0::THREAD[0]_ROOT_CTXT::0
Red:0.70, unique value large index group:
Group 0: [0,2],[5,5],[7,9]
Group 1: [3,4]
redundant spatial indexes:[1,2],[4,4],[8,9]

----------------------------
*************** Intra Registers Redundancy of Thread 0 ***************
========== ==========

1:0x10010::main:/src/app.c:30
0:0x0::THREAD[0]_ROOT_CTXT::0
 general registers redundancy: 0.31

 X87 registers redundancy: 0.88

 SIMD registers redundancy: 0.50

----------------------------
END
like text('--format', 'cctlib', with(array_call(name => 'dull', thread => 2, groups => []))),
    qr/^(?!.*dull).*Thread 2 /s, 'which has every thread, and only reported arrays';

done_testing;
