# Merging reads each binary once, and long work shows its progress on a terminal.
use strict;
use warnings;
use Test::More;
use POSIX qw(mkfifo);
use Jobs;
use Redspy;

my $program = compile('programs/many/stages.c');
my $profile = slurp(glob profile($program)->{folder} . '/*.jsonl');
my $bare = $profile =~ s/^\{"type":"(location|variable|gap)".*\n//mgr;

sub opens_of_program {
    must(qw(strace -qq -e trace=openat -o opens), $REDSPY, qw(report -o text), folder_of(@_));
    like slurp('text'), qr/make_grid \(stages\.c:\d+\)/, 'names in a merge of ' . @_;
    return scalar grep { index($_, qq("$program")) >= 0 } split /^/, slurp('opens');
}
is opens_of_program(($bare) x 50), 1, 'the binary is opened once for 50 profiles';
is opens_of_program(($profile) x 50), 0, 'and not at all when they hold their symbols';

# Many profiles are read on several threads, and few on one.
my @many = map { scanned_profile({ pid => $_ }, snapshot(1), contents(2 + $_ % 3, $_ << 20)) } 1 .. 60;
is_deeply [ map { $_->{pid} } @{ report(folder_of(@many))->{processes} } ], [ 1 .. 60 ], 'order is kept';
for my $damage ([ '"rss_bytes":', '"rss_bytes":-' ], [ '"rss_bytes":', '"rss_bytes":]' ], [ '.*', ' ' ]) {
    my $bad = $many[0] =~ s/$damage->[0]/$damage->[1]/sr;
    my ($alone, $among) = map { tool('report', $_) } folder_of($bad),
        folder_of(@many[ 0 .. 29 ], $bad, $bad, @many[ 30 .. 59 ]);
    is $among->{exit} . $among->{err} =~ s/written\S*node\.30//r, 2 . $alone->{err} =~ s/written\S*node\.0//r,
        'the first bad profile among many gets the message that it would alone';
}
like tool(qw(finish --run 0123456789abcdef), folder_of($many[0] . "damaged\n", @many))->{err},
    qr/damaged record.*; 59 other processes/s, 'a summary goes on without it';

# The second profile is a pipe, which is fed once the terminal shows its turn, or patience ends.
my $feeder = <<'END';
import os, select, subprocess, sys
patience, text, *command = sys.argv[1:]
terminal = subprocess.Popen(command, stdout=subprocess.PIPE, bufsize=0)
shown = b""
with open("slow", "w") as pipe:
    while b"2 of 2" not in shown and select.select([terminal.stdout], [], [], float(patience))[0]:
        shown += terminal.stdout.read(4096) or sys.exit(f"it ended early: {shown}")
    pipe.write(open(text).read())
shown += terminal.stdout.read()
sys.stdout.buffer.write(b"%d " % terminal.wait() + shown)
END
spew(good => $profile);
spew(other => $profile =~ s/"pid":\d+/"pid":1/r);
spew(bad => "nonsense\n");
mkfifo 'slow', 0600;

# The exit status, a space, and what the terminal showed.
sub screen {
    my ($type, $patience, $text, @command) = @_;
    return must({ env => { TERM => $type, NO_COLOR => 1 } }, '/usr/bin/python3', '-c', $feeder,
        $patience, $text, @TERMINAL, @command, qw(report good slow))->{out};
}
# Each stage clears the line as it ends. On a busy machine, the next may last long enough to draw it.
my $progress = qr/(?:(?:\r\e\[Kredspy: [a-z]+ing [^\r\n]*)+\r\e\[K)+/;
my $screen = screen(qw(xterm 60 other), $REDSPY);
like $screen, qr/reading profiles, 2 of 2/, 'progress on a terminal';
like $screen, qr/\A0 ${progress}redspy: stages [^\e]*\z/, 'is cleared before the report';
like screen(qw(xterm 60 bad), $REDSPY), qr/\A2 ${progress}redspy: slow:1: not a redspy profile[^\e]*\z/,
    'and before an error';
like screen(qw(dumb 1.5 other), $REDSPY), qr/\A0 redspy: stages [^\e]*\z/, 'none on a dumb terminal';
like screen(qw(xterm 1.5 other sh -c), '"$0" "$@" 2>log', $REDSPY) . slurp('log'),
    qr/\A0 redspy: stages [^\e]*\z/, 'none in a log';

done_testing;
