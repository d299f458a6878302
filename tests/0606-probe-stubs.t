# Programs written for CCTLib's Pin client run unchanged: their own stubs are hooked.
use strict;
use warnings;

use Redspy;
use Test::More;

my $SOURCE = 'programs/probes/pin_client.c';
my $WEAK = '-DKEEP=__attribute__((weak))';

for my $build ([qw(gcc -O0)], [qw(g++ -O0)], [qw(clang -O0)], [ qw(gcc -O2), $WEAK ],
    [ qw(gcc -O1 -fno-pie -no-pie), $WEAK ], [ qw(g++ -O2 -fcf-protection), $WEAK ],
    [ qw(gcc -O2 -fno-asynchronous-unwind-tables), $WEAK ])
{
    my ($compiler, @flags) = @$build;
    my $program = compile({ cc => $compiler }, $SOURCE, @flags);
    my $result = preloaded($program);
    is_deeply [ @$result{qw(exit out)} ], [ 0, must($program)->{out} ], "@$build: the native output";
    my $report = report($result->{folder});
    is_deeply [ map { [ @$_{qw(name elements distinct type_size)}, 0 + $_->{approx} ] } @{ $report->{arrays} } ],
        [ [ 'grid', 10, 3, 4, 0 ], [ 'field', 100, 1, 8, 1 ] ], 'both arrays are analysed';
    is_deeply [ map { [ $_->{calls}, $_->{context}[0]{line} ] } @{ $report->{registers} } ],
        [ [ 12000, line_of($SOURCE, 'the line of the registers') ] ], 'and the registers, at every call';
    is_deeply [ @{ $report->{arrays}[0]{context}[0] }{qw(function line)} ],
        [ 'main', line_of($SOURCE, 'the line of grid') ], 'the context is the caller';
    unlike $result->{err}, qr/stub/, 'nothing is warned of';
}

my $result = preloaded(compile($SOURCE, '-O2'));
like $result->{err}, qr/the stub $_ was never called/, "the deleted calls of $_ are warned of"
    for qw(Analyze_this_array Analyze_regs);

my $lookalikes = spew("$SCRATCH/lookalikes.c", <<'C');
void copy(void) __asm__("Analyze_regs.constprop.0"), start(void) __asm__("_GLOBAL__sub_I_Analyze_regs");
void copy(void) {}
void start(void) {}
int Analyze_regs_count;
int main(void) { copy(); start(); return Analyze_regs_count; }
C
$result = preloaded({ env => { LD_DEBUG => 'files' } }, compile($lookalikes, '-O0'));
is_deeply [ $result->{exit}, records($result->{folder}, 'registers') ], [0],
    'clones, initialisers and variables are not stubs';
unlike $result->{err}, qr/libZydis.*dynamically loaded/, 'so nothing is decoded';

done_testing;
