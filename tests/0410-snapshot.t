# redspy snapshot: running processes, with the library and without, and core files.
use strict;
use warnings;

use JSON::PP qw(decode_json);
use Redspy;
use Service;
use Test::More;
use Time::HiRes qw(sleep);

my $MIB = 2**20;
my $program = compile('programs/scan/service.c');
my $count = 0;

sub snapshot {
    my $folder = 'snapshot.' . ++$count;
    my $result = tool('snapshot', '-o', $folder, @_);
    is $result->{exit}, 0, "snapshot $count is taken" or diag $result->{err};
    return { %{ report($folder) }, folder => $folder, err => $result->{err} };
}

sub refused {
    my ($name, $message, @arguments) = @_;
    my $result = tool(qw(snapshot -o refused), @arguments);
    ok $result->{exit} == 2 && $result->{err} =~ $message && !(() = glob 'refused/*'), $name or diag $result->{err};
}

sub rss_of { return 1024 * (slurp("/proc/$_[0]{pid}/smaps_rollup") =~ /^Rss:\s*(\d+)/m)[0] }
sub site_with { my ($report, $blocks) = @_; return (grep { $_->{blocks} == $blocks } @{ $report->{sites} })[0] }
sub large_findings {
    return join ', ', map { sprintf '%s %.0f', $_->{pattern}, $_->{savable_bytes} / $MIB }
        grep { $_->{savable_bytes} > 4 * $MIB } @{ $_[0]{findings} };
}
sub growth { return decode_json(tool(qw(diff --format json), map { $_->{folder} } @_)->{out})->{growth} }
my $findings = 'narrow 14, zero 8';

