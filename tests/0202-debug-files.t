# Debug information is followed wherever it is kept, and a binary that has changed gives no names.
use strict;
use warnings;
use File::Path qw(make_path);
use POSIX qw(mkfifo);
use Test::More;
use Profiles;
use Redspy;

my $source = 'programs/symbols/inlined.c';
my $leaf = 'inner:' . line_of($source, 'in inner');

sub leaf_of {
    my ($report) = @_;
    my $frame = $report->{arrays}[0]{context}[0];
    return join ':', $frame->{function} // '?', $frame->{line} // '?';
}

sub gaps_of { return join "\n", map { $_->{message} } @{ $_[0]{symbol_gaps} } }
sub report_on { return report(profile('--no-scan', @_)->{folder}) }

# A copy of a run's profile as it was before symbols were stored.
sub unsymbolized {
    my $lines = slurp(glob profile('--no-scan', @_)->{folder} . '/*.jsonl');
    return spew('bare.jsonl', grep { !/^\{"type":"(location|variable|gap)"/ } split /^/, $lines);
}

sub separate {
    my ($program) = @_;
    must('objcopy', '--only-keep-debug', '--compress-debug-sections', $program, "$program.debug");
    must('objcopy', '--strip-all', "--add-gnu-debuglink=$program.debug", $program);
    return $program;
}

for my $build ([qw(gcc -gz)], [qw(gcc -gdwarf-4)], [qw(gcc -no-pie)], [qw(gcc -flto)],
    [qw(clang -fuse-ld=lld)], [qw(gcc -gsplit-dwarf)], [qw(clang -gsplit-dwarf)])
{
    my ($compiler, $flag) = @$build;
    my $report = report_on(compile({ cc => $compiler }, $source, $flag));
    is_deeply [ leaf_of($report), $report->{arrays}[0]{context}[1]{file},
        $report->{arrays}[2]{object}{line}, gaps_of($report) ],
        [ $leaf, "$ROOT/tests/$source", line_of($source, 'double weights'), '' ], "@$build";
}
unlink glob '*.dwo';
like gaps_of(report_on('./inlined')), qr/\.dwo file is missing/, 'a missing .dwo is reported';

for my $id ('sha1', 'none') {
    my $program = separate(compile($source, "-Wl,--build-id=$id"));
    is leaf_of(report_on($program)), $leaf, "a separate, compressed debug file; build ID $id";
    rename compile({ output => 'other' }, $source, '-O2', "-Wl,--build-id=$id"), "$program.debug";
    my $report = report_on($program);
    is leaf_of($report), '?:?', "another build's debug file is not used";
    like gaps_of($report), qr/no source lines/, 'which is reported';
}

SKIP: {
    my $program = compile({ output => 'zstd' }, $source);
    skip 'objcopy has no zstd', 2 if run(qw(objcopy --compress-debug-sections=zstd), $program)->{exit};
    my $run = profile('--no-scan', $program);
    if (my $gaps = gaps_of(report($run->{folder}))) {
        like $gaps, qr/zstd.*objcopy --compress-debug-sections=zlib/, 'a libelf without zstd: the advice';
        must(qw(objcopy --compress-debug-sections=zlib), $program);
    }
    is leaf_of(report($run->{folder})), $leaf, 'zstd is read, at the latest once the advice is taken';
}

my @twins = map { compile({ output => "twin$_" }, $source, "-O$_") } 1, 2;
must('dwz', '-m', "$SCRATCH/common.debug", @twins);
is leaf_of(report_on($twins[0])), $leaf, 'dwz';
rename $twins[1], 'common.debug';
like gaps_of(report_on($twins[0])), qr/shared debug file .*common.debug/, 'a wrong dwz file is a gap';

is leaf_of(report_on(compile($source, '-g0'))), 'outer:?', 'without -g, the symbol';
like profile('--no-scan', compile($source, '-s'))->{err},
    qr/analysed at inlined\+0x[0-9a-f]+.*note: inlined has no source lines/s, 'stripped, the offset';

for my $id ('sha1', 'none') {
    my $program = compile($source, "-Wl,--build-id=$id");
    my $folder = profile('--no-scan', $program)->{folder};
    my $bare = unsymbolized($program);
    is leaf_of(report($bare)), $leaf, "build ID $id: without stored symbols, the binary is read";
    compile($source, '-O2', "-Wl,--build-id=$id");
    is leaf_of(report($bare)), '?:?', 'a rebuilt one gives no names';
    like gaps_of(report($bare)), qr/has changed since the run/, 'and is reported';
    my $before = report($folder);
    unlink $program;
    like gaps_of(report($bare)), qr/No such file/, 'as is a deleted one';
    is leaf_of($before), $leaf, 'stored symbols outlive a rebuild';
    is_deeply report($folder), $before, 'and the binary';
}

my $program = separate(compile($source, '-Wl,--build-id=0x0123456789abcdef'));
make_path('server/buildid/0123456789abcdef');
rename "$program.debug", 'server/buildid/0123456789abcdef/debuginfo';
{
    local $ENV{DEBUGINFOD_URLS} = "file://$SCRATCH/server";
    local $ENV{DEBUGINFOD_CACHE_PATH} = "$SCRATCH/cache";
    my $folder = profile('--no-scan', $program)->{folder};
    is leaf_of(report($folder)), '?:?', 'debuginfod is not asked by default';
    ok !-e 'cache', 'nor is its cache made';
    is leaf_of(report('--debuginfod', $folder)), $leaf, '--debuginfod fills the gap later';
}

sub opens_of {
    my ($name, @profiles) = @_;
    must({ timeout => 20 }, qw(strace -f -o trace -e), 'trace=open,openat', $REDSPY, 'report', @profiles);
    return scalar grep { index($_, qq("$name")) >= 0 } split /\n/, slurp('trace');
}

mkfifo('fifo', 0600) or die "fifo: $!";
for my $special ("$SCRATCH/fifo", '/dev/null') {
    spew('special.jsonl', header(), module(path => $special), context(id => 1, offset => 16),
        array_call(context => 1));
    is opens_of($special, 'special.jsonl'), 0, "$special is never opened";
}

$program = compile($source);
my $bare = slurp(unsymbolized($program));
is opens_of($program, map { spew("copy$_.jsonl", $bare) } 1 .. 5), 1,
    'a binary is opened once for many profiles';

done_testing;
