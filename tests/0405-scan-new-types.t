# A new type suits every value that its site was seen to hold.
use strict;
use warnings;

use Redspy;
use Test::More;

my $MIB = 1 << 20;
my $program = compile('programs/scan/retyped.c', @LINK);

sub findings {
    my $run = profile({ timeout => 60 }, '--', $program, @_);
    is $run->{signal} || $run->{exit}, 0, "@_: runs";
    return grep { !$_->{fading} } @{ report($run->{folder})->{findings} };
}

my @ranges = (
    [ 'moments 0 249 -100 99', 'values -100..249: try int16_t ' . 2 * $MIB ],
    [ 'moments 60000 60000 0 255', 'values 0..60000: try uint16_t ' . 2 * $MIB ],
    [ 'moments 0 249 0 99', 'values 0..249: try uint8_t ' . 3 * $MIB ],
    [ 'smaller -2147483648 2147483647 0 99', '' ],
    [ 'smaller 0 60000 0 99', 'values 0..60000: try uint16_t ' . 2 * $MIB ],
    [ 'siblings 0 99 -30000 30000', 'values -30000..30000: try int16_t ' . 4 * $MIB ],
    [ 'processes 0 249 -100 99', 'values -100..249: try int16_t ' . 2 * $MIB ],
    [ 'processes 0 99 -2147483648 2147483647', '' ],
);
for (@ranges) {
    my ($story, $expected) = @$_;
    my @found = map { "$_->{evidence}: " . $_->{advice} =~ s/;.*//r . " $_->{savable_bytes}" }
        findings(split ' ', $story);
    is "@found", $expected, $story;
}

my @fields = (
    [ swapped => '' ],
    [ two_constants => 'narrow id (offset 0) to uint8_t' ],
    [ mixed_signs => '' ],
    [ negative => 'narrow id (offset 0) to int8_t' ],
    [ huge => '' ],
    [ ordinary => 'narrow weight (offset 8) to float' ],
);
for (@fields) {
    my ($story, $expected) = @$_;
    is join(' ', map { $_->{advice} =~ s/; then repack.*//r } findings($story)), $expected, $story;
}

spew('cells.F90', <<'END');
program cells
    integer(8), allocatable :: kinds(:)
    real(8), allocatable :: weights(:)
    logical, save :: wet(2**19)
    real(8) :: draws(1024)
    allocate(kinds(2**21))
    allocate(weights(2**20))
    do i = 0, 1023
        call random_number(draws)
        kinds(i * 2048 + 1 : i * 2048 + 2048) = int(60000 * [draws, draws**2])
        weights(i * 1024 + 1 : i * 1024 + 1024) = real(draws, 4)
        wet(i * 512 + 1 : i * 512 + 512) = draws(:512) > 0.5
    end do
    print *, sum(kinds), sum(weights), count(wet)
end
END
is_deeply [ map { $_->{advice} =~ s/;.*//r . " $_->{savable_bytes}" }
        @{ report(profile('--', compile({ cc => 'gfortran' }, "$SCRATCH/cells.F90"))->{folder})->{findings} } ],
    [ 'try integer(int32) ' . 8 * $MIB, 'try real(real32) ' . 4 * $MIB,
        'try logical(int8) or integer(int8) ' . 1.5 * $MIB ], 'Fortran has no uint16_t for 0..59999';

like profile('--', $program)->{err}, qr/never touched \(no RAM\): up to 68\.\d MiB at a time, at 3 sites/,
    'untouched memory adds up only where it is live together: the records and the larger block';

done_testing;
