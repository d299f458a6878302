# Real programs give their native output under both probes, whose sites are those that objdump shows.
use strict;
use warnings;

use List::Util qw(sum0);
use Probes;
use Redspy;
use Test::More;

my %checked;
for (real_programs(40000)) {
    my ($name, $options, @command) = @$_;
    my $result = probed($options, 'div,fence', '--', @command);
    ok +($result->{exit} // -1) == 0 && $result->{out} eq must($options, @command)->{out},
        "$name gives its native output";
    my @divisions = @{ $result->{report}{divisions} };
    my $total = sum0 map { $_->{executions} } @divisions;
    my $by_jump = sum0 map { $_->{executions} } grep { $_->{exact} } @divisions;
    ok $total && $by_jump >= 0.99 * $total, "$by_jump of its $total divisions went through jumps"
        unless $name eq 'xz';    # which divides only by constants
    for my $record (grep { !$checked{ $_->{path} }++ } records($result->{folder}, 'probe_sites')) {
        is_deeply recorded_sites($record), disassembled_sites($record->{path}),
            "objdump agrees on $record->{path}";
    }
}

done_testing;
