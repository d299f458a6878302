# A fence in a loop that only loads, and the cache of searches.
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

my (undef, $options, @python) = @{ (real_programs(20000))[2] };

sub outcome {
    my $result = probed({ env => { PYTHONHASHSEED => 1, @_ } }, 'div,fence', '--', @python);
    my ($module) = grep { $_->{path} =~ /python/ } records($result->{folder}, 'probe_sites');
    return [ $result->{out}, $module->{code_bytes}, recorded_sites($module), $result->{report}{divisions}[0]{executions} ];
}

my $searched = outcome(REDSPY_CACHE => 'none');
is_deeply [ glob "$ENV{REDSPY_CACHE}/* none" ], ['none'], 'a relative name turns the cache off';
is_deeply outcome(), $searched, 'a first run finds the same';
my ($file) = glob "$ENV{REDSPY_CACHE}/*.sites";
utime 1, 1, $file or die "no memo was written";
is_deeply outcome(), $searched, 'and so does one that recalls it';
is + (stat $file)[9], 1, 'without searching again';
my $whole = slurp($file);
spew($file, substr($whole, 0, -9), 'x' x 9);
is_deeply outcome(), $searched, 'a damaged file is ignored';
ok slurp($file) eq $whole, 'and replaced';

done_testing;
