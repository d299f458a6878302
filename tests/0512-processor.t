# Host safety: the processor's wide registers, and its control-flow protection.
use strict;
use warnings;
use File::Basename qw(basename);
use Test::More;
use Redspy;
use Safety;

my $vectors = build('vectors.c', '-O2', '-Wl,-z,now');
my %probed = (REDSPY_PROBES => 'div');
my $run = unharmed({ with => \%probed }, $vectors, 'wide_registers');
ok scalar records($run->{folder}, $_), "there are records of $_" for qw(registers division);

# An image with AVX-512 is 2,688 bytes, which would not fit beside the frames of either.
$run = preloaded({ env => \%probed }, $vectors, 'depths');
my ($look, $division) = $run->{out} =~ /^(\d+) (\d+)$/m or die $run->{err};
ok $_->[1] > 256 && $_->[1] < 2560, "$_->[0] takes $_->[1] bytes of the stack"
    for [ 'REDSPY_REGS', $look ], [ 'a probe', $division ];

# One object without the note takes it from the library, and shadow stacks from its host.
spew('page.html', '');
for my $source (glob "'$ROOT'/lib/*/*.S '$ROOT'/tools/*/*/*.S") {
    my $object = compile($source, qw(-c -fcf-protection), "-I$ROOT/lib");
    like must(qw(readelf -n), $object)->{out}, qr/IBT, SHSTK/, basename($source) . ' has its CET note';
}

done_testing;
