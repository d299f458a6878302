# Real programs from Debian with seeded inputs, for the scan's tests and benchmark.
package Workloads;

use strict;
use warnings;

use Exporter qw(import);
use Redspy;

our @EXPORT = qw(workload);

sub words {
    my ($bytes) = @_;
    my $path = "$SCRATCH/words.$bytes";
    return $path if -e $path;
    srand 1;
    my @words = map { join '', map { chr(97 + rand 26) } 0 .. 2 + rand 7 } 1 .. 50_000;
    my $text = '';
    $text .= join(' ', map { $words[ rand @words ] } 1 .. 10) . "\n" while length $text < $bytes;
    return spew($path, substr $text, 0, $bytes);
}

my $ONE_HOT = <<'END';
import numpy as np
random = np.random.default_rng(1)
y = random.integers(0, 10, 200_000)
x = random.standard_normal((200_000, 20))
targets = np.eye(10)[y]
weights = np.zeros((20, 10))
for step in range(8):
    weights -= 0.1 * (x.T @ (x @ weights - targets)) / len(y)
print(round(float(abs(weights).sum()), 6))
END

my $TABLE = <<'END';
create table t(id integer primary key, name text, score real);
with recursive n(i) as (select 1 union all select i + 1 from n where i < 300000)
insert into t select i, printf('%x', i * 2654435761 % 4294967296), i * 7919 % 10007 / 7.0 from n;
create index by_name on t(name);
select count(*), max(name) from t;
END

sub c_source {
    my @functions = map { <<"END" } 1 .. 150;
double f$_(double *a, int n) {
    double s = $_;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < i % $_; j++)
            s += a[i] > s ? sqrt(a[j]) : a[i * $_ + j] / (s + 1);
    if (s > $_) printf("%g\\n", s);
    return s;
}
END
    return spew("$SCRATCH/unit.c", "double sqrt(double); int printf(const char *, ...);\n",
        @functions);
}

my %COMMANDS = (
    xz => sub { qw(xz -6 -T1 -c), words(2_000_000) },
    bzip2 => sub { qw(bzip2 -9 -c), words(8_000_000) },
    sqlite3 => sub { qw(sqlite3 :memory:), $TABLE },
    perl => sub { 'perl', '-ne', '$n{$_}++ for split; END { print scalar keys %n }', words(16_000_000) },
    numpy => sub { '/usr/bin/python3', '-c', $ONE_HOT },
    cc1 => sub { must(qw(gcc -print-prog-name=cc1))->{out} =~ s/\n//r, qw(-quiet -O2 -o -), c_source() },
);

# The command line of one of them, whose input it makes first.
sub workload { return $COMMANDS{ $_[0] }->() }

1;
