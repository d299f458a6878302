# Parallel jobs on this machine, and scanned profiles written by hand.
package Jobs;

use strict;
use warnings;

use Exporter qw(import);
use Profiles;
use Redspy;

our @EXPORT = qw(compile_mpi mpirun snapshot contents scanned_profile folder_of);

sub compile_mpi { return compile({ cc => 'mpicc.openmpi' }, @_) }

# mpirun([OPTIONS,] ARGUMENTS...): four ranks, as any user and on any number of cores. They talk
# through shared memory and loopback, and no remote launcher or network component is used.
# The option `under` is a command to put before mpirun.
sub mpirun {
    my $options = ref $_[0] ? shift : {};
    # Version 5 cannot do without a launcher, so it gets one that runs `false`. It refuses to be
    # held to loopback for messages between hosts, of which one host has none.
    my @launcher = must(qw(mpirun.openmpi --version))->{out} =~ /\) [1-4]\./
        ? (plm => 'isolated', oob_tcp_if_include => 'lo', orte_tmpdir_base => $SCRATCH)
        : (plm => 'ssh', plm_ssh_agent => 'false', prte_tmpdir_base => $SCRATCH);
    my %components = (@launcher, pml => 'ob1', btl => 'self,vader', osc => 'sm',
        mpi_yield_when_idle => 1);
    return run($options, @{ $options->{under} // [] },
        qw(mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none),
        qw(--host localhost:4), (map { ('--mca', $_, $components{$_}) } sort keys %components),
        qw(-n 4), @_);
}

my $items;

sub snapshot {
    $items = 0;
    return record('snapshot', label => 'test', time_ms => $_[0], rss_bytes => 100 << 20,
        inspected_bytes => 50 << 20, unreadable_bytes => 0);
}

# contents(CONTEXT or OBJECT, BYTES, HASHES...): a block of zeros, or else one block for each hash.
sub contents {
    my ($site, $bytes, @hashes) = @_;
    my $blocks = @hashes || 1;
    my %total = (blocks => $blocks, bytes => $blocks * $bytes, resident_bytes => $blocks * $bytes);
    my %object = ref $site ? %$site : (kind => 'heap', context => 0 + $site);
    return record('contents', item => $items++, object => { %object, bytes => 0 + $bytes }, %total,
        untouched_bytes => 0, @hashes
        ? (hashes => [ map { { bytes => 0 + $bytes, resident_bytes => 0 + $bytes, hash => "$_" } } @hashes ])
        : (zero => \%total));
}

# scanned_profile({HEADER}, RECORDS...) has a peak RSS of 100 MiB. Context 1 is main, and 2 to 5 are
# its calls of the functions below, on line 10 * context.
sub scanned_profile {
    my ($header, @records) = @_;
    my @functions = (['main'], ['make_grid'], [ 'mesh::load(int)', '/src/mesh/load.cpp' ], ['make_table'],
        ['receive']);
    my @contexts = map {
        my ($function, $file) = @{ $functions[ $_ - 1 ] };
        context(id => $_, parent => $_ > 1 ? 1 : 0, offset => $_),
            location($_, [ $function, $file // '/src/app.c', 10 * $_ ]);
    } 1 .. @functions;
    return join '', header(settings => { scan => TRUE }, %$header), module(), @contexts, @records,
        ledger(peak_rss_bytes => 100 << 20), ending();
}

my $folders = 0;

# A new folder that holds these profiles.
sub folder_of {
    my $folder = 'written.' . ++$folders;
    mkdir $folder or die "$folder: $!";
    spew("$folder/redspy.node.$_.jsonl", $_[$_]) for 0 .. $#_;
    return $folder;
}

1;
