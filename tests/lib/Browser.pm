# Drives headless Chromium through chromedriver, both found on PATH, over the loopback interface.
package Browser;

use strict;
use warnings;

use Carp qw(confess);
use HTTP::Tiny;
use JSON::PP qw(decode_json encode_json);
use MIME::Base64 qw(decode_base64);
use POSIX ();
use Redspy;
use Time::HiRes qw(sleep);

# WebDriver's codes for keys, which press takes by name.
my %KEY = (Backspace => "\x{e003}", Tab => "\x{e004}", Enter => "\x{e007}", Escape => "\x{e00c}",
    Left => "\x{e012}", Up => "\x{e013}", Right => "\x{e014}", Down => "\x{e015}");

my @FLAGS = qw(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
    --disable-background-networking --disable-component-update --disable-dev-shm-usage);
my @drivers;

# Each driver leads a process group, which its browser is in.
END { local $?; kill KILL => -$_ and waitpid $_, 0 for @drivers }

sub start_driver {
    my $log = spew("$SCRATCH/chromedriver.log");
    my $pid = fork // confess "fork: $!";
    if (!$pid) {
        setpgrp;
        @ENV{qw(HOME TMPDIR)} = ($SCRATCH) x 2;
        open STDOUT, '>', $log and open STDERR, '>&', STDOUT and exec qw(chromedriver --port=0);
        POSIX::_exit(127);
    }
    push @drivers, $pid;
    for (1 .. 1200) {
        return $1 if slurp($log) =~ /started successfully on port (\d+)\./;
        last if waitpid $pid, POSIX::WNOHANG;
        sleep 0.05;
    }
    confess "chromedriver did not start ('make deps test' installs it): ", slurp($log);
}

sub new {
    my ($class) = @_;
    my $self = bless { url => 'http://127.0.0.1:' . start_driver() . '/session',
        http => HTTP::Tiny->new(timeout => 180, no_proxy => ['127.0.0.1']) }, $class;
    # Chromium refuses to run as root with its sandbox.
    my $session = $self->call('', capabilities => { alwaysMatch => {
        'goog:chromeOptions' => { args => [ @FLAGS, $> ? () : '--no-sandbox' ] },
        'goog:loggingPrefs' => { browser => 'ALL', performance => 'ALL' } } });
    $self->{url} .= "/$session->{sessionId}";
    $self->screen(1280, 900, 'light');
    return $self;
}

sub call {
    my ($self, $path, %body) = @_;
    my $response = $self->{http}->post("$self->{url}$path", { content => encode_json(\%body) });
    confess "$path: $response->{content}" unless $response->{success};
    return decode_json($response->{content})->{value};
}

sub devtools {
    my ($self, $command, %parameters) = @_;
    return $self->call('/goog/cdp/execute', cmd => $command, params => \%parameters);
}

# screen(WIDTH, HEIGHT, 'light' or 'dark')
sub screen {
    my ($self, $width, $height, $scheme) = @_;
    $self->devtools('Emulation.setDeviceMetricsOverride', width => 0 + $width,
        height => 0 + $height, deviceScaleFactor => 1, mobile => JSON::PP::false);
    $self->devtools('Emulation.setEmulatedMedia',
        features => [ { name => 'prefers-color-scheme', value => $scheme } ]);
}

# Returns once the file has loaded.
sub load {
    my ($self, $path) = @_;
    $self->requests;
    $self->call('/url', url => "file://$path");
}

# Runs the body of a function, and gives what it returns, or what its promise does.
sub script {
    my ($self, $body, @arguments) = @_;
    return $self->call('/execute/sync', script => $body, args => \@arguments);
}

# The text of each element that a selector matches.
sub texts {
    my ($self, $selector) = @_;
    return @{ $self->script(
        'return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)', $selector) };
}

# The path of the first element that matches and, if it is given, has the text in it.
sub find {
    my ($self, $selector, $text) = @_;
    my $element = $self->script('const found = [...document.querySelectorAll(arguments[0])]
            .find(e => e.textContent.includes(arguments[1]));
        if (found) found.scrollIntoView({block: "center"});
        return found', $selector, $text // '') or confess "nothing matches $selector";
    return '/element/' . (values %$element)[0];
}

sub click {
    my ($self, @what) = @_;
    $self->call($self->find(@what) . '/click');
}

# Sends keys to whatever has the focus.
sub press {
    my ($self, @keys) = @_;
    $self->call('/actions', actions => [ { type => 'key', id => 'keyboard', actions => [
        map { ({ type => 'keyDown', value => $_ }, { type => 'keyUp', value => $_ }) }
        map { $KEY{$_} // split // } @keys ] } ]);
}

# The next two give what has happened since they were last called.
sub console {
    my ($self) = @_;
    return map { $_->{message} } @{ $self->call('/se/log', type => 'browser') };
}

sub requests {
    my ($self) = @_;
    return map { $_->{params}{request}{url} } grep { $_->{method} eq 'Network.requestWillBeSent' }
        map { JSON::PP->new->decode($_->{message})->{message} }
        @{ $self->call('/se/log', type => 'performance') };
}

sub screenshot {
    my ($self, $path) = @_;
    return spew($path, decode_base64($self->devtools('Page.captureScreenshot')->{data}));
}

1;
