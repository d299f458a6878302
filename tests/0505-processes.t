# Host safety: processes, exit and output. 0202 has binaries that change and debug information that
# is elsewhere, 0301 spaces in the install path, and 0305 odd names.
use strict;
use warnings;
use POSIX qw(mkfifo);
use Sys::Hostname qw(hostname);
use Test::More;
use Redspy;
use Safety;

# For each profile, whether it is complete and what it analysed.
sub images_of {
    my $report = report($_[0]{folder});
    my @images = map { $_->{complete} ? 'complete:' : 'cut:' } @{ $report->{processes} };
    $images[ $_->{process} ] .= " $_->{name}" for @{ $report->{arrays} };
    return [ sort @images ];
}

my $processes = build('processes.c');
my $parent = 'complete: before witness';
for my $case (
    [ threaded_fork => $parent, ('complete: child') x 20 ],
    [ idle_child => 'complete: witness' ],
    [ spawning => $parent, ('complete: image') x 2 ],
    [ raw_forks => $parent ],
    [ replacing => 'complete: before between', 'complete: image' ],
    [ daemons => $parent, ('complete: daemon') x 2 ],
    [ main_thread_exits => 'complete: last' ])
{
    my ($name, @images) = @$case;
    is_deeply images_of(unharmed($processes, $name)), \@images, 'one profile an image, each call once';
}

for my $case ((map { [ $_, 'complete', exit => 5 ] } qw(exit exit_in_thread _exit quick_exit exit_group)),
    [ abort => 'cut', signal => 6 ],
    [ crash => 'cut', signal => 11 ], [ kill => 'cut', signal => 9 ])
{
    my ($how, $state, %status) = @$case;
    is_deeply images_of(unharmed(\%status, $processes, 'ending', $how, @$_)), ["$state: last"],
        "the profile is $state" for [], ['with_threads'];
}

unharmed($processes, 'forking_in_vfork_child');

# The helper thread of REDSPY_EVERY.
my %helped = (with => { REDSPY_EVERY => 0.001 }, timeout => 20);
unharmed(\%helped, $processes, 'becoming_user_in_child');
unharmed(\%helped, build({ output => 'with-jemalloc' }, 'processes.c', @{ $ALLOCATORS{jemalloc} }),
    'forking_without_spare_stack');
SKIP: {
    my @dropping = qw(setpriv --reuid 65534 --regid 65534 --clear-groups);
    skip 'only root can give up its privileges', 1 if run(@dropping, 'true')->{exit};
    same('capabilities are kept for a while', { %helped, says => qr/\A(redspy: .*\n){0,2}\z/ },
        @dropping, qw(env -u LD_PRELOAD id -u));
}
unharmed({ %helped, says => qr/recording stops at a seccomp filter/ }, $processes, 'confining_all_threads', $_)
    for qw(getrusage clone3);

for my $case (qw(watching_children ignoring_children)) {
    my $run = preloaded($processes, $case);
    is_deeply [ @$run{qw(out exit)} ], [ "done\n", 0 ], "$case: the host sees no child";
    like $run->{err}, qr/redspy report \S+\n\z/, 'although the command has run';
}

my $files = build('files.c');
is_deeply images_of(unharmed($files, 'closing_all')), [ 'complete:' . ' recorded' x 3 . ' witness' ],
    'recording goes on';
for my $case (qw(covering_all covering_beside_threads replacing_stderr)) {
    my $run = preloaded($files, $case);
    is_deeply [ @$run{qw(out exit)}, slurp('own') ], [ "done\n", 0, '' ],
        "$case: the host's file is untouched";
    ok scalar witnesses($run), 'with the library at work';
}
same("no $_", { proof => \&witnesses }, 'sh', '-c', "exec $files closing_all $_") for '2>&-', '<&-';
unharmed({ out => qr/^0 surprises$/m }, $files, qw(numbering beside_a_thread));
unharmed({ out => qr/^0 surprises$/m, with => { REDSPY_EVERY => 0.001 } }, $files, 'numbering');

mkfifo('answer', 0600) or die "answer: $!";
my $run = run('sh', '-c', "{ LD_PRELOAD=$LIBRARY REDSPY_OUTPUT=closed $files closing_stderr 2>&1 >&3 |"
    . ' { cat; echo >answer; }; } 3>&1');
like $run->{out}, qr/\Aredspy: .*\nanswered: 1\ndone\n\z/s, 'a pipe gets the summary and ends when the host closes stderr';
ok scalar witnesses({ folder => 'closed' }), 'with the library at work';
ok +(grep { $_->{label} eq 'peak' } records('closed', 'snapshot')), 'and the scan goes on';

same('chdir', { with => { REDSPY_OUTPUT => 'relative' }, proof => sub { witnesses({ folder => 'relative' }) } },
    $files, 'moving');

SKIP: {
    skip 'only root can give up its privileges', 4 if $>;
    for my $case (qw(dropping_privileges changing_root)) {
        is_deeply images_of(unharmed({ says => qr/\A(redspy: .*\n){0,2}\z/ }, $files, $case)),
            ['complete: recorded witness'], 'recording goes on';
    }
}

sub is_cut_cleanly {
    my ($folder) = @_;
    like slurp(glob "$folder/*.jsonl"), qr/\}\n\z/, 'no record is torn';
    like images_of({ folder => $folder })->[0], qr/^cut: one of many/, 'and the rest can be read';
}

is_cut_cleanly(unharmed({ says => qr/\Aredspy: .*File too large.*\n\z/ }, $files, 'size_limit')->{folder});
is scalar witnesses(unharmed($files, 'interruptions')), 301, 'no record is lost to EINTR';

SKIP: {
    skip 'mount namespaces are not allowed here', 6 if run(qw(unshare -rm true))->{exit};
    mkdir $_ for qw(disk kept);
    for my $case ([ 'size=16k', 'No space left' ], [ 'ro', 'Read-only file system' ]) {
        my ($option, $cause) = @$case;
        $run = run(qw(unshare -rm sh -c), "mount -t tmpfs -o $option none disk && LD_PRELOAD=$LIBRARY"
            . " REDSPY_QUIET=1 REDSPY_OUTPUT=disk $files many_records && cp -r disk/. kept");
        is_deeply [ @$run{qw(out exit)} ], [ "done\n", 0 ], "$cause: the host goes on";
        like $run->{err}, qr/\Aredspy: .*$cause.*\n\z/, 'after one warning';
    }
    is_cut_cleanly('kept');
}

# The shell takes the first three names of the process that it becomes.
mkdir 'taken';
spew('victim', 'precious');
my $name = 'taken/redspy.' . hostname() . '.$$';
$run = run('sh', '-c', "printf precious >$name.jsonl; ln -s ../victim $name.1.jsonl;"
    . " ln -s ../absent $name.2.jsonl; echo $name; LD_PRELOAD=$LIBRARY REDSPY_OUTPUT=taken exec $files nothing");
($name) = $run->{out} =~ /\A(.*)\ndone\n\z/;
is_deeply [ $run->{exit}, slurp("$name.jsonl"), slurp('victim'), -e 'absent' ? 1 : 0 ],
    [ 0, 'precious', 'precious', 0 ], 'a name that is taken is neither overwritten nor followed';
is report("$name.3.jsonl")->{arrays}[0]{name}, 'witness', 'the next free one is used';

done_testing;
