# A job under Open MPI is one report and one summary.
use strict;
use warnings;
use Test::More;
use Jobs;
use Redspy;

use constant MIB => 1 << 20;

my $program = compile_mpi('programs/many/ranks.c');

sub summaries { return scalar(() = $_[0]{err} =~ /^redspy: for the full report/mg) }

sub at {
    my ($list, $function) = @_;
    return grep { grep { $_ eq $function } functions_of($_->{object}{context}) } @$list;
}

sub mib { return sprintf '%.0f', $_[0] / MIB }
sub ranks_of { return [ map { $_->{rank} // () } @{ $_[0]{processes} } ] }

sub is_one_job {
    my ($name, $run, $report) = @_;
    subtest $name => sub {
        is "$run->{exit} $run->{out}", "0 sum 6\n", 'the program works' or diag $run->{err};
        is summaries($run), 1, 'one summary';
        like $run->{err}, qr/in ranks 0-3: from 1\.0 MiB \(rank 0\) to 4\.0 MiB \(rank 3\), median 2\.0/,
            'of all ranks';
        is_deeply ranks_of($report), [ 0 .. 3 ], 'a profile for each';
        is_deeply [ map { [ map { mib($_) } $_->{savable_bytes}, @{ $_->{savable_bytes_by_process} } ] }
            at($report->{findings}, 'make_halo') ], [ [ 4, 1 .. 4 ] ], 'one finding, with its spread';
        my %shareable = map {
            $_ => join ' ', map { ($_->{copies}, mib($_->{resident_bytes}), mib($_->{savable_bytes})) }
                at($report->{shareable}, $_);
        } qw(make_table make_codes make_halo make_own_part make_window);
        is_deeply \%shareable, { make_table => '3 12 12', make_codes => '3 12 3', make_halo => '',
            make_own_part => '', make_window => '' }, 'identical blocks, on top of the findings';
        like $run->{err}, qr/identical +make_table.*\n.*ranks 0-3.*\n.*\n.*MPI_Win_allocate_shared/, 'advice';
    };
}

sub report_in {
    return JSON::PP::decode_json(tool({ dir => $_[0] }, qw(report --format json))->{out});
}

is_one_job('redspy run', mpirun($REDSPY, qw(run -o out --), $program), report('out'));

my $second = mpirun($REDSPY, qw(run -o out --), $program);
like $second->{err}, qr/^redspy: ranks \(rank 3\), .*; 3 other processes/m, 'jobs may share a folder';
is_deeply [ map { $_->{copies} } at(report('out')->{shareable}, 'make_table') ], [3],
    'where they are not copies of each other';

mkdir $_ for qw(unnamed bare);
is_one_job('without -o', mpirun({ dir => 'unnamed' }, $REDSPY, 'run', $program), report_in('unnamed'));
is scalar(() = glob 'unnamed/*'), 1, 'the ranks share one new folder';

my @preload = ({ dir => 'bare' }, '-x', "LD_PRELOAD=$LIBRARY");
is mpirun(@preload, qw(-x REDSPY_QUIET=1), $program)->{err}, '', 'a quiet job';
is_one_job('a bare preload', mpirun(@preload, $program), report_in('bare'));

is_one_job('around mpirun', mpirun({ under => [ $REDSPY, qw(run -o around --) ] }, $program),
    report('around'));

is_one_job('freeing before the end', mpirun($REDSPY, qw(run -o tidy --), $program, 'tidy'), report('tidy'));

for my $way ([ $REDSPY, qw(run -o failed --) ], [ '-x', "LD_PRELOAD=$LIBRARY" ]) {
    my $failed = mpirun(@$way, $program, 'fail');
    # Ranks wait 2 s for the last. On a stalled machine they give up, and say so in place of the summary.
    my $gave_up = $failed->{seconds} > 2 && $failed->{err} =~ /rank \d has ended/;
    is "$failed->{exit} " . (summaries($failed) || 0 + $gave_up), '3 1', 'ranks that fail keep their status and summary';
}

my $aborted = mpirun($REDSPY, qw(run -o aborted --), $program, 'abort');
is $aborted->{exit}, 7, 'an aborted job keeps its status';
cmp_ok summaries($aborted), '<=', 1, 'and has no summary for each rank';
is_deeply ranks_of(report('aborted')), [ 0 .. 3 ], 'but every profile';

# Ranks one after another, as Slurm would describe them.
sub rank {
    my ($rank, $step, @flags) = @_;
    return run({ env => { SLURM_PROCID => $rank, SLURM_STEP_NUM_TASKS => 3, SLURM_JOB_ID => 77,
        defined $step ? (SLURM_STEP_ID => $step) : () } }, $REDSPY, qw(run -o steps), @flags, 'true');
}
like rank(2, 0)->{err}, qr/^redspy: rank 2 has ended; .*'redspy report' reads steps.*\n\z/,
    'a first rank that is long alone says where the profiles are';
is rank(0, 1, '-q')->{err}, '', 'another step is another job';
is rank(0, 0, @$_)->{err}, '', 'a rank that ends twice is not the last' for ['-q'], [];
like rank(1, 0)->{err}, qr/^redspy: true \(rank \d\), .*; 3 other processes/, 'the last sums up its own job';
rank($_, 0, '-q') for 0, 1;
like rank(2, 0)->{err}, qr/; 2 other processes/, 'a further command of each rank starts afresh';
is summaries(rank(0, undef)), 1, 'a batch script is no job step';

done_testing;
