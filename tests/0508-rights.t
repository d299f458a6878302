# A process that gives up rights has its memory reported. One that cannot record is named.
use strict;
use warnings;
use Test::More;
use Redspy;
use Safety;

my $program = build('rights.c');
mkdir 'jail';

sub finds_states {
    my ($run) = @_;
    return scalar grep { $_->{pattern} eq 'narrow' && $_->{savable_bytes} > 13 << 20
        && grep { $_ eq 'make_states' } functions_of($_->{object}{context}) }
        @{ report($run->{folder})->{findings} };
}

sub check { return tool(qw(check --max-savable), @_) }

# A child that is forked after a change of user has no pagemap, and a notice says so.
sub is_reported {
    my ($steps, @flags) = @_;
    for my $run (profile($program, split ' ', $steps), preloaded($program, split ' ', $steps)) {
        subtest $steps => sub {
            is "$run->{exit} $run->{out}", "0 done\n", 'the program works' or diag $run->{err};
            ok finds_states($run), 'the finding';
            like $run->{err}, qr/narrow +make_states/, 'in the summary';
            is check('1G', @flags, $run->{folder})->{exit}, 0, 'nothing is missing';
        };
    }
}

sub is_named {
    my ($steps, $message) = @_;
    my $run = profile($program, split ' ', $steps);
    subtest $steps => sub {
        is "$run->{exit} $run->{out}", "0 done\n", 'the program works' or diag $run->{err};
        like $run->{err}, qr/^note: $message/m, 'the summary names the process';
        my $check = check('1G', $run->{folder});
        like "$check->{exit} $check->{err}", qr/^2 .*$message/s, 'and so does check, which fails';
    };
}

my $child = qr/rights \(pid \d+\) could not record/;
is_reported($_) for 'fork closefrom', 'fork undumpable', map {"fork undumpable open $_ closed"} qw(closefrom close_range);
is_named($_, qr/$child: .*Too many open files/) for 'fork no_files', 'fork fork no_files';

SKIP: {
    skip 'only root can give up its rights', 1 if $> || run($program, qw(chroot setuid))->{exit};
    is_reported("fork $_") for qw(setuid seteuid syscall chroot), 'chroot setuid', 'closefrom setuid',
        'setuid failed_exec', map {"chroot setuid $_"} qw(close closefrom close_range);
    is_reported($_, '--allow-partial') for 'fork setuid fork', 'fork setfsuid fork', 'fork setuid closefrom fork close fork';

    is_named($_, $child) for 'chroot fork', 'chroot setuid closefrom fork';
    is_deeply [ glob 'jail/*' ], [], 'nothing is written inside a new root';
    is_named('setuid exec', qr/the program that rights \(pid \d+\) ran by exec could not record/);

    my $main = preloaded($program, 'setuid');
    like $main->{err}, qr/\Aredspy: no summary, .*redspy finish.*\n\z/, 'a summary that takes root';
    ok finds_states($main), 'is left for later';

    my $shared = "$SCRATCH/shared";
    mkdir $shared;
    chmod 0775, $shared;
    run($REDSPY, qw(run -o), $shared, $program, 'setuid');
    is_deeply [ glob "$shared/redspy.user.*" ], [], 'no folder is given away where others could swap it';

    # Where the user can reach the library and the output folder.
    chmod 0755, $SCRATCH;
    must('install', '-D', @$_) for [ $LIBRARY, 'lib/libredspy.so' ], [ $REDSPY, 'bin/redspy' ];
    skip 'the scratch folder is private', 1 if run($program, qw(setuid exec))->{exit};
    my $run = preloaded({ env => { LD_PRELOAD => "$SCRATCH/lib/libredspy.so", REDSPY_QUIET => 1 } },
        $program, qw(setuid exec fork));
    is $run->{err}, '', 'a program that is run as another user';
    ok finds_states($run), 'records';
    is check('1G', $run->{folder})->{exit}, 0, 'in full';
}

done_testing;
