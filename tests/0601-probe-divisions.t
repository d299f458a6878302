# --probe div counts every form of division exactly, and reports what to do about each.
use strict;
use warnings;

use Probes;
use Redspy;
use Test::More;

sub divisors_of { return { map { $_->{value} => $_->{count} } @{ $_[0]{divisors} } } }

# forms.c divides 1,000 times by 2^32 + 4, 2,000 by -128, 3,000 by 7 and 4,000 by 16.
sub expected {
    my ($name) = @_;
    my ($signed, $bits) = $name =~ /^(i?)div(\d+)/;
    my %negative = (8 => 128, 16 => 65408, 32 => 4294967168, 64 => '18446744073709551488');
    my %divisors = (($bits == 64 ? 4294967300 : 4) => 1000,
        ($signed ? -128 : $negative{$bits}) => 2000, 7 => 3000, 16 => 4000);
    my $powers = 4000 + ($bits < 64 ? 1000 : 0) + ($bits == 8 && !$signed ? 2000 : 0);
    my $top_bit = $name =~ /^i?div64$/ ? 1 : 0;
    $divisors{ ($signed ? '-' : '') . '9223372036854775808' } = 1 if $top_bit;
    return [ $bits, $signed ? 1 : 0, 10000 + $top_bit, $powers + ($signed ? 0 : $top_bit), \%divisors ];
}

for my $flags ([qw(-fPIE -pie)], [qw(-fno-pie -no-pie)]) {
    my $program = compile('programs/probes/forms.c', @$flags);
    my $result = probed('div', $program);
    is $result->{out}, must($program)->{out}, "$flags->[1]: the native results";
    my $sites = by_function($result->{report}{divisions});
    is keys %$sites, 15, 'every form ran';
    for my $name (sort keys %$sites) {
        my $site = $sites->{$name}[0];
        is_deeply [ $site->{bits}, 0 + $site->{signed}, @$site{qw(executions power_of_two)},
            divisors_of($site) ], expected($name), $name;
    }
    is_deeply site_counts($result->{report}), [ 15, 15, 0, 0 ], 'all by jump';
}

my $stripped = probed('div', compile({ output => 'stripped' }, 'programs/probes/forms.c', '-s'));
is_deeply [ map { $_->{executions} } @{ $stripped->{report}{divisions} } ], [ (10001) x 2, (10000) x 13 ],
    'stripped code is probed as well';

my $program = compile('programs/probes/advice.c');
my $result = probed('div', $program);
my %site = map { $_ => by_function($result->{report}{divisions})->{$_}[0] }
    qw(by_1024 by_powers by_1000 by_odd_numbers by_late_favourite);
is_deeply [ map { @{ $site{$_} }{qw(executions power_of_two)} } qw(by_1024 by_powers by_1000 by_odd_numbers) ],
    [ (200000) x 4, 200000, 0, 200000, 0 ], 'counts are exact across threads that come and go';
like $site{by_1024}{advice}, qr/^Always 1024: shift right by 10, or mask with 1023/, 'one power of two';
like $site{by_powers}{advice}, qr/^Always a power of two/, 'many powers of two';
like $site{by_1000}{advice}, qr/^Always 1000: .* reciprocal/, 'one other divisor';
is $site{by_odd_numbers}{advice}, undef, 'no advice where divisors vary';
ok $site{by_1000}{divisors_exact} && !$site{by_powers}{divisors_exact}, 'partial lists are marked';

my $late = $site{by_late_favourite};
is $late->{divisors}[0]{value}, 77, 'a frequent divisor displaces earlier ones';
ok $late->{divisors}[0]{count} > 99000 && $late->{divisors}[0]{count} <= 99900, 'with a lower bound';
ok +(grep { $_ eq 'often' } functions_of($late->{context})), 'the context is the usual one, not the first';

my $text = tool('report', $result->{folder})->{out};
my $line = line_of('programs/probes/advice.c', 'the line of by_1024');
like $text, qr/^Divisions: 900,001 executions, 400,000 by a power of two/m, 'the totals come first';
like $text, qr/5 sites found: 5 patched by jump, 0 trapped, 0 skipped/, 'then the sites';
like $text, qr/by_1024 \(advice\.c:$line\)/, 'each with its line';

my $plain = profile({ env => { LD_DEBUG => 'files' } }, '-q', $program);
is_deeply [ map { @{ report($plain->{folder})->{$_} } } qw(divisions fences probe_sites) ], [],
    'without --probe nothing is counted';
unlike $plain->{err}, qr/libZydis.*dynamically loaded/, 'or decoded';
like profile({ env => { LD_DEBUG => 'files' } }, qw(-q --probe div), $program)->{err}, qr/libZydis.*dynamically loaded/,
    'as it is with it';

done_testing;
