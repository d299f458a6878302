# `redspy run` begins its summary while the kernel still frees the program's memory.
use strict;
use warnings;

use POSIX qw(SIGCHLD SA_SIGINFO);
use Redspy;
use Test::More;

my $program = compile(spew("$SCRATCH/ending.c", <<'END'), '-pthread');
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
void *volatile kept;
static void *rest(void *unused) { pause(); return unused; }
int main(int count, char **words)
{
    pthread_t thread;
    if (count > 1 && !strcmp(words[1], "threaded"))
        pthread_create(&thread, NULL, rest, NULL);
    if (count > 1 && !strcmp(words[1], "signals") && !kill(getppid(), SIGCHLD))
        usleep(100000);
    kept = memset(malloc(32 << 20), 7, 32 << 20);
    fputs("buffered\n", stdout);
    return 5;
}
END

for my $way (qw(plain threaded signals)) {
    my $run = run('sh', '-c', '"$0" run -o "$2" -- "$1" "$2" 2>&1', $REDSPY, $program, $way);
    is($run->{exit}, 5, "$way: the status is the program's");
    like($run->{out}, qr/\Abuffered\nredspy: .*\bconstant\b/s, "$way: its output comes first, and the summary is whole");
    is(scalar(() = $run->{out} =~ /^redspy: .*peak RSS/mg), 1, "$way: there is one");
}

# Whether a parent gets the library's SIGCHLD before the kernel's.
sub is_told {
    my ($is_main, $is_command, @arguments) = @_;
    my @codes;
    POSIX::sigaction(SIGCHLD, POSIX::SigAction->new(sub { push @codes, $_[1]{code} }, POSIX::SigSet->new, SA_SIGINFO));
    my $pid = fork // die "fork: $!";
    if (!$pid) {
        @ENV{qw(LD_PRELOAD REDSPY_RUN REDSPY_MAIN_PID REDSPY_COMMAND_PID)} =
            ($LIBRARY, "0123456789abcdef:0:$SCRATCH", $is_main ? $$ : 1, $is_command ? getppid : 0x7fffffff);
        open STDOUT, '>', '/dev/null';
        exec $program, @arguments;
    }
    waitpid $pid, 0;
    POSIX::sigaction(SIGCHLD, POSIX::SigAction->new('DEFAULT'));
    return $codes[0] < 0;
}
ok(is_told(1, 1), 'the command is told when its child has only to exit');
ok(!is_told(0, 1) && !is_told(1, 0), 'no other parent is');
ok(!is_told(1, 1, 'threaded'), 'nor the command, if other threads would run on meanwhile');

done_testing;
