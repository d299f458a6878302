# What must hold for any CPython: the suite tries the system's, and tests/hosts each version.
package Python;

use strict;
use warnings;

use Exporter qw(import);
use JSON::PP qw(decode_json);
use Redspy;
use Test::More;

our @EXPORT = qw($PROGRAMS conda_python test_layout test_stacks test_endings);
our $PROGRAMS = "$ROOT/tests/programs/python";

# The interpreter of an environment from conda-forge, which is made once and kept; or nothing.
sub conda_python {
    my ($name, @packages) = @_;
    my $prefix = ($ENV{PYTHONS_DIR} // '/var/tmp/redspy-pythons') . "/$name";
    run({ timeout => 1800 }, qw(micromamba create -y -q -c conda-forge -p), $prefix, @packages)
        unless -x "$prefix/bin/python";
    return -x "$prefix/bin/python" ? "$prefix/bin/python" : ();
}

sub test_layout {
    my ($python) = @_;
    my $headers = must($python, '-c', 'import sysconfig; print(sysconfig.get_path("include"), end="")')->{out};
    like must(compile('programs/python/layout.c', "-I$headers"))->{out}, qr/\A\d\d checked\n\z/,
        'the offsets are those of its headers';
}

sub test_stacks {
    my ($python) = @_;
    my $run = profile('--', $python, "$PROGRAMS/stacks.py");
    my %expected = map { @{ decode_json($_) } } split /\n/, $run->{out};
    is keys %expected, 10, 'every buffer is allocated' or diag $run->{err};
    my $report = report('--all', $run->{folder});
    my %contexts = map { $_->{object}{bytes} >> 20 => $_->{object}{context} }
        grep { $_->{object}{kind} eq 'heap' } @{ $report->{findings} };
    my $recursive = delete $expected{9};
    for my $size (sort { $a <=> $b } keys %expected) {
        is_deeply [ map { [ @$_{qw(function file line)} ] } grep { $_->{kind} eq 'python' } @{ $contexts{$size} } ],
            $expected{$size}, "the frames are Python's own, by way of $expected{$size}[1][0]";
    }
    is_deeply [ functions_of([ grep { $_->{kind} eq 'python' } @{ $contexts{9} } ]) ],
        [qw(allocate tree main <module>)], 'recursion of ' . @$recursive . ' frames is folded';
    is_deeply [ grep { !$_->{fake} && ($_->{module} // '') =~ m{python[\d.]*(\.so[\d.]*)?$} } @{ $contexts{2} } ], [],
        "they stand in place of the interpreter's own";
    return $run;
}

sub test_endings {
    my ($python) = @_;
    my @command = ($python, qw(-u -W ignore), "$PROGRAMS/endings.py");
    my $native = must(@command);
    is_deeply [ map { [ @{ profile('-q', '--', @command) }{qw(exit out)} ] } 1 .. 3 ],
        [ ([ 0, $native->{out} ]) x 3 ], 'it forks, is interrupted and finalizes as it does natively';
}

1;
