# Host safety: reading the host's memory, its signals, and a kernel that refuses things.
use strict;
use warnings;
use Test::More;
use Redspy;
use Safety;

my $memory = build('memory.c', '-lm');
my $refusal = qr/\Aredspy: .*guarded.*\n\z/;
my $run = unharmed({ says => $refusal }, $memory, 'guard_page');
my ($snapshot) = grep { $_->{label} eq 'test' } records($run->{folder}, 'snapshot');
is $snapshot->{unreadable_bytes}, 4096, 'the guard page is counted';
cmp_ok $snapshot->{inspected_bytes}, '>=', 8 * 2**20 - 4096, 'and the rest of its block is read';
unharmed({ says => $refusal }, $memory, 'truncated_file');
unharmed($memory, $_) for qw(untouched_pages changing_memory);

my $shortcuts = build('shortcuts.c');
unharmed($shortcuts, 'cloned', $_) for qw(thread process);
my @plain = ($memory, 'changing_memory');
for my $start ([ $REDSPY, qw(run -q -o under --) ], [ 'env', "LD_PRELOAD=$LIBRARY", 'REDSPY_OUTPUT=under', 'REDSPY_QUIET=1' ]) {
    is run($shortcuts, qw(filtered TCGETS), @$start, @plain)->{exit}, 0, 'an inherited filter that kills for an ioctl';
}
like must($shortcuts, qw(filtered any), $REDSPY, qw(run -q -o under -- env))->{out}, qr/^REDSPY_TRIED_FILTERS=[1-9]/m,
    'one that does not is known to be harmless';
must(qw(strace -f -e trace=openat -o opens -E), "LD_PRELOAD=$LIBRARY", qw(-E REDSPY_OUTPUT=under), $shortcuts, 'many_mappings');
my $opens = () = slurp('opens') =~ m{/proc/self/smaps}g;
ok $opens > 1 && $opens < 10, "the list of mappings is not opened for each part of it: $opens times";

my @results = map {
    my $report = report('--all', unharmed($memory, 'floating_point', $_)->{folder});
    my ($finding) = grep { $_->{bytes} == 2**20 } @{ $report->{findings} };
    [ @{ $report->{arrays}[0] }{qw(distinct adjacent groups)}, @$finding{qw(pattern savable_bytes)} ];
} qw(default strict);
is_deeply $results[1], $results[0], 'traps and rounding do not change the results';
ok defined $results[0][3], 'which include a finding';

my $signals = build('signals.c');
my %numbers = (INT => 2, TRAP => 5, SEGV => 11, TERM => 15);
for my $number (sort { $a <=> $b } values %numbers) {
    unharmed($signals, $_, $number) for qw(asking blocking);
    unharmed({ signal => $number }, $signals, $_, $number) for qw(dying dying_from_handler);
}
unharmed($signals, 'own_faults');
same('an inherited SIG_IGN', { out => qr/^survived$/m }, 'sh', '-c', "trap '' TERM; exec $signals dying 15");
unharmed({ signal => 15, timeout => 20 }, $signals, 'ending_beside_fork', 15);
unharmed({ exit => 10, timeout => 20 }, $signals, 'ending_beside_fork', 10);

my $filtered = build('filtered.c');
my $warnings = qr/\A(redspy: .*\n){0,3}\z/;
for my $call (split(' ', must($filtered, 'names')->{out}), 'all') {
    $run = unharmed({ says => $warnings }, $filtered, 'without', $call);
    my $report = report($run->{folder});
    ok +(grep { $_->{savable_bytes} >= 8 * 2**20 - 4096 } @{ $report->{findings} })
        || records($run->{folder}, 'notice') || !$report->{processes}[0]{complete},
        'it finds what there is, or says that it could not';
    unharmed({ signal => 15, says => $warnings }, $filtered, 'terminated_without', $call);
}

SKIP: {
    skip 'mount namespaces are not allowed here', 2 if run(qw(unshare -rm true))->{exit};
    $run = same('no /proc', { proof => \&witnesses, says => $warnings },
        qw(unshare -rm sh -c), "mount -t tmpfs none /proc && exec $filtered without");
    like join("\n", map { $_->{message} } records($run->{folder}, 'notice')), qr{/proc},
        'the profile says what was missing';
}

done_testing;
