# What every test and benchmark shares: a scratch folder, compiling, and running with a time limit.
# Using this module moves the test into a scratch folder of its own (KEEP=1 keeps it).
package Redspy;

use strict;
use warnings;

use Carp qw(confess);
use Cwd qw(abs_path);
use Exporter qw(import);
use File::Basename qw(basename dirname);
use File::Temp qw(tempdir);
use JSON::PP qw(decode_json);
use POSIX ();
use Time::HiRes qw(time);

our @EXPORT = qw($ROOT $LIBRARY $REDSPY $SCRATCH @LINK @TERMINAL %ALLOCATORS
    run must compile tool report profile preloaded records slurp spew line_of functions_of);

our $ROOT = abs_path(dirname(__FILE__) . '/../..');
our $LIBRARY = "$ROOT/build/lib/libredspy.so";
our $REDSPY = "$ROOT/build/bin/redspy";
our @LINK = ("-L$ROOT/build/lib", "-Wl,-rpath,$ROOT/build/lib", '-lredspy');
our @TERMINAL = ('/usr/bin/python3', "$ROOT/tests/programs/command/terminal.py");
our %ALLOCATORS = (
    glibc => [],
    jemalloc => ['-Wl,--no-as-needed', '-l:libjemalloc.so.2'],
    tcmalloc => ['-Wl,--no-as-needed', '-l:libtcmalloc_minimal.so.4'],
);
our $SCRATCH;

INIT {
    # A shell leaves these ignored in a background job, and programs would inherit that.
    @SIG{qw(INT QUIT HUP PIPE)} = ('DEFAULT') x 4;
    delete @ENV{ 'LD_PRELOAD', 'NO_COLOR', 'DEBUGINFOD_URLS',
        grep { /^(REDSPY|CCTLIB|SLURM|OMPI|MPI|PMIX?)_/ } keys %ENV };
    # No result may hang on timing, so tests have the scan go by sizes alone; benchmarks do not.
    $ENV{REDSPY_BUDGET} = 0 if $0 =~ /\.t$/;
    $SCRATCH = abs_path(tempdir('redspy-test-XXXXXX', TMPDIR => 1, CLEANUP => !$ENV{KEEP}));
    chdir $SCRATCH or die "$SCRATCH: $!";
}
END { chdir '/' }

sub slurp {
    my ($path) = @_;
    open my $file, '<:raw', $path or confess "$path: $!";
    local $/;
    return scalar <$file>;
}

sub spew {
    my ($path, @text) = @_;
    open my $file, '>:raw', $path or confess "$path: $!";
    print $file @text;
    close $file or confess "$path: $!";
    return $path;
}

# run([{env => {...}, stdin => PATH, dir => PATH, timeout => SECONDS},] COMMAND...)
# Returns {out, err, exit, signal, seconds}; exit is undefined after a signal. No shell is involved.
sub run {
    my %options = ref $_[0] ? %{ +shift } : ();
    my @command = @_;
    my ($out, $err) = map { "$SCRATCH/.$_.$$" } qw(out err);
    my $start = time;
    my $pid = fork // confess "fork: $!";
    if (!$pid) {
        setpgrp;
        open STDIN, '<', $options{stdin} // '/dev/null' or POSIX::_exit(126);
        open STDOUT, '>', $out or POSIX::_exit(126);
        open STDERR, '>', $err or POSIX::_exit(126);
        chdir $options{dir} or POSIX::_exit(126) if $options{dir};
        local @ENV{ keys %{ $options{env} // {} } } = values %{ $options{env} // {} };
        exec { $command[0] } @command or POSIX::_exit(127);
    }
    # SIGKILL, since a hung host may have every signal blocked.
    local $SIG{ALRM} = sub { kill KILL => -$pid };
    alarm($options{timeout} // 180);
    waitpid $pid, 0;
    my ($status, $seconds) = ($?, time - $start);
    alarm 0;
    my %result = (out => slurp($out), err => slurp($err), seconds => $seconds,
        signal => $status & 127, exit => $status & 127 ? undef : $status >> 8);
    unlink $out, $err;
    return \%result;
}

# Like run, but anything other than exit status 0 ends the test.
sub must {
    my $result = run(@_);
    return $result if ($result->{exit} // -1) == 0;
    confess "@{[ grep { !ref } @_ ]}: ",
        $result->{signal} ? "signal $result->{signal}" : "exit $result->{exit}",
        "\n$result->{err}$result->{out}";
}

# compile([{cc => COMPILER, output => NAME},] SOURCE, FLAGS...) returns the program's path.
# A relative SOURCE is under tests/. The default is gcc, g++ or gfortran with -O1 -g.
sub compile {
    my %options = ref $_[0] ? %{ +shift } : ();
    my ($source, @flags) = @_;
    my ($name, $suffix) = basename($source) =~ /(.*)\.(\w+)$/;
    my $compiler = $options{cc} // { cpp => 'g++', f90 => 'gfortran' }->{$suffix} // 'gcc';
    my $output = "$SCRATCH/" . ($options{output} // $name);
    $source = "$ROOT/tests/$source" unless $source =~ m{^/};
    must($compiler, qw(-O1 -g -pthread -D_GNU_SOURCE), "-I$ROOT/include", "-I$ROOT/tests", '-o',
        $output, $source, @flags);
    return $output;
}

# Runs a command that reads profiles, from the ASan and UBSan build. A fault there exits with 99.
sub tool {
    my %options = ref $_[0] ? %{ +shift } : ();
    $options{env} = { (map { $_ => 'exitcode=99' } qw(ASAN_OPTIONS UBSAN_OPTIONS)),
        %{ $options{env} // {} } };
    return run(\%options, "$ROOT/build/asan/bin/redspy", @_);
}

# The decoded `redspy report --format json ARGUMENTS`.
sub report {
    my $result = tool(qw(report --format json), @_);
    confess "redspy report @_: $result->{err}" if ($result->{exit} // -1) != 0;
    return decode_json($result->{out});
}

my $folders = 0;

# profile([OPTIONS,] [FLAGS..., '--',] COMMAND...) is `redspy run` into a new folder, {folder}.
sub profile {
    my @options = ref $_[0] ? shift : ();
    my $folder = "$SCRATCH/profiles." . ++$folders;
    return { %{ run(@options, $REDSPY, 'run', '-o', $folder, @_) }, folder => $folder };
}

# The same under a bare LD_PRELOAD.
sub preloaded {
    my %options = ref $_[0] ? %{ +shift } : ();
    my $folder = "$SCRATCH/profiles." . ++$folders;
    $options{env} = { LD_PRELOAD => $LIBRARY, REDSPY_OUTPUT => $folder, %{ $options{env} // {} } };
    return { %{ run(\%options, @_) }, folder => $folder };
}

# The raw records of one type in a folder's profiles.
sub records {
    my ($folder, $type) = @_;
    return map { decode_json($_) } grep { /^\{"type":"\Q$type\E".*\n/ }
        map { split /^/, slurp($_) } sort glob "'$folder'/*.jsonl";
}

# The number of the only line of SOURCE (under tests/) that contains TEXT.
sub line_of {
    my ($source, $text) = @_;
    my @lines = split /\n/, slurp("$ROOT/tests/$source");
    my @numbers = grep { index($lines[ $_ - 1 ], $text) >= 0 } 1 .. @lines;
    confess "'$text' is on " . @numbers . " lines of $source" if @numbers != 1;
    return $numbers[0];
}

# The function names of a reported context, leaf first.
sub functions_of {
    my ($context) = @_;
    return map { $_->{function} // '?' } @{ $context // [] };
}

1;
