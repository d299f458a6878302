# The commands of the tutorial and the troubleshooting page succeed, and print the lines shown.
use strict;
use warnings;

use List::Util qw(all any max pairs);
use Redspy;
use Test::More;

my %BYTES = (B => 1, KiB => 1 << 10, MiB => 1 << 20);
my $SIZE = qr/(?<![\d.,])(\d[\d.,]*) ([KM]i)?B\b/;
# Times, shares, process IDs, sampled counts, ranks of findings, and lines of a file that is not ours.
my $VARIES = qr/\d[\d.]*(?= m?s\b|%)|(?<=pid )\d+|(?<=about )[\d,]+|(?<=#)\d+|(?<=enough\.c:)\d+|^\d+(?= \|)/;

sub sizes { return map { ($_->[0] =~ tr/,//dr) * $BYTES{ ($_->[1] // '') . 'B' } } pairs @_ }

# "..." stands for anything, and a size may be off by a quarter or by 512 KiB. The rest is exact.
sub is_shown {
    my ($shown, $printed) = map { join ' ', split } @_;
    my $marked = $shown =~ s/$SIZE/\0size\0/gr =~ s/$VARIES/\0number\0/gr =~ s/\.\.\./\0any\0/gr;
    my %meaning = (size => $SIZE, number => '[<>]?[\d.,]+', any => '.*');
    my $pattern = quotemeta($marked) =~ s/\\\0(\w+)\\\0/$meaning{$1}/gr;
    return 0 if $printed !~ /^$pattern$/;
    my @wanted = sizes($shown =~ /$SIZE/g);
    my @found = @wanted ? sizes($printed =~ /^$pattern$/) : ();
    return all { abs($found[$_] - $wanted[$_]) <= max($wanted[$_] / 4, 512 << 10) } 0 .. $#wanted;
}

ok is_shown('#1 6.8 MiB narrow ... (pid 7)', '#2  7.0 MiB narrow f (pid 81)'), 'figures may differ a little';
ok !is_shown('6.8 MiB values 0..3', $_), "but not as in '$_'" for '3.0 MiB values 0..3', '6.8 MiB values 0..4';

sub may_trace {
    my $scope = '/proc/sys/kernel/yama/ptrace_scope';
    return !-e $scope || slurp($scope) <= ($> ? 0 : 2);
}

my %LACKS = (
    'A C PROGRAM' => !-e '/usr/share/doc/zlib1g-dev/examples/enough.c' && "zlib's examples are not installed",
    'A RUNNING SERVICE' => !may_trace() && 'Yama forbids reading another process',
);

# The page's python3 is Debian's, which has pandas.
mkdir 'bin';
symlink '/usr/bin/python3', 'bin/python3';
my %environment = (PATH => "$ROOT/build/bin:$SCRATCH/bin:$ENV{PATH}", CPATH => "$ROOT/include");

for my $page (qw(tutorial troubleshooting)) {
    must(qw(cp -r), "$ROOT/tests/examples", $page);
    my (undef, @sections) = split /^\.Sh (.*)\n/m, slurp("$ROOT/man/redspy-$page.7");
    my $count = 0;
    for my $section (pairs @sections) {
        my ($title, $text) = @$section;
        my (undef, @steps) = split /^\$ /m, join '', $text =~ /^\.Bd -literal\n(.*?)^\.Ed/msg;
        $count += @steps;
    SKIP: {
            skip $LACKS{$title}, 1 if $LACKS{$title};
            for my $step (@steps) {
                my ($command, @shown) = grep {/\S/} split /\n/, $step;
                my $run = run({ dir => $page, env => \%environment }, qw(bash -o pipefail -c), $command);
                my @printed = split /\n/, "$run->{out}$run->{err}";
                my @missing = grep { my $line = $_; !any { is_shown($line, $_) } @printed } @shown;
                is_deeply [ $run->{exit}, @shown ? @missing : @printed ], [0], "$page: $command"
                    or diag join "\n", @printed;
            }
        }
    }
    cmp_ok $count, '>', 10, "$page: its commands were found";
}

done_testing;
