# What happens when a run ends: stored symbols, the summary and CCTLib's files.
use strict;
use warnings;
use POSIX ();
use Test::More;
use Time::HiRes ();
use Profiles;
use Redspy;

my $hello = compile('programs/command/hello.c');
my $folder = profile('--no-scan', $hello)->{folder};
my ($file) = glob "$folder/*.jsonl";
my ($header) = records($folder, 'header');
my @finish = ('finish', '--run', $header->{run}, $folder);
my $finished = slurp($file);
my @recorded = grep { !/^\{"type":"(location|variable|gap)"/ } split /^/, $finished;

is tool(@finish, '--quiet')->{err}, '', 'finishing again';
is slurp($file), $finished, 'adds nothing';

my $stranger = spew("$folder/redspy.node.1.jsonl", sample_profile());
unlike tool(@finish)->{err}, qr/grid/, "another run's profile in the folder is left out";
unlink $stranger;

spew($file, @recorded, '{"type":"array","na');
is tool(@finish)->{exit}, 0, 'a profile with a torn last line is finished';
my ($call) = grep {/^\{"type":"array"/} @recorded;
spew($file, slurp($file), $call);
rename $hello, 'moved';
is_deeply [ map { $_->{context}[0]{function} } @{ report($file)->{arrays} } ], [qw(main main)],
    'and reads without its binary, with what a daemon appended afterwards';
rename 'moved', $hello;

# The writer appends for as long as it takes to finish the profile ten times.
spew($file, @recorded);
my ($module) = records($folder, 'module');
my $writer = fork // die "fork: $!";
if (!$writer) {
    open my $out, '>>', $file or POSIX::_exit(1);
    for (my $id = 1 << 20; !-e 'stop' && $id < (1 << 20) + 20_000; $id++) {
        syswrite $out, context(id => $id, module => $module->{id}, offset => $id) .
            array_call(name => "n$id", context => $id);
        Time::HiRes::sleep(0.0005);
    }
    POSIX::_exit(0);
}
my @statuses = map { tool(@finish)->{exit} } 1 .. 10;
spew('stop');
waitpid $writer, 0;
is_deeply [ $?, @statuses ], [ (0) x 11 ], 'finishing while a daemon appends';
my @names = map { $_->{name} } @{ report($file)->{arrays} };
is_deeply \@names, [ 'values', map { 'n' . ((1 << 20) + $_) } 0 .. ($#names || 1) - 1 ],
    'loses none of its records';

mkdir 'busy';
spew('busy/redspy.node.1.jsonl', sample_profile(), map {
    array_call(name => "a$_", context => 2), register_call(thread => 0 + $_),
    record('notice', message => "notice $_") } 1 .. 500);
spew('busy/redspy.node.2.jsonl', header(), "damaged\n", ending());
my $summary = tool(qw(finish --run 0123456789abcdef busy))->{err};
cmp_ok $summary =~ tr/\n//, '<=', 30, 'a summary fits a screen';
like $summary, qr/node\.2\.jsonl:2: damaged.*501 of 501/s, 'and one bad profile does not prevent it';

for my $start (\&profile, \&preloaded) {
    my $run = $start->({ env => { CCTLIB_CLIENT_OUTPUT_FILE => 'pin.' } }, $hello);
    my ($process) = records($run->{folder}, 'header');
    my $name = "pin.$process->{host}$process->{pid}";
    is slurp($name), tool(qw(report --format cctlib), $run->{folder})->{out}, 'the CCTLib file';
    spew($name, 'mine');
    like tool(qw(finish --cctlib pin. --run), $process->{run}, $run->{folder})->{err},
        qr/cannot write \Q$name\E: File exists/, 'is not written over another';
}

done_testing;