# ---- Without the library
my $service = Service->start($program);
snapshot($service->{pid});    # by when its threads have reached their loops
my $rss = rss_of($service);
my $live = snapshot('--label', 'a "first" look', $service->{pid});
my $process = $live->{processes}[0];
is rss_of($service), $rss, 'its RSS is as it was';
is $process->{peak_rss_bytes}, $rss, 'and is the one reported';
is $process->{snapshots}[0]{label}, 'a "first" look', 'the label';
is large_findings($live), $findings, 'the findings';
ok $live->{verdict}{conclusive}, 'which are conclusive';
is $live->{findings}[0]{object}{context}, undef, 'and have no context';
ok site_with($live, 100_000), "every block of a thread's arena is counted, and no free one";
ok site_with($live, 512), 'so are those of the main arena';
is scalar(grep { abs($_->{resident_bytes} - 2 * $MIB) < 8192 } @{ $live->{sites} }), 1, 'an aligned block is found';
is scalar(grep { ($_->{object}{symbol} // '') eq 'noise' } @{ $live->{sites} }), 1, 'and a static variable';
sub typed_sessions {
    my ($type) = grep { $_->{name} eq 'struct session' } @{ $_[0]{types} };
    return $type && $type->{objects} == 100_000 && site_with($_[0], 100_000)->{name} eq 'sessions';
}
ok typed_sessions($live), 'the walk gives blocks their type and name';
is_deeply [ $live->{findings}[0]{name}, $live->{findings}[0]{element}{type} ], [qw(counts int64_t)], 'and so a finding';
cmp_ok $process->{account}{allocator_free_bytes}, '>', 11 * $MIB, 'what was freed is in the account';
like $live->{err}, qr/stopped for [\d.]+ ms|never stopped/, 'the summary says how long it was stopped';
is site_with(snapshot('--deep', $service->{pid}), 100_000)->{read_bytes}, 6_400_000, '--deep reads every small block';

$service->order('g');
my $later = snapshot($service->{pid});
my ($grown) = grep { $_->{by} eq 'site' } @{ growth($live, $later) };
is_deeply [ @$grown{qw(name old_bytes new_bytes)} ], [ 'blocks of 297-312 bytes', 0, 304 * 50_000 ], 'diff shows the leak';
like tool('diff', $live->{folder}, $later->{folder})->{out}, qr/What grew, by site\n +\+14.5 MiB  blocks of 297-312/, 'as text too';

$service->order('o');
my $ordered = snapshot($service->{pid});
is_deeply [ map { @$_{qw(name new_bytes)} } (grep { $_->{by} eq 'type' } @{ growth($later, $ordered) })[0] ],
    [ 'struct order', 40 * 50_000 ], 'and by type';
my ($orders) = grep { $_->{name} eq 'orders' } @{ $ordered->{sites} };
is $orders->{object}{bytes}, 40, 'blocks that use their last word are read to the end';

my @journals = map { $service->order('j'); snapshot($service->{pid}) } 1, 2;
($grown) = grep { $_->{by} eq 'site' } @{ growth(@journals) };
is_deeply [ $grown->{name}, map { sprintf '%.0f', $_ / $MIB } @$grown{qw(old_bytes new_bytes)} ], [ 'journal', 4, 8 ], 'a block that grew is not new';
$service->order('p');
like large_findings(snapshot($service->{pid})), qr/^constant 16,/, 'many small mappings are read together';

$service->order('s');
for my $turn (0 .. 39) {
    my $command = fork || exec $REDSPY, qw(snapshot -q -o killed), $turn % 16 ? () : '--deep', $service->{pid};
    sleep $turn * 0.005;
    kill KILL => $command if $turn % 8;
    waitpid $command, 0;
}
ok $service->order('-'), 'it goes on when the command is killed';
is $service->stop, 0, 'and saw no failed call or lost signal';
refused 'a process that has ended', qr/no process $service->{pid}/, $service->{pid};
refused 'a name in place of an id', qr/id of one process/, 'service';

my $fragile = compile('programs/scan/fragile.c');
for ([ filtered => 'a seccomp filter that forbids restart_syscall' ], [ ignoring => 'ignored signals beside epoll_wait' ]) {
    $service = Service->start($fragile, $_->[0]);
    snapshot($service->{pid}) for 1 .. 3;
    is $service->stop, 0, "no harm comes of $_->[1]";
}

# ---- With the library, and with other allocators
$service = Service->start('env', "LD_PRELOAD=$LIBRARY", 'REDSPY_OUTPUT=own', 'REDSPY_QUIET=1', $program);
my $profiled = snapshot($service->{pid});
is large_findings($profiled), $findings, 'under redspy: the findings';
is_deeply [ map { (functions_of($_->{object}{context}))[0] } @{ $profiled->{findings} }[ 0, 1 ] ], [qw(main fill_buffers)], 'have contexts';
$service->order('g');
like +(grep { $_->{by} eq 'site' } @{ growth($profiled, snapshot($service->{pid})) })[0]{name}, qr/^leak /, 'and so has a leak';
is $service->stop, 0, 'it noticed nothing';
$service = Service->start('env', "LD_PRELOAD=$LIBRARY", 'REDSPY_OUTPUT=own', 'REDSPY_QUIET=1', $program);
like large_findings(snapshot(0 + $service->order('f'))), qr/^narrow 14/, 'a forked worker has what it inherited';
$service->stop;

for my $allocator (qw(jemalloc tcmalloc)) {
    $service = Service->start(compile({ output => $allocator }, 'programs/scan/service.c', @{ $ALLOCATORS{$allocator} }));
    my $pools = snapshot($service->{pid});
    like $pools->{err}, qr/read as pools/, "$allocator: a note";
    cmp_ok $pools->{processes}[0]{snapshots}[0]{inspected_bytes}, '>', 36 * $MIB, "$allocator: its memory is read";
    $service->stop;
}

# ---- A static program: its heap starts with other things, and its pointers look like sizes
my $static = compile({ output => 'static' }, 'programs/scan/low_heap.c', qw(-O2 -static));
$service = Service->start($static);
my $low = snapshot(0 + $service->order('f'));
ok site_with($low, 100_000) && site_with($low, 60_000), 'a static program: every block, before and after an sbrk of its own';
is $low->{processes}[0]{account}{heap_bytes} >> 16, (100_000 * 112 + 60_000 * 208) >> 16, 'and no false one';
is site_with($low, 100_000)->{name}, 'sessions', "names, though a forked child has not got its executable's first page";
$service->stop;
must(qw(strip --strip-debug), $static);
$service = Service->start($static);
unlike tool('report', snapshot($service->{pid})->{folder})->{out}, qr/narrow 8 bytes at offset 0/, 'a low pointer is not to be narrowed';
$service->stop;

# ---- Binaries that are not where they seem
my $other = compile({ output => 'other' }, 'programs/scan/service.c', '-O0');
sub has_source { return scalar grep { ($_->{object}{file} // '') =~ /service\.c$/ } @{ $_[0]{sites} } }
must('cp', $program, 'replaced');
$service = Service->start('./replaced');
must('cp', '--remove-destination', $other, 'replaced');
ok has_source(snapshot($service->{pid})), 'an executable that was replaced is read from the process';
$service->stop;

SKIP: {
    skip 'no mount namespace', 2 if run(qw(unshare -rm mount -t tmpfs none /mnt))->{exit} // 1;
    $service = Service->start(qw(unshare -rm sh -c), "mount -t tmpfs none /mnt && cp '$program' /mnt && exec /mnt/service");
    ok has_source(snapshot($service->{pid})), "a container's binaries are found";
    $service->stop;
}

# ---- Rights
{
    chmod 0755, $SCRATCH;
    must('cp', $REDSPY, 'redspy');
    my @as = $> ? () : qw(setpriv --reuid 65534 --regid 65534 --clear-groups);
    $service = Service->start(@as, $program, 'hidden');
    like run(@as, './redspy', 'snapshot', $service->{pid})->{err}, qr/non-dumpable.*sudo/, 'a non-dumpable process';
    $service->stop;
    SKIP: {
        skip 'not root', 1 if $>;
        $service = Service->start($program);
        like run(@as, './redspy', 'snapshot', $service->{pid})->{err}, qr/owner is user 0.*sudo/, "another's process";
        $service->stop;
    }
}

# ---- Cores
$service = Service->start($program);
must(qw(gcore -o gcore), $service->{pid});
$service->stop;
my $gcore = "gcore.$service->{pid}";
my $dumped = snapshot('--core', $gcore);
is large_findings($dumped), $findings, "gcore's core has the findings";
ok typed_sessions($dumped) && has_source($dumped), 'the blocks and the names';
like $dumped->{err}, qr/zeros are taken for pages that were never written/, 'and says what it cannot tell';

refused 'the wrong executable', qr/other is not the executable.*build ID/, '--core', $gcore, $other;
refused 'the two the wrong way round', qr/no core file; the core comes first/, '--core', $program, $gcore;
refused 'a text file', qr/is no core file/, '--core', spew('text', "core\n");
rename $program, 'moved';
my $orphan = snapshot('--core', $gcore);
ok !has_source($orphan) && $orphan->{err} =~ /is missing or has been rebuilt/, 'a missing executable gives no names';
ok has_source(snapshot('--core', $gcore, 'moved')), 'until it is given';
rename 'moved', $program;
for my $bytes (int((-s $gcore) / 2), 100) {
    truncate $gcore, $bytes;
    refused "a core cut to $bytes bytes", qr/is truncated/, '--core', $gcore;
}

SKIP: {
    mkdir 'cores';
    $service = Service->start('sh', '-c', "cd cores && ulimit -c unlimited; exec '$program'");
    $service->order('a');
    $service->stop;
    my ($core) = glob 'cores/*' or skip 'the kernel puts no core here', 4;
    my $crashed = snapshot('--core', $core);
    is large_findings($crashed), $findings, "the kernel's core has the findings";
    ok typed_sessions($crashed) && has_source($crashed), 'the blocks and the names';
    cmp_ok abs($crashed->{processes}[0]{account}{heap_bytes} - $process->{account}{heap_bytes}), '<', $MIB / 8, 'and the heap of the live process';
}

my $long = Service->start(compile('programs/types/long_list.c', '-O2'));
my ($links) = grep { $_->{name} eq 'struct link' } @{ snapshot($long->{pid})->{types} };
ok $links->{estimated} && abs($links->{objects} / 4e6 - 1) < 0.05, 'a list that is cut short is estimated, without the other blocks of its size'
    or diag $links->{objects};
$long->stop;

done_testing;
