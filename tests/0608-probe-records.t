# The command merges the probes' records of several processes, and refuses wrong ones by name.
use strict;
use warnings;

use Profiles;
use Redspy;
use Test::More;

sub division {
    my ($executions, $divisors, @members) = @_;
    return record('division', site => 0, context => 1, executions => $executions, exact => TRUE,
        bits => 32, signed => TRUE, power_of_two => 0,
        divisors => [ map { { bits => $_, count => $divisors->{$_} } } sort keys %$divisors ], @members);
}

sub fence {
    my ($verdict, $reason, @members) = @_;
    return record('fence', site => 1, context => 1, executions => 5, exact => TRUE, samples => 2,
        instruction => 'mfence', verdict => $verdict, reason => $reason, @members);
}

# Each argument lists the records of one process. Contexts 1 and 2 are two instructions of one line.
sub profiles {
    my $pid = 100;
    return map {
        spew('p' . ++$pid . '.jsonl', header(pid => $pid), module(),
            (map { (context(id => $_, offset => $_), location($_, [ 'main', '/app.c', 3 ])) } 1, 2), @$_, ending())
    } @_;
}

sub verdicts { return [ map { join ' ', $_->{verdict}, $_->{reason} // () } @{ report(profiles(@_))->{fences} } ] }

my ($merged) = @{ report(profiles([ division(4, { 7 => 3, fffffffe => 1 }) ],
    [ division(1, { 7 => 1 }), division(6, { 7 => 1, fffffffe => 5 }, exact => FALSE) ]))->{divisions} };
is_deeply [ @$merged{qw(processes executions divisors)}, 0 + $merged->{exact} ],
    [ [ 0, 1 ], 10, [ { value => -2, count => 6 }, { value => 7, count => 4 } ], 0 ],
    "divisions add up, from each site's last record";

my $killed = spew('killed.jsonl', header(pid => 99, settings => { probes => ['div'] }));
like tool('report', profiles([ division(4, { 7 => 4 }) ]), $killed)->{out}, qr/^Divisions: at least 4 executions/m,
    'a total is a lower bound if a process died';

my @empty = qw(over-synchronized empty-window);
is_deeply verdicts([ fence(@empty) ], [ fence('needed', undef) ]), ['needed'], 'needed in one process is needed';
is_deeply verdicts([ fence(@empty) ], [ fence(qw(over-synchronized already-ordered)) ]),
    ['over-synchronized already-ordered'], 'a window is empty only if it is in all';
is_deeply verdicts([ fence('unknown', undef, samples => 0) ], [ fence(@empty) ]), ["@empty"],
    'unknown without samples adds nothing';
is_deeply verdicts(@$_), ['unknown'], 'but doubt in one process is doubt'
    for [ [ fence('unknown', undef) ], [ fence(@empty) ] ], [ [ fence(@empty) ], [ fence('unknown', undef) ] ];
is_deeply verdicts([ fence(@empty), fence('unknown', undef, site => 2, context => 2) ]), [qw(unknown unknown)],
    'and so is doubt of one copy of a source line';
is_deeply verdicts([ fence(@empty), fence('needed', undef, site => 2, context => 2) ]), [qw(unknown needed)],
    'a copy of a needed source line is not flagged';

my %wrong = (bits => division(1, {}, bits => 0), executions => division(-1, {}),
    verdict => fence('harmless', undef), jump => record('probe_sites', path => '/app', divisions => { jump => 3 }));
for my $member (sort keys %wrong) {
    my $result = tool('report', profiles([ $wrong{$member} ]));
    is $result->{exit}, 2, "a wrong \"$member\" is refused";
    like $result->{err}, qr/$member/, 'by name';
}

done_testing;
