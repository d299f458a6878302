# Firefox, through its own Marionette server, which needs no driver.
package Browser::Firefox;

use strict;
use warnings;
use parent 'Browser';

use Carp qw(confess);
use IO::Socket::INET;
use JSON::PP qw(decode_json encode_json);
use Redspy;

# It looks up no host and uses no proxy, so it calls nobody.
my %PREFERENCES = ('marionette.port' => 0, 'network.dns.disabled' => 'true', 'network.proxy.type' => 0,
    'network.captive-portal-service.enabled' => 'false', 'network.connectivity-service.enabled' => 'false',
    'network.trr.mode' => 5, 'browser.startup.page' => 0, 'dom.ipc.processPrelaunch.enabled' => 'false');

my %COMMANDS = (navigate => 'Navigate', script => 'ExecuteScript', actions => 'PerformActions',
    screenshot => 'TakeScreenshot');

sub start {
    my ($class) = @_;
    my $profile = "$SCRATCH/firefox";
    mkdir $profile or confess "$profile: $!";
    spew("$profile/user.js", map {qq(user_pref("$_", $PREFERENCES{$_});\n)} keys %PREFERENCES);
    local $ENV{MOZ_REMOTE_ALLOW_SYSTEM_ACCESS} = 1; # for in_chrome
    my $port = Browser::launch(sub { -s "$profile/MarionetteActivePort" && slurp("$profile/MarionetteActivePort") },
        qw(firefox-esr --headless --marionette --offline --no-remote --profile), $profile);
    my $socket = IO::Socket::INET->new("127.0.0.1:$port") or confess "Marionette: $@";
    my $self = bless { socket => $socket }, $class;
    $self->receive; # its greeting
    $self->call('WebDriver:NewSession', timeouts => { script => 180_000 });
    $self->call('WebDriver:SetWindowRect', width => 1400, height => 1200);
    return $self;
}

# A message is its length, a colon, and JSON.
sub receive {
    my ($self) = @_;
    local $SIG{ALRM} = sub { confess 'Firefox does not answer' };
    alarm 240;
    my $length = do { local $/ = ':'; readline $self->{socket} } // confess 'Firefox has gone';
    my $message;
    read $self->{socket}, $message, $length =~ s/://r;
    alarm 0;
    return decode_json($message);
}

sub call {
    my ($self, $name, %parameters) = @_;
    my $message = encode_json([ 0, ++$self->{calls}, $name, \%parameters ]);
    print { $self->{socket} } length($message) . ":$message";
    my (undef, undef, $error, $result) = @{ $self->receive };
    confess "$name: $error->{error}: $error->{message}" if $error;
    return $result->{value};
}

sub command {
    my ($self, $name, %body) = @_;
    return $self->call("WebDriver:$COMMANDS{$name}", %body, $name eq 'screenshot' ? (full => JSON::PP::false) : ());
}

# Runs a script in the browser's own window, for what WebDriver has no command for.
sub in_chrome {
    my ($self, @script) = @_;
    $self->call('Marionette:SetContext', value => 'chrome');
    my $result = $self->script(@script);
    $self->call('Marionette:SetContext', value => 'content');
    return $result;
}

# The window cannot be made as narrow as a phone, but the view within it can.
sub screen {
    my ($self, $width, $height, $scheme) = @_;
    $self->in_chrome('const [width, height, dark] = arguments;
        Services.prefs.setIntPref("layout.css.prefers-color-scheme.content-override", dark ? 0 : 1);
        gBrowser.selectedBrowser.style.cssText = `min-width: ${width}px; max-width: ${width}px;
            min-height: ${height}px; max-height: ${height}px`', $width, $height, 0 + ($scheme eq 'dark'));
    $self->script('const [width, scheme] = arguments;
        return new Promise(function wait(done) {
            if (innerWidth == width && matchMedia(`(prefers-color-scheme: ${scheme})`).matches) done();
            else setTimeout(() => wait(done), 10);
        })', $width, $scheme);
    $self->settle;
}

# What pages have caused since the last call. A page's messages reach the browser's process when
# that is idle, but in order, so one more is sent after them and waited for.
sub console {
    my ($self) = @_;
    $self->script('document.head.append(Object.assign(document.createElement("script"),
        {textContent: "throw new Error(`the last message`)"}))');
    return @{ $self->in_chrome('return new Promise(function wait(done) {
            const texts = Services.console.getMessageArray().map(String);
            if (!texts.some(text => text.includes("the last message"))) return setTimeout(() => wait(done), 10);
            Services.console.reset();
            done(texts.filter(text => text.includes("file://") && !text.includes("the last message")));
        })') };
}

# It keeps no list of requests for files, so only Chromium checks those.
sub requests { return }

1;
