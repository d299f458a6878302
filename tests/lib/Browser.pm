# Works a page in a headless browser. Browser::Chromium and Browser::Firefox each add `command`,
# which speaks WebDriver, and `screen`, `console` and `requests`.
package Browser;

use strict;
use warnings;

use Carp qw(confess);
use MIME::Base64 qw(decode_base64);
use POSIX ();
use Redspy;
use Time::HiRes qw(sleep);

# WebDriver's codes for keys, which press takes by name.
my %KEY = (Backspace => "\x{e003}", Tab => "\x{e004}", Enter => "\x{e007}", Escape => "\x{e00c}",
    Left => "\x{e012}", Up => "\x{e013}", Right => "\x{e014}", Down => "\x{e015}");

my @groups;

our @NAMES = qw(Chromium Firefox);

sub stop_all { local $?; kill KILL => -$_ and waitpid $_, 0 for splice @groups }
END { stop_all() }

# new(one of @NAMES)
sub new {
    my (undef, $name) = @_;
    require "$ROOT/tests/lib/Browser/$name.pm";
    my $self = "Browser::$name"->start;
    $self->screen(1280, 900, 'light');
    return $self;
}

# Starts a command in a process group of its own, and waits until the function, which is given the
# command's output, knows its port on the loopback interface.
sub launch {
    my ($port_of, @command) = @_;
    my $log = spew("$SCRATCH/$command[0].log");
    my $pid = fork // confess "fork: $!";
    if (!$pid) {
        setpgrp;
        @ENV{qw(HOME TMPDIR)} = ($SCRATCH) x 2;
        delete @ENV{ grep {/^XDG_/} keys %ENV };
        open STDOUT, '>', $log and open STDERR, '>&', STDOUT and exec @command;
        POSIX::_exit(127);
    }
    push @groups, $pid;
    for (1 .. 3600) {
        my $port = $port_of->(slurp($log));
        return $port if $port;
        last if waitpid $pid, POSIX::WNOHANG;
        sleep 0.05;
    }
    confess "$command[0] did not start ('make deps test' installs it): ", slurp($log);
}

# Returns once the file has loaded and been drawn.
sub load {
    my ($self, $path) = @_;
    $self->requests;
    $self->command(navigate => url => "file://$path");
    $self->settle;
}

sub settle {
    my ($self) = @_;
    $self->script('return new Promise(done => requestAnimationFrame(() => setTimeout(done)))');
}

# Runs the body of a function, and gives what it returns, or what its promise does.
sub script {
    my ($self, $body, @arguments) = @_;
    return $self->command(script => script => $body, args => \@arguments);
}

# The text of each element that a selector matches.
sub texts {
    my ($self, $selector) = @_;
    return @{ $self->script(
        'return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)', $selector) };
}

# Clicks the middle of the first element that matches and, if it is given, has the text in it.
sub click {
    my ($self, $selector, $text) = @_;
    my $point = $self->script('const found = [...document.querySelectorAll(arguments[0])]
            .find(e => e.textContent.includes(arguments[1]));
        found?.scrollIntoView({block: "center"});
        const box = found?.getBoundingClientRect();
        const point = box && {x: Math.floor(box.x + box.width / 2), y: Math.floor(box.y + box.height / 2)};
        return found?.contains(document.elementFromPoint(point.x, point.y)) ? point : null',
        $selector, $text // '') or confess "nothing in sight matches $selector";
    $self->command(actions => actions => [ { type => 'pointer', id => 'mouse', actions => [
        { type => 'pointerMove', %$point }, map { { type => $_, button => 0 } } qw(pointerDown pointerUp) ] } ]);
    $self->settle;
}

# Sends keys to whatever has the focus.
sub press {
    my ($self, @keys) = @_;
    $self->command(actions => actions => [ { type => 'key', id => 'keyboard', actions => [
        map { ({ type => 'keyDown', value => $_ }, { type => 'keyUp', value => $_ }) }
        map { $KEY{$_} // split // } @keys ] } ]);
    $self->settle;
}

sub screenshot {
    my ($self, $path) = @_;
    return spew($path, decode_base64($self->command('screenshot')));
}

1;
