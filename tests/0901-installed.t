# Installed to an odd prefix, redspy builds and runs the example of each language, and uninstalls.
use strict;
use warnings;

use File::Find qw(find);
use Redspy;
use Test::More;
use Text::ParseWords qw(shellwords);

# Staged and then moved, so that nothing can refer to where it was built or staged.
my $prefix = "$SCRATCH/a prefix";
my @make = ('make', '-s', '-C', $ROOT, "PREFIX=$prefix");
must(@make, 'install', "DESTDIR=$SCRATCH/stage");
rename "$SCRATCH/stage$prefix", $prefix or die "rename: $!";
local $ENV{PKG_CONFIG_PATH} = "$prefix/lib/pkgconfig";
my @flags = shellwords(must(qw(pkg-config --cflags --libs redspy))->{out});
like(must('man', '-M', "$prefix/share/man", '-w', 'redspy_snapshot')->{out}, qr/redspy\.3/, 'man finds a function');

my $examples = "$ROOT/tests/examples";
my %languages = (
    C => [ [ 'gcc', "$examples/histogram.c" ], "99683 of 100000 bins hold the same count\n",
        { counts => [ 100_000, 2, 0, 99_683 ] } ],
    'C++' => [ [ 'g++', "$examples/particles.cpp" ], '',
        { 'charges.data()' => [ 10_000, 2, 0, 9_999 ], 'particles[].mass' => [ 10_000, 1, 1.5, 10_000 ] } ],
    Fortran => [ [ 'gfortran', '-std=f2018', "$prefix/include/redspy.f90", "$examples/ocean.f90" ],
        "2 temperatures\n", { temperature => [ 20_000, 2, 4, 19_800 ], land => [ 20_000, 2, 0, 19_000 ] } ],
    Python => [ undef, '', { one_hot => [ 200_000, 2, 0, 180_000 ] } ],
);
for my $language (sort keys %languages) {
    my ($build, $output, $arrays) = @{ $languages{$language} };
    must(@$build, qw(-g -Wall -Wextra -Werror), '-Wl,--as-needed', @flags) if $build;
    my @command = $build ? './a.out'
        : ("$prefix/bin/redspy", qw(run -o Python -- /usr/bin/python3), "$examples/one_hot.py");
    my $run = run({ env => { REDSPY_OUTPUT => $language } }, @command);
    is_deeply([ @$run{qw(exit out)} ], [ 0, $output ], "$language runs") or diag $run->{err};
    like($run->{err}, qr/\Q$_\E: .* redundant/, "$language: the summary shows $_") for sort keys %$arrays;
    is_deeply({ map { $_->{name} => [ @$_{qw(elements distinct)}, @{ $_->{groups}[0] }{qw(value count)} ] }
            @{ report($language)->{arrays} } }, $arrays, "$language: the figures");
    like($run->{err}, qr/analysed at ocean \(ocean\.f90:\d+\)/, "Fortran leads with the user's frame")
        if $language eq 'Fortran';
}

must('gcc', "$ROOT/tests/programs/api/macros.c", '-Wl,--as-needed', @flags);
like(run('./a.out')->{err}, qr/reals/, 'the flags link the library for the macros alone');

must(@make, 'uninstall');
my @left;
find(sub { push @left, $File::Find::name unless -d }, $prefix);
is_deeply(\@left, [], 'uninstall leaves no file');

done_testing;
