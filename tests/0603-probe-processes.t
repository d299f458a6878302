# Probes follow libraries, threads and processes, and count nothing twice.
use strict;
use warnings;

use List::Util qw(sum0);
use Probes;
use Redspy;
use Test::More;

sub by_module {
    my ($result) = @_;
    return { map { $_->{context}[0]{module} =~ s{.*/}{}r => "$_->{executions} by $_->{divisors}[0]{value}" }
            @{ $result->{report}{divisions} } };
}

mkdir 'plugins';
compile({ output => "plugins/lib$_.so" }, 'programs/probes/plugin.c', qw(-shared -fPIC), "-DDIVISOR=$_")
    for 8, 9;
my @loading = (compile('programs/probes/loading.c', '-Wl,--enable-new-dtags,-rpath,$ORIGIN/plugins'),
    qw(lib8.so lib9.so));
my $result = probed('div', @loading);
is $result->{out}, must(@loading)->{out}, 'libraries are found through RUNPATH, and work';
is_deeply by_module($result),
    { loading => '1000000 by 3', 'lib8.so' => '500 by 8', 'lib9.so' => '500 by 9' },
    'each is probed before its constructor, every time that it is loaded';
is_deeply site_counts($result->{report}), [ 3, 3, 0, 0 ], 'and has one site all along';
is_deeply by_module(probed('div', '--probe-module', 'lib9*', @loading)), { 'lib9.so' => '500 by 9' },
    '--probe-module narrows by name';
is_deeply [ sort keys %{ by_module(probed('div', '--probe-module', '*/plugins/*', @loading)) } ],
    [qw(lib8.so lib9.so)], 'or by path';

my $spinner = compile({ output => 'libspinner.so' }, 'programs/probes/spinner.c', qw(-shared -fPIC));
my $spinning = compile(spew("$SCRATCH/spinning.c", 'int spinner_stop(void); int main(void) { return spinner_stop(); }'),
    $spinner);
my @runs = map { profile(qw(-q --no-scan --probe div), $spinning) } 1 .. 15;
is_deeply [ map { [ $_->{exit}, scalar @{ report($_->{folder})->{divisions} } ] } @runs ],
    [ ([ 0, 2 ]) x 15 ],
    'code is patched under running threads';

my $endings = compile('programs/probes/endings.c');
my %expected = (return => [100], _exit => [100], SIGTERM => [100], fork => [ 10, 100 ], vfork => [110],
    spawn => [ 100, 100 ], exec => [ 100, 100 ], 'failed-exec' => [ 100, 110 ]);
for my $how (sort keys %expected) {
    $result = probed('div', $endings, $how);
    is_deeply [ $result->{exit}, $result->{signal} ], $how eq 'SIGTERM' ? [ undef, 15 ] : [ 0, 0 ],
        "$how: the status";
    is_deeply [ sort { $a <=> $b } map { $_->{executions} } records($result->{folder}, 'division') ],
        $expected{$how}, 'the records';
    is_deeply [ map { $_->{executions} } @{ $result->{report}{divisions} } ],
        [ $how eq 'failed-exec' ? 110 : sum0 @{ $expected{$how} } ], 'one finding';
}

done_testing;
