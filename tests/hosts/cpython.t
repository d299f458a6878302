# CPython's own tests of threads, processes, signals, frames and memory end the same way, one by one.
use strict;
use warnings;
use Test::More;
use Redspy;
use Safety;

# For each test in regrtest's JUnit report, how it ended.
sub outcomes {
    my ($how, $module, @variables) = @_;
    unlink 'results.xml';
    my $run = $how->({ timeout => 900, env => { REDSPY_QUIET => 1, @variables } },
        qw(/usr/bin/python3 -m test --junit-xml), "$SCRATCH/results.xml", "test_$module");
    my %outcomes;
    for (split /<testcase /, -e 'results.xml' ? slurp('results.xml') : '') {
        my ($name) = /^name="([^"]*)"/ or next;
        $outcomes{$name} = /<(failure|error|skipped)\b/ ? $1 : 'passed';
    }
    return (\%outcomes, $run);
}

sub counted {
    my %counts;
    $counts{$_}++ for values %{ $_[0] };
    return join ', ', map {"$counts{$_} $_"} sort keys %counts;
}

for my $module (@ARGV ? @ARGV : qw(threading subprocess os signal mmap ctypes thread fork1 embed generators coroutines
    asyncgen frame code sys_settrace exceptions gc weakref importlib bytes unicode dict list array json re
    pickle zlib tracemalloc faulthandler)) {
    my ($native, $native_run) = outcomes(\&run, $module);
    my ($loaded, $run) = outcomes(\&preloaded, $module);
    diag "test_$module: natively ", counted($native), '; with redspy ', counted($loaded);
    ok +(grep { $_ eq 'passed' } values %$native), "test_$module runs";
    is_deeply [ $loaded, $run->{exit} ], [ $native, $native_run->{exit} ], 'each test ends the same way'
        or diag $run->{out}, $run->{err};
    ok scalar records($run->{folder}, 'snapshot'), 'the library was at work';
    my ($sampled, $sampled_run) = outcomes(\&preloaded, $module, REDSPY_PROBES => 'stores,loads,calls');
    is_deeply [ $sampled, $sampled_run->{exit} ], [ $native, $native_run->{exit} ], 'and when it is sampled'
        or diag $sampled_run->{out}, $sampled_run->{err};
    ok +(grep { $_->{bursts} } records($sampled_run->{folder}, 'work')), 'which it was';
}

done_testing;
