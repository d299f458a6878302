# Chromium, through chromedriver.
package Browser::Chromium;

use strict;
use warnings;
use parent 'Browser';

use Carp qw(confess);
use HTTP::Tiny;
use JSON::PP qw(decode_json encode_json);

# It finds no host, so it calls nobody.
my @FLAGS = ('--host-resolver-rules=MAP * ~NOTFOUND', qw(--no-proxy-server --headless --disable-gpu
    --disable-quic --no-first-run --disable-sync --disable-background-networking
    --disable-component-update --disable-dev-shm-usage));

sub start {
    my ($class) = @_;
    my $port = Browser::launch(sub { $_[0] =~ /started successfully on port (\d+)\./ && $1 },
        qw(chromedriver --port=0));
    my $self = bless { url => "http://127.0.0.1:$port/session",
        http => HTTP::Tiny->new(timeout => 180, no_proxy => ['127.0.0.1']) }, $class;
    # Chromium refuses to run as root with its sandbox.
    my $session = $self->post('', capabilities => { alwaysMatch => {
        'goog:chromeOptions' => { args => [ @FLAGS, $> ? () : '--no-sandbox' ] },
        'goog:loggingPrefs' => { browser => 'ALL', performance => 'ALL' } } });
    $self->{url} .= "/$session->{sessionId}";
    return $self;
}

sub post {
    my ($self, $path, %body) = @_;
    my $response = $self->{http}->post("$self->{url}$path", { content => encode_json(\%body) });
    confess "$path: $response->{content}" unless $response->{success};
    return decode_json($response->{content})->{value};
}

sub devtools {
    my ($self, $command, %parameters) = @_;
    return $self->post('/goog/cdp/execute', cmd => $command, params => \%parameters);
}

sub command {
    my ($self, $name, %body) = @_;
    return $self->devtools('Page.captureScreenshot')->{data} if $name eq 'screenshot';
    return $self->post({ navigate => '/url', script => '/execute/sync', actions => '/actions' }->{$name}, %body);
}

# screen(WIDTH, HEIGHT, 'light' or 'dark')
sub screen {
    my ($self, $width, $height, $scheme) = @_;
    $self->devtools('Emulation.setDeviceMetricsOverride', width => 0 + $width,
        height => 0 + $height, deviceScaleFactor => 1, mobile => JSON::PP::false);
    $self->devtools('Emulation.setEmulatedMedia',
        features => [ { name => 'prefers-color-scheme', value => $scheme } ]);
    $self->settle;
}

# The next two give what has happened since they were last called.
sub console {
    my ($self) = @_;
    return map { $_->{message} } @{ $self->post('/se/log', type => 'browser') };
}

sub requests {
    my ($self) = @_;
    return map { $_->{params}{request}{url} } grep { $_->{method} eq 'Network.requestWillBeSent' }
        map { JSON::PP->new->decode($_->{message})->{message} }
        @{ $self->post('/se/log', type => 'performance') };
}

1;
