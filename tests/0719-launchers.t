# Which launchers' processes are ranks, and which ranks are one job. 0714 has Open MPI.
use strict;
use warnings;
use Test::More;
use Redspy;

sub summaries { return scalar(() = $_[0] =~ /^redspy: for the full report/mg) }
sub ranks_in { return join ' ', map { $_->{rank} // 'none' } @{ report($_[0])->{processes} } }

is ranks_in(profile({ env => { PMIX_RANK => 5 } }, 'true')->{folder}), 5, 'PMIx';

# The last rank alone prints a summary, however long the others wait for it.
my @hydra = qw(mpiexec.hydra -launcher fork -iface lo -hosts 127.0.0.1 -n 3);
SKIP: {
    skip 'MPICH is not installed', 1 if run('mpiexec.hydra', '--version')->{exit};
    for my $way ([ $REDSPY, qw(run -o out true) ], [ 'sh', '-c', "$REDSPY run -o out true; :" ],
        [ qw(-genv REDSPY_OUTPUT out -genv LD_PRELOAD), $LIBRARY, 'true' ])
    {
        my $said = must(@hydra, @$way)->{err};
        is summaries($said), 1, 'MPICH: one summary';
        like $said, qr/^redspy: true \(rank \d\).*; 2 other processes/m, 'of this job, in a shared folder';
    }
    mkdir 'unnamed';
    must({ dir => 'unnamed' }, @hydra, $REDSPY, qw(run -q true)) for 1, 2;
    is_deeply [ map { ranks_in($_) } glob 'unnamed/*' ], [ ('0 1 2') x 2 ], 'each job has a new folder';
}

my %shell = (SLURM_PTY_PORT => 4000, SLURM_JOB_ID => 77, SLURM_STEP_ID => 0, SLURM_PROCID => 0,
    SLURM_STEP_NUM_TASKS => 4, NO_COLOR => 1);

sub at_terminal {
    my ($folder, %more) = @_;
    return must({ env => { %shell, %more } }, @TERMINAL, $REDSPY, qw(run -o), $folder, 'true')->{out};
}

for my $case ([ 'plain' ], [ pmi2 => PMI_RANK => 0, PMI_SIZE => 4 ], [ pmix => PMIX_RANK => 0 ]) {
    is summaries(at_terminal(@$case)), 1, "srun --pty, $case->[0]: a summary at once";
    is ranks_in($case->[0]), 'none', 'and no rank';
}
at_terminal(openmpi => OMPI_COMM_WORLD_RANK => 2);
at_terminal(mpich => PMI_RANK => 3, MPI_LOCALRANKID => 3);
must({ env => \%shell }, qw(setsid -w), $REDSPY, qw(run -q -o step true));
is_deeply [ map { ranks_in($_) } qw(openmpi mpich step) ], [ 2, 3, 0 ], 'but what is launched from there has one';

done_testing;
