# Each pattern is found with the right saving, and its near miss is not, whether or not the program
# frees its arrays.
use strict;
use warnings;

use Redspy;
use Test::More;

my $BYTES = 2_400_000;
my $program = compile('programs/scan/patterns.c', '-g1');    # lines, but no types

# name => [pattern, element type, savable bytes, advice]
my %found = (
    minus_zero => [ 'zero', 'double', $BYTES, qr/drop it/ ],
    zero => [ 'zero', 'byte', $BYTES, qr/calloc/ ],
    constant => [ 'constant', 'double', $BYTES, qr/one value/ ],
    sequence => [ 'sequence', 'int32', $BYTES, qr/first \+ i \* 3 / ],
    float_sequence => [ 'sequence', 'double', $BYTES, qr/i \* 0\.1 / ],
    copy => [ 'duplicate', 'double', $BYTES, qr/share one copy/ ],
    sparse => [ 'sparse', 'double', $BYTES - 15_000 * 12, qr/other 15,000 elements/ ],
    sparse_ones => [ 'sparse', 'int32', $BYTES - 12_000 * 8, qr/other 12,000 elements/ ],
    lone_value => [ 'sparse', 'double', $BYTES - 12, qr/other 1 element/ ],
    narrow => [ 'narrow', 'int32', $BYTES / 2, qr/uint16_t.*this input only/ ],
    narrow_signed => [ 'narrow', 'int64', $BYTES * 7 / 8, qr/try int8_t/ ],
    narrow_double => [ 'narrow', 'double', $BYTES / 2, qr/try float/ ],
    dictionary => [ 'dictionary', 'double', $BYTES * 7 / 8 - 200 * 8, qr/8-bit indexes/ ],
    runs => [ 'runs', 'double', $BYTES - 5000 * 12, qr/each run once/ ],
    near_runs => [ 'runs', 'double', $BYTES - 5000 * 12, qr/error of 1%/ ],
    (map { $_ => [ 'fields', 'record', $BYTES * 7 / 16, qr/^drop 4 bytes at offset 8, constant; narrow 4 bytes at offset 12 to uint8_t; then/ ] }
        qw(cycling_tenths cycling_fields)),
    fields => [ 'fields', 'record', $BYTES * 13 / 32,
        qr/offset 8 to uint8_t; drop 4 bytes at offset 12, constant;.*offset 24 to uint16_t/ ],
);

sub findings_by_name {
    my $run = profile('--', $program, @_);
    is $run->{exit}, 0, "@_[0, 1] ...: runs";
    return { map { (functions_of($_->{object}{context}))[0] =~ s/^make_//r => $_ }
            @{ report('--all', $run->{folder})->{findings} } };
}

for my $ending (qw(keep free)) {
    my $findings = findings_by_name($ending, 'original', sort keys %found);
    is_deeply [ sort keys %$findings ], [ sort keys %found ], "$ending: one finding for each";
    for my $name (sort keys %found) {
        my ($pattern, $type, $savable, $advice) = @{ $found{$name} };
        my $finding = $findings->{$name} or next;
        is_deeply [ @$finding{qw(pattern blocks bytes resident_bytes)}, $finding->{element}{type} ],
            [ $pattern, 1, $BYTES, $BYTES, $type ], "$ending $name: pattern, size and type";
        # Neighbouring runs are within the tolerance now and then.
        cmp_ok abs($finding->{savable_bytes} - $savable), '<=', $name eq 'near_runs' ? 2000 : 0,
            "$ending $name: saving";
        like $finding->{advice}, $advice, "$ending $name: advice";
    }
    is_deeply $findings->{narrow}{patterns}, [qw(narrow dictionary)], 'all that hold are listed';
    like $findings->{copy}{duplicate_of}{context}[0]{function}, qr/original/, 'the original is named';

    $findings = findings_by_name($ending,
        qw(outlier original near_copy dense random_bits random_floats text pointers broken_sequence));
    ok !grep({ $_ eq 'sequence' } @{ delete($findings->{broken_sequence})->{patterns} }),
        "$ending: one wrong step defeats sequence";
    ok !grep({ $_ eq 'sparse' } @{ delete($findings->{dense})->{patterns} }),
        "$ending: 87.5% is not sparse";
    is_deeply [ keys %$findings ], [], "$ending: outliers, noise, text and pointers are no findings";
}

my $run = profile('--', $program, qw(free narrow));
like $run->{err}, qr/\d+% inspected in \d+ snapshots?\nPeak could fall by 1\.1 MiB \(\d+%\)/,
    'the summary has its headline';
like $run->{err}, qr/narrow +make_narrow \(patterns\.c:\d+\).*\n +int32\[600,000\] \(guessed\), values 0\.\.1998/,
    'and the finding';
my ($contents) = grep { $_->{bytes} == $BYTES } reverse records($run->{folder}, 'contents');
is scalar(grep { ($_ // 0) >= 50 } @{ $contents->{map} }), 64, 'the map shows the empty upper halves';

sub ids {
    my $findings = report(profile('--', @_, qw(keep narrow sparse))->{folder})->{findings};
    return [ map { $_->{id} } @$findings ];
}
my $moved = spew("$SCRATCH/moved.c", "\n" x 7, "int padding(int x) { return x * x; }\n",
    slurp("$ROOT/tests/programs/scan/patterns.c"));
my $ids = ids($program);
isnt $ids->[0], $ids->[1], 'sites have their own ids';
is_deeply ids(compile($moved, '-g1')), $ids, 'which survive a rebuild that moves lines';

for my $allocator (qw(jemalloc tcmalloc)) {
    my $linked = compile({ output => $allocator }, 'programs/scan/patterns.c', '-g1', @{ $ALLOCATORS{$allocator} });
    my $findings = report(profile('--', $linked, qw(free narrow dictionary text))->{folder})->{findings};
    is_deeply [ map { $_->{pattern} } @$findings ], [qw(dictionary narrow)], "under $allocator";
}

must('strip', $program);
is report(profile('--', $program, qw(keep narrow))->{folder})->{findings}[0]{savable_bytes},
    $BYTES / 2, 'a stripped program gets its findings';
is_deeply report(profile(qw(--no-scan --), $program, qw(keep narrow))->{folder})->{findings}, [],
    '--no-scan finds nothing';

done_testing;
