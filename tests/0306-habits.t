# What every subcommand does alike: help, errors, colour, pipes, completion and the manual.
use strict;
use warnings;
use Test::More;
use Profiles;
use Redspy;

my $sample = spew('sample.jsonl', sample_profile());
my @commands = tool('--help')->{out} =~ /^  (\w+)  /mg;
ok scalar(grep { $_ eq 'run' } @commands), '--help lists the commands';
like tool('--version')->{out}, qr/^redspy \d+\.\d+\.\d+\n\z/, '--version';

sub completions {
    my $script = '. "$0"; COMP_WORDS=(redspy "$@"); COMP_CWORD=$#; _redspy; echo "${COMPREPLY[*]}"';
    return [ sort split ' ', must({ env => { PATH => "$ROOT/build/bin:$ENV{PATH}" } }, 'bash', '-c',
        $script, "$ROOT/tools/completion.bash", @_)->{out} ];
}

my %manual = slurp("$ROOT/man/redspy.1") =~ /^\.Ss redspy (\w+)\n(.*?)(?=^\.S[hs] )/msg;
is_deeply [ sort keys %manual ], [ sort @commands ], 'the manual has the same commands';
is_deeply completions(''), [ sort @commands ], 'and so has completion';

for my $command (@commands) {
    my $help = tool($command, '--help')->{out};
    like $help, qr/^usage: redspy $command /, "$command --help";
    is tool($command, '--version')->{out}, tool('--version')->{out}, "$command --version";
    my $run = tool($command, '--bogus');
    is "$run->{exit} $run->{err}", "2 redspy: unknown flag --bogus; see 'redspy $command --help'\n",
        "$command --bogus";
    my @flags = sort $help =~ /^  (?:-\w,|   ) (--[\w-]+)/mg;
    is_deeply [ sort '--help', '--version', map {"-$_"} $manual{$command} =~ /^\.It Fl .*?(-[\w-]+)/mg ],
        \@flags, "$command: the manual has the same flags";
    is_deeply completions($command, '--'), \@flags, "$command: and so has completion";
}
is_deeply completions(qw(report --format j)), ['json'], 'formats are completed';
is_deeply [ map { @{ completions(qw(report --format), $_) } } qw(p s) ], [qw(pprof sarif)], 'the exports too';
is_deeply completions(qw(report sam)), [$sample], 'and files';

for my $case ([ 'usage: redspy COMMAND' ], [ "unknown command './app'.*redspy run", './app' ],
    [ 'give the command', 'run' ], [ '--format needs a value', qw(report --format) ],
    [ "unknown format 'xml'.*text, json", qw(report --format xml) ],
    [ 'only one of the two runs can come from standard input', qw(diff - -) ],
    [ 'no profiles here.*redspy run', 'report' ], [ 'holds no profiles', qw(report .) ],
    [ 'cannot write /dev/full: No space', qw(report -o /dev/full), $sample ],
    [ "is a profile's name", qw(report -o redspy.node.1.jsonl), $sample ],
    [ 'is one of the profiles', qw(report -o), $sample, $sample ])
{
    my ($message, @arguments) = @$case;
    my $run = tool(@arguments);
    like "$run->{exit} $run->{err}", qr/^2 .*$message/, "redspy @arguments";
}

tool('report', $sample, '-o', 'saved');
is slurp('saved'), tool('report', $sample)->{out}, '-o, after the operands';
for my $case ([ 'x.HTML', qr/\A<!doctype/i ], [ 'x.json', qr/\A\{/ ], [ 'x.pprof', qr/\A\x1f\x8b/ ],
    [ 'x.sarif', qr/"version":"2\.1\.0"/ ], [ 'x.txt', qr/\Aredspy:/ ],
    [ 'y.json', qr/\Aredspy:/, qw(--format text) ])
{
    my ($name, $start, @flags) = @$case;
    tool('report', $sample, '-o', $name, @flags);
    like slurp($name), $start, "the format of -o $name @flags";
}

mkdir $_ for 'redspy.old.1', 'redspy.new.2';
my $age = 100;
for my $case ([ 'redspy.new.2', 1, 'a' ], [ 'redspy.old.1', 2, 'b' ], [ 'redspy.new.2', 3, 'c' ],
    [ 'redspy.new.2', 4, 'c' ])
{
    my ($folder, $pid, $run) = @$case;
    my $file = spew("$folder/redspy.node.$pid.jsonl", sample_profile(pid => 0 + $pid, run => $run x 16));
    utime $age, $age++, $file;
}
is_deeply [ map { $_->{pid} } @{ report()->{processes} } ], [ 3, 4 ], 'no path means the newest run';
spew('redspy.node.5.jsonl', sample_profile(pid => 5));
is_deeply [ map { $_->{pid} } @{ report()->{processes} } ], [5], 'also under a bare preload';
mkdir 'out';
utime time + 1000, time + 1000, spew('out/redspy.node.6.jsonl', sample_profile(pid => 6));
is_deeply [ map { $_->{pid} } @{ report()->{processes} } ], [6], 'and in a folder of any name';
utime time + 2000, time + 2000, spew('out/redspy.node.7.jsonl');
is_deeply [ map { $_->{pid} } @{ report()->{processes} } ], [6], 'an empty file is no run';
is tool(qw(finish -q out))->{exit}, 0, 'and does not spoil its folder';

sub on_terminal {
    return must({ env => { TERM => 'xterm', @_ } }, @TERMINAL, $REDSPY, 'report', $sample)->{out};
}
like on_terminal(), qr/\e\[1mgrid/, 'colour on a terminal';
like on_terminal(@$_), qr/^[^\e]*grid:[^\e]*\z/, "none with @$_" for [ NO_COLOR => 1 ], [ TERM => 'dumb' ];

my $binary = run(@TERMINAL, $REDSPY, qw(report --format pprof), $sample);
like "$binary->{exit} $binary->{out}", qr/\A2 redspy: pprof is not for a terminal/, 'nor a binary format';

for my $action (qw(DEFAULT IGNORE)) {
    my $run = run('perl', '-e', "\$SIG{PIPE} = '$action';" .
        'pipe my $r, my $w; close $r; open STDOUT, ">&", $w; exec @ARGV', $REDSPY, 'report', $sample);
    is "$run->{signal}$run->{err}", $action eq 'DEFAULT' ? 13 : 0, "quiet on a closed pipe ($action)";
}

done_testing;
