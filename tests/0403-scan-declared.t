# Declared types win over guesses, fields are named, and the API's arrays get the same advice.
use strict;
use warnings;

use Redspy;
use Test::More;

my $run = profile('--', compile('programs/scan/declared.cpp', @LINK));
is $run->{exit}, 0, 'runs';
my $report = report($run->{folder});
my %findings = map { $_->{object}{symbol} // 'vector' => $_ } @{ $report->{findings} };
is_deeply [ sort keys %findings ], [qw(alternating cells vector)], 'statics and the vector';

sub brief { return "@{ $_[0] }{qw(pattern savable_bytes)} @{ $_[0]{element} }{qw(size declared)}" }
is brief($findings{alternating}), 'narrow 1200000 4 1', 'a static is read at its declared width';
is brief($findings{vector}), 'narrow 1200000 8 1', 'and so is a std::vector';
is brief($findings{cells}), 'fields 2600000 24 1', 'a struct has its declared size';
like $findings{cells}{advice},
    qr/^narrow kind \(offset 8\) to uint8_t; drop version \(offset 12\), constant; narrow owner \(offset 16\) to uint16_t;/,
    'and its members are named';
like $run->{err}, qr/narrow +main \(declared\.cpp:\d+\)/, "the user's frame leads, not the allocator's";

is_deeply [ map { [ @$_{qw(name pattern savable_bytes)} ] } @{ $report->{arrays} } ],
    [ [ 'kind', 'narrow', 600_000 ], [ 'energy', undef, undef ], [ 'version', 'constant', 800_000 ] ],
    'arrays get a pattern where one holds';
like $run->{err}, qr/narrow, could save 585\.9 KiB: values 0\.\.4; try uint8_t/, 'and advice';

for my $compiler (qw(g++ clang++)) {
    $report = report(profile('--', compile({ cc => $compiler }, 'programs/scan/parts.cpp', @LINK))->{folder});
    is_deeply [ map { brief($_) . ' ' . $_->{advice} =~ s/; (then|put|that).*| \(offset \d+\)//gr } @{ $report->{findings} } ],
        [ 'fields 3200000 16 1 drop imag, always 0',
            'fields 1600000 32 1 drop 8 bytes at offset 16, in position, always 0',
            'fields 800000 8 1 drop 8 bytes at offset 8, always 0' ],
        "$compiler: complex numbers, array members and rows, and neither locks nor strings";
}

done_testing;
