# After SIGKILL at a random moment the profile opens, holds every call that had returned, and
# says that it is incomplete.
use strict;
use warnings;

use Redspy;
use Test::More;
use Time::HiRes qw(sleep);

my $program = compile('programs/stress/endless.c', @LINK);
local $ENV{REDSPY_OUTPUT} = 'out';
srand 5;

my %returned;
for (1 .. 200) {
    my $pid = open my $output, '-|', $program or die "$program: $!";
    sysread $output, my $started, 1;
    my $letters = '';
    sysread $output, $letters, 1, length $letters or last until $_ % 8 || $letters =~ /^(?=.*a)(?=.*b)(?=.*r)(?=.*s)/;
    sleep rand 0.01;
    kill KILL => $pid;
    $letters .= do { local $/; <$output> // '' };
    close $output;
    die "ended with status $?" if $? != 9;
    $returned{$pid} = { map { $_ => scalar(() = $letters =~ /$_/g) } qw(a b r s) };
}

spew('out/redspy.killed.1.jsonl', '');    # killed before its header
my $report = report('out');
my @processes = @{ $report->{processes} };
is(scalar @processes, 200, 'all 200 profiles open');
is(scalar(grep { $_->{complete} } @processes), 0, 'none claims to be complete');

my @recorded = map { { s => scalar grep { $_->{label} eq 'asked' } @{ $_->{snapshots} } } } @processes;
$recorded[ $_->{process} ]{ $_->{name} }++ for @{ $report->{arrays} };
$recorded[ $_->{process} ]{r} += $_->{calls} for @{ $report->{registers} };
for my $letter (qw(a b r s)) {
    # A call may be in the file and not have returned yet.
    my @ahead = map { ($recorded[$_]{$letter} // 0) - $returned{ $processes[$_]{pid} }{$letter} } 0 .. $#processes;
    is_deeply([ grep { $_ != 0 && $_ != 1 } @ahead ], [], "calls of kind $letter: none lost, none twice");
    cmp_ok(scalar(grep { $_->{$letter} } values %returned), '>', 10, "calls of kind $letter were made");
}
like(tool('report', (grep { -s } glob 'out/*')[0])->{out}, qr/incomplete/, 'the text says so');

done_testing;
