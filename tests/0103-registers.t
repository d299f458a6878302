# Register redundancy has exact figures for known values, and the macro changes nothing.
use strict;
use warnings;

use Redspy;
use Test::More;

sub names { my ($prefix, @numbers) = @_; return [ map { "$prefix$_" } @numbers ] }

my $lazy = compile('programs/api/lazy.c', '-O2', '-Wl,-z,lazy', @LINK);
my $run = profile(qw(-q --), $lazy);
is($run->{exit}, 0, 'the first call keeps r10 and r11');
my @sites = @{ report($run->{folder})->{registers} };
is(scalar @sites, 2, 'two call sites are two contexts');
ok((grep { "@$_" =~ /r10 r11/ } @{ $_->{equal} }), 'and the first call of each sees them') for @sites;

SKIP: {
    skip 'the scenes load YMM registers', 1 unless slurp('/proc/cpuinfo') =~ /\bavx\b/;
    my $program = compile('programs/api/registers.c', @LINK);
    $run = profile(qw(-q --), $program);
    is_deeply([ @$run{qw(exit out)} ], [ 0, '' ], 'registers, flags, red zone and FP state are kept');

    my %scene = map { $_->{context}[0]{function} => $_ } @{ report($run->{folder})->{registers} };
    my $empty = names(st => 0 .. 7);
    my %expected = (
        all_different => [ 1, 0, 7 / 8, 0, [$empty] ],
        upper_halves => [ 1, 0, 7 / 8, 12 / 16,
            [ $empty, map { names(ymm => 4 * $_ .. 4 * $_ + 3) } 0 .. 3 ] ],
        high_registers => [ 1, 2 / 16, 7 / 8, 7 / 16, [ [qw(rax r10 r11)], $empty, names(ymm => 0 .. 7) ] ],
        loaded_x87 => [ 1, 0, 2 / 8, 0, [ names(st => 4 .. 6) ] ],
        changing => [ 1000, 1.5 / 16, 7 / 8, 0, [ [qw(rcx rdx)], $empty ] ],
        plain_call => [ 1, 1 / 16, 7 / 8, 0, [ [qw(rbp r15)], $empty ] ],
    );
    for my $name (sort keys %expected) {
        is_deeply([ @{ $scene{$name} }{qw(calls general x87 simd equal)} ], $expected{$name}, $name);
        is(join(' ', functions_of($scene{$name}{context})), "$name play main <program root>", "$name: context");
    }
}

done_testing;
