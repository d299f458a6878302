# redspy-json(5) describes each member that the command writes, where it is written, and no other.
use strict;
use warnings;

use JSON::PP qw(decode_json);
use Jobs;
use Profiles;
use Redspy;
use Test::More;
use Work;

# $kinds{PART}{HOLDER} is the kind of object under that member; '' holds the document itself.
my (%kinds, @kinds);
my %parts = slurp("$ROOT/man/redspy-json.5") =~ /^\.Sh (REPORT|DIFF)\n(.*?)(?=^\.Sh )/msg;
for my $part (sort keys %parts) {
    my %sections = ('', split /^\.Ss (.*)\n/m, $parts{$part});
    for my $heading (sort keys %sections) {
        my @members = map { split / , / } $sections{$heading} =~ /^\.It Li (.*)/mg;
        push @kinds, { title => "$part $heading", described => [ sort @members ], written => {} };
        $kinds{$part}{$_} = $kinds[-1] for $heading ? split /, /, $heading : '';
    }
}

my %undescribed;

sub walk {
    my ($part, $holder, $value) = @_;
    return map { walk($part, $holder, $_) } @$value if ref $value eq 'ARRAY';
    return if ref $value ne 'HASH';
    my $kind = $kinds{$part}{$holder} or return $undescribed{"$part $holder"} = 1;
    for my $member (keys %$value) {
        $kind->{written}{$member} = 1;
        walk($member =~ /^(old|new)$/ ? ('REPORT', $holder) : ($part, $member), $value->{$member});
    }
}

my $gap = record('gap', module => 1, message => 'has no lines');
my $rare = folder_of(map {
    scanned_profile({ pid => $_ }, $gap, snapshot(1), contents(2, 8 << 20, 'ab'),
        contents({ kind => 'heap', context => 3, merged => TRUE }, 4 << 20) =~ s/"untouched_bytes":0/"untouched_bytes":4194304/r)
} 1, 2);
my @profiles = (glob("'$ROOT'/tests/formats/*.jsonl"), $rare, sampled('dead', 1000)->{folder});
for my $i (0 .. $#profiles) {
    walk('REPORT', '', report('--all', $profiles[$i]));
    walk('DIFF', '', decode_json(tool(qw(diff --format json), @profiles[ $i - 1, $i ])->{out}));
}

is_deeply [ sort keys %undescribed ], [], 'each kind of object has a heading';
is_deeply $_->{described}, [ sort keys %{ $_->{written} } ], $_->{title} for @kinds;

done_testing;
