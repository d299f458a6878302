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

my $linked = compile(spew("$SCRATCH/linked.c", 'int plugin_divide(int); int main(void) { return plugin_divide(0); }'),
    "$SCRATCH/plugins/lib8.so");
is_deeply by_module(probed('div', $linked)), { 'lib8.so' => '2 by 8' }, 'a linked library is probed in time too';

compile({ output => 'plugins/libtext.so' }, 'programs/probes/plugin.c', qw(-shared -fno-pic -mcmodel=large),
    '-Wl,-z,notext');
$result = probed('div', $loading[0], 'libtext.so');
is $result->{out}, must($loading[0], 'libtext.so')->{out}, 'one with text relocations works';
is_deeply [ map { /libtext.so is not probed.*text relocations/ ? 1 : $_ } @{ $result->{report}{processes}[0]{notices} } ],
    [1], 'unprobed, as is said once';

# This library's constructor runs before redspy's.
sub spinning {
    my $library = compile({ output => 'libspinner.so' }, 'programs/probes/spinner.c', qw(-shared -fPIC),
        '-Wl,-z,initfirst', @_);
    return compile(spew("$SCRATCH/spinning.c", 'int spinner_stop(void); int main(void) { return spinner_stop(); }'),
        $library);
}
my $spinning = spinning();
is_deeply [ map { [ $_->{exit}, scalar @{ $_->{report}{divisions} } ] } map { probed('div', $spinning) } 1 .. 15 ],
    [ ([ 0, 2 ]) x 15 ], 'code is patched under running threads';
$result = probed('div', spinning('-DFILL=sigfillset'));
is_deeply [ $result->{exit}, @{ $result->{report}{divisions} } ], [0], 'but not if a trap could kill them';
like $result->{report}{processes}[0]{notices}[0], qr/may have SIGTRAP blocked/, 'which is said';

my $endings = compile('programs/probes/endings.c');
my %expected = (return => [100], _exit => [100], SIGTERM => [100], fork => [ 10, 100 ], vfork => [110],
    spawn => [ 100, 100 ], exec => [ 100, 100 ], 'failed-exec' => [ 100, 110 ]);
for my $how (sort keys %expected) {
    $result = probed('div', $endings, $how);
    is_deeply [ $result->{exit}, $result->{signal} ], $how eq 'SIGTERM' ? [ undef, 15 ] : [ 0, 0 ],
        "$how: the status";
    is_deeply [ sort { $a <=> $b } map { $_->{executions} } grep { $_->{exact} } records($result->{folder}, 'division') ],
        $expected{$how}, 'the records';
    is_deeply [ map { $_->{executions} } @{ $result->{report}{divisions} } ],
        [ $how eq 'failed-exec' ? 110 : sum0 @{ $expected{$how} } ], 'one finding';
}

for my $how (qw(failed-exec-SIGKILL SIGKILL)) {
    $result = probed('div,fence', $endings, $how);
    my ($interim) = @{ $result->{report}{divisions} };
    is_deeply [ $result->{signal}, 0 + $interim->{exact}, $interim->{divisors}[0]{value} ], [ 9, 0, 2 ],
        "$how leaves interim counts, marked inexact";
    ok $interim->{executions} > ($how =~ /exec/ ? 100 : 0) && $interim->{executions} < 1100, 'which are the latest written';
}
like tool('report', $result->{folder})->{out}, qr/\A(?!.*(Fences|sites? found)).*^Divisions: at least/ms,
    'and are shown, with no false zero beside them';

my $confined = compile('programs/probes/confined.c');
$result = probed('div,fence', $confined);
SKIP: {
    skip 'seccomp is not available', 2 if ($result->{exit} // 0) == 77;
    is_deeply [ @$result{qw(exit out)} ], [ 0, "code restored\n" ], 'a strict seccomp filter ends all probing';
    is $result->{report}{divisions}[0]{executions}, 100, 'after the counts are written';
}

done_testing;
