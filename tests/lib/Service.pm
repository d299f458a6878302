# Runs a program that answers each byte on its standard input with a line.
package Service;

use strict;
use warnings;

use Carp qw(confess);
use IPC::Open2 qw(open2);

# start(COMMAND...) returns once it has printed its first line.
sub start {
    my ($class, @command) = @_;
    my $pid = open2(my $out, my $in, @command);
    defined <$out> or confess "@command did not start";
    return bless { pid => $pid, in => $in, out => $out }, $class;
}

sub order {
    my ($self, $byte) = @_;
    syswrite $self->{in}, $byte;
    return scalar readline $self->{out};
}

# The wait status.
sub stop {
    my ($self) = @_;
    close $self->{in};
    waitpid $self->{pid}, 0;
    return $?;
}

1;
