# A saving is not made to look larger or surer than it is.
use strict;
use warnings;

use Redspy;
use Test::More;

my $program = compile('programs/scan/savings.c', @LINK);
my %run = map { $_ => profile('--', $program, $_) } qw(constant late noisy tiny small cycle);

sub patterns { return [ map { "$_->{pattern} $_->{element}{size}" } @{ report($run{ $_[0] }{folder})->{findings} } ] }
sub budget { return tool(qw(check --allow-partial --max-savable 1M), $run{ $_[0] }{folder})->{exit} }

is_deeply(patterns('constant'), ['constant 8'], 'a constant double is not two alternating floats');
like($run{constant}{err}, qr/^Peak could fall by 8.0 MiB \(\d+%\)$/m, 'it is live at the peak');
like($run{late}{err}, qr/^Could save 8.0 MiB, but the peak would not fall$/m, 'unless a higher one came first');

is_deeply(patterns('cycle'), ['narrow 4'], 'integers in a cycle are not taken in pairs');

is_deeply(patterns('noisy'), ['runs 8'], 'values within the tolerance are a finding');
like($run{noisy}{err}, qr/^No sure saving/m, 'but not part of the total');
is_deeply([ map { 0 + report($run{$_}{folder})->{findings}[0]{lossy} } qw(noisy constant) ], [ 1, 0 ], 'as the JSON says');
is_deeply([ budget('noisy'), budget('constant') ], [ 0, 1 ], 'nor of a budget');

is_deeply(patterns('tiny'), ['overhead 8'], 'blocks of the smallest chunk size cannot shrink, but could be pooled');
is_deeply(patterns('small'), ['narrow 8'], 'larger ones can');

like(tool('report', map { $_->{folder} } @run{qw(constant late)})->{out}, qr/more than one run/, 'merged runs are pointed out');
unlike(tool('report', $run{late}{folder})->{out}, qr/more than one run/, 'and one is not');

# The advice for an analysed array rests on all of it, however little is read a second time.
my $arrays = compile(spew("$SCRATCH/arrays.c", <<'END'), @LINK);
#include <redspy.h>
enum { COUNT = 1 << 18 };
static long runs[COUNT], wide[COUNT], mixed[COUNT], sparse[COUNT], constant[COUNT];
int main(void)
{
    for (long i = 0; i < COUNT; i++) {
        runs[i] = wide[i] = i / 4 * 7919 % 5000;
        mixed[i] = i * 7919 % 5000;
        sparse[i] = i > COUNT / 2 && i % 64 == 0 ? i << 32 : 7;
        constant[i] = -5;
    }
    runs[COUNT - 1] = mixed[COUNT - 1] = -70000;
    wide[COUNT - 1] = 1L << 40;
    REDSPY_ARRAY(runs), REDSPY_ARRAY(wide), REDSPY_ARRAY(mixed), REDSPY_ARRAY(sparse), REDSPY_ARRAY(constant);
}
END
is_deeply([ map { join ' ', grep { defined } @$_{qw(name pattern savable_bytes)} }
        @{ report(profile(qw(-q --), $arrays)->{folder})->{arrays} } ],
    [ 'runs narrow 1048576', 'wide', 'mixed narrow 1048576', 'sparse sparse ' . (2**21 - 2047 * 12), 'constant constant 2097152' ],
    'a last element decides the advice for an array');

done_testing;
