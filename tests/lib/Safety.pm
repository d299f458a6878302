# The promise, as a test: a program does the same with the library as without it.
package Safety;

use strict;
use warnings;

use Exporter qw(import);
use Test::More;
use Redspy;

our @EXPORT = qw(build same unharmed witnesses stack_of);

# build([OPTIONS,] NAME, FLAGS...) compiles a file of programs/safety/.
sub build {
    my @options = ref $_[0] ? shift : ();
    my ($name, @flags) = @_;
    return compile(@options, "programs/safety/$name", @flags);
}

# The arrays that a run analysed, and whose block the allocator hooks had seen.
sub witnesses {
    my ($run) = @_;
    return grep { $_->{object}{kind} ne 'unknown' } records($run->{folder}, 'array');
}

# The functions that allocated the array of that name, leaf first, as one string.
sub stack_of {
    my ($run, $name) = @_;
    $run->{report} //= report($run->{folder});
    my ($array) = grep { $_->{name} eq $name } @{ $run->{report}{arrays} };
    return join ' ', functions_of($array->{object}{context});
}

# same(TITLE, [OPTIONS,] COMMAND...) runs it both ways, and returns the run with the library.
# Options, beside those of run:
#   exit, signal  how both must end; by default with status 0
#   out           a pattern for the output; there must be some in any case
#   says          a pattern for all that redspy adds to stderr; by default it adds nothing
#   ignoring      a pattern for what the program itself may add to stderr
#   with          more variables for the run with the library
#   before        called before each of the two runs
#   proof         given the run, says whether the library was at work; by default, by a snapshot
sub same {
    my $title = shift;
    my %options = (timeout => 60, ref $_[0] ? %{ +shift } : ());
    my @command = @_;
    my %loaded = (%{ $options{env} // {} }, REDSPY_QUIET => 1, %{ $options{with} // {} });
    $options{before}->() if $options{before};
    my $native = run(\%options, @command);
    $options{before}->() if $options{before};
    my $run = preloaded({ %options, env => \%loaded }, @command);

    $run->{err} =~ s/$options{ignoring}//g if $options{ignoring};
    my $said = '';
    $said .= $1 while $run->{err} =~ s/^(redspy: .*\n)//m;
    my @status = $options{signal} ? (undef, $options{signal}) : ($options{exit} // 0, 0);
    my $proof = $options{proof} // sub { records($_[0]{folder}, 'snapshot') };
    local $Test::Builder::Level = $Test::Builder::Level + 1;
    subtest $title => sub {
        is_deeply [ @$native{qw(exit signal)} ], \@status, 'natively' or diag $native->{err};
        like $native->{out}, $options{out} // qr/./s, 'there is output to compare';
        is_deeply [ @$run{qw(exit signal)} ], \@status, 'the same status';
        is $run->{out}, $native->{out}, 'the same output';
        is $run->{err}, $native->{err}, 'the same errors';
        like $said, $options{says} // qr/\A\z/, "redspy's warnings";
        ok scalar $proof->($run), 'the library was at work';
    };
    return $run;
}

# unharmed([OPTIONS,] PROGRAM, CASE, ARGUMENTS...) is `same` for a case of a program that uses
# safety.h, whose witness is the proof.
sub unharmed {
    my %options = ref $_[0] ? %{ +shift } : ();
    my $title = join ' ', map {s{.*/}{}r} @_;
    local $Test::Builder::Level = $Test::Builder::Level + 1;
    return same($title, { proof => \&witnesses, %options }, @_);
}

1;
