# redspy run: flags, exit status, signals, the environment, and programs that it cannot see.
use strict;
use warnings;
use File::Path qw(make_path);
use Test::More;
use Redspy;

my $hello = compile('programs/command/hello.c');

my $run = profile($hello);
is_deeply [ @$run{qw(out exit)} ], [ "hello\n", 7 ], "the command's output and status";
my ($file) = glob "$run->{folder}/*.jsonl";
like $run->{err}, qr/values: 70\.0% redundant.*redspy report \Q$file\E\n\z/s, 'the summary';
is profile('-q', $hello)->{err}, '', '-q';
is profile({ env => { REDSPY_QUIET => 1 } }, $hello)->{err}, '', 'REDSPY_QUIET';
like profile('true')->{err}, qr/redspy report \S+\.jsonl$/, 'with nothing found, still the path';
is profile('echo', '-q', '--help')->{out}, "-q --help\n", "flags after the command are the command's";
is profile({ stdin => spew('input', "text\n") }, 'cat')->{out}, "text\n", 'standard input';

$run = profile('sh', '-c', "$hello; cd /; $hello");
is scalar @{ report($run->{folder})->{arrays} }, 2, 'children are followed';
is scalar(() = $run->{err} =~ /redspy report/g), 1, 'with one summary';

mkdir 'fresh';
run({ dir => 'fresh' }, $REDSPY, 'run', '--', @$_) for [$hello], ['true'], ['./absent'];
is scalar(() = glob 'fresh/*'), 2, 'each run that starts gets a new folder';
run($REDSPY, qw(run -o a/b/c), $hello) for 1, 2;
is scalar @{ report('a/b/c')->{processes} }, 2, 'a named folder is made, and shared';
like run($REDSPY, qw(run -o), "it's here", $hello)->{err}, qr/report 'it'\\''s here\/\S+'$/,
    'the path is quoted for a shell';
like run($REDSPY, qw(run -o input/x true))->{err}, qr/input\/x: Not a directory/, 'an impossible one';

is_deeply [ @{ profile('./absent') }{qw(exit err)} ],
    [ 127, "redspy: cannot run ./absent: No such file or directory\n" ], 'a missing command';
is profile('./input')->{exit}, 126, 'one that cannot be executed';
is profile('sh', '-c', "ulimit -c 0; kill -$_ \$\$")->{signal}, $_, "death by signal $_" for 2, 9, 11;

for my $case ([ INT => 2, '-getpgrp' ], [ TERM => 15, 'getppid' ]) {
    my ($name, $number, $target) = @$case;
    # The sender is a grandchild, as a terminal or a batch system is not the program itself.
    $run = profile({ timeout => 20 }, 'perl', '-e',
        "system '$hello'; my \$to = $target; fork or kill($name => \$to), exit; sleep 60");
    is $run->{signal}, $number, "SIG$name ends the command";
    like $run->{err}, qr/70\.0% redundant/, 'and there is still a report';
}
is profile({ timeout => 20 }, 'perl', '-e',
    '$SIG{TERM} = sub { exit 3 }; my $to = getppid; fork or kill(TERM => $to), exit; sleep 60')->{exit},
    3, 'a command that handles the signal chooses its status';
for my $target ('-getpgrp', 'getppid') {
    is profile('perl', '-e', "my \$to = $target;" . '$SIG{USR1} = sub { $count++ };
        fork or kill(USR1 => $to), exit; select undef, undef, undef, 0.05 until $count;
        select undef, undef, undef, 0.1 for 1 .. 3; exit $count')->{exit}, 1,
        "a signal to $target arrives once";
}

my @ignoring = ('perl', '-e', '$SIG{CHLD} = $SIG{HUP} = "IGNORE"; exec @ARGV');
my @state = ('grep', '^Sig[BI]', '/proc/self/status');
is must(@ignoring, $REDSPY, qw(run -o state), @state)->{out}, must(@ignoring, @state)->{out},
    'blocked and ignored signals are inherited as they were';
is run('perl', '-e', 'pipe my $r, my $w; close $r; open STDERR, ">&", $w; exec @ARGV', $REDSPY,
    qw(run -o piped), $hello)->{exit}, 7, 'a closed pipe on stderr does not change the status';

my %passed = profile(qw(--every 0.5 --probe div --probe fence --probe-module a* --probe-module b
    --tolerance 0.05 --max-ranges 0 env))->{out} =~ /^REDSPY_(\w+)=(.*)$/mg;
is_deeply [ @passed{qw(EVERY PROBES PROBE_MODULES TOLERANCE MAX_RANGES)} ],
    [ '0.5', 'div,fence', 'a*:b', '0.05', 0 ], 'flags become variables';
like profile(qw(--no-scan env))->{out}, qr/^REDSPY_SCAN=0$/m, '--no-scan';
like profile({ env => { LD_PRELOAD => 'libm.so.6' } }, 'env')->{out},
    qr/^LD_PRELOAD=\S+libredspy\S+:libm\.so\.6$/m, 'an existing LD_PRELOAD is kept';

for my $flags ((map { [ '--tolerance', $_ ] } 0, 0.6, 'nan', '0,1', ''), [qw(--every -1)],
    [qw(--every 1s)], [qw(--max-ranges -1)], [qw(--max-ranges 1.5)], [qw(--probe mul)],
    [qw(--probe-module x)], [qw(--every 1 --no-scan)], ['--bogus'])
{
    $run = profile(@$flags, $hello);
    ok $run->{exit} == 2 && $run->{out} eq '' && $run->{err} =~ /\Q$flags->[0]\E.*--help/ &&
        !-e $run->{folder}, "@$flags is refused before anything runs";
}

for my $prefix ('with space', 'with:colon', 'with$ORIGIN') {
    make_path("$prefix/bin", "$prefix/lib");
    must('cp', $REDSPY, "$prefix/bin");
    like run("$prefix/bin/redspy", 'run', $hello)->{err}, qr/cannot find .*libredspy/, 'no library';
    must('cp', "$LIBRARY.0", "$prefix/lib");
    like run({ env => { TMPDIR => $SCRATCH } }, "$prefix/bin/redspy", 'run', $hello)->{err},
        qr/70\.0% redundant/, "installed under '$prefix'";
}

for my $case ([ '-static', 'statically linked' ], [ '-static-pie', 'statically linked' ],
    [ '-fsanitize=address', 'sanitizer' ], [ '-DOWN_MALLOC', 'allocator linked in' ])
{
    my ($flag, $reason) = @$case;
    $run = profile(compile({ output => 'blind' }, 'programs/command/hello.c', $flag));
    like $run->{err}, qr/blind .*$reason/, "$flag: says what it cannot see";
    is_deeply [ @$run{qw(out exit)} ], [ "hello\n", 7 ], "$flag: and the program runs";
}

SKIP: {
    my ($group) = $> ? grep { $_ != $( + 0 } split ' ', $( : 65534;
    skip 'there is no other group to give a file to', 1 unless $group && chown -1, $group, $hello;
    chmod 02755, $hello;
    like profile($hello)->{err}, qr/setuid or setgid.*ignores LD_PRELOAD/, 'setgid';
}

done_testing;
