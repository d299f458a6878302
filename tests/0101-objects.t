# Every kind of object resolves from an interior pointer to its requested size, under each allocator.
use strict;
use warnings;

use Redspy;
use Test::More;

my $library = compile({ output => 'libtable.so' }, 'programs/api/library.c', qw(-shared -fPIC));
my $object = compile({ output => 'objects.o' }, 'programs/api/objects.cpp', qw(-c -O0 -std=c++17 -w));

for my $allocator (sort keys %ALLOCATORS) {
    must('g++', '-o', $allocator, $object, $library, @LINK, @{ $ALLOCATORS{$allocator} });
    my $run = profile(qw(-q --no-scan --max-ranges 1 --), "./$allocator", $allocator eq 'jemalloc' ? 1 : ());
    is($run->{exit}, 0, "$allocator: runs");
    is($run->{out}, '', "$allocator: every live object is found, and no dead one");

    my @arrays = records($run->{folder}, 'array');
    cmp_ok(scalar @arrays, '>', 1000, "$allocator: the calls are recorded");
    my @wrong = grep {
        my ($kind, $bytes, $label) = split ' ', $_->{name}, 3;
        my $found = $_->{object};
        $found->{kind} ne $kind || $found->{bytes} != $bytes || $_->{elements} != $bytes
            || ($kind eq 'static' ? $found->{symbol} !~ /$label/ : !$found->{context})
    } @arrays;
    is_deeply([ map { "$_->{name}: $_->{object}{kind} $_->{object}{bytes}" } @wrong ], [],
        "$allocator: kinds, sizes, symbols and contexts");
}

for my $compiler (qw(gcc clang)) {
    my $program = compile({ cc => $compiler }, 'programs/api/contexts.c', '-O2', $library, @LINK);
    my $run = profile(qw(-q --), $program);
    my %stack = map { $_->{name} => join ' ', functions_of($_->{object}{context}) }
        @{ report($run->{folder})->{arrays} };
    like($stack{early}, qr/^construct_library /, "$compiler: a library's constructor");
    like($stack{handler}, qr/^handler .* main <program root>$/, "$compiler: across a signal stack");
    is($stack{realigned}, 'realigned main <program root>', "$compiler: a realigned frame");
    is($stack{deep}, 'nested ' x 201 . 'main <program root>', "$compiler: 200 frames");
    is($stack{'too deep'}, 'nested ' x 256 . '<partial call paths>', "$compiler: cut at 256 frames");
    is($stack{small}, 'main <program root>', "$compiler: a small block");
}

done_testing;
