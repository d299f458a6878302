# A fence in a loop that only loads.
use strict;
use warnings;

use Probes;
use Redspy;
use Test::More;

for my $compiler (qw(gcc clang)) {
    my $fences = by_function(probed('fence', compile({ cc => $compiler }, 'programs/probes/fenced_loops.c'))->{report}{fences});
    my ($loading, $storing) = map { $fences->{$_}[0] } qw(only_loads also_stores);
    is "$loading->{verdict} $loading->{reason}", 'over-synchronized loop-only-loads', "$compiler: a loop that only loads";
    like $loading->{advice}, qr/leave the loop/, 'is told to move its fence';
    is $storing->{verdict}, 'needed', 'and one that stores is not';
}

done_testing;
