# Each example of redspy-patterns(7) gets its pattern, and its fix ends that and lowers the peak.
use strict;
use warnings;

use List::Util qw(pairs);
use Redspy;
use Test::More;

my @examples = pairs slurp("$ROOT/man/redspy-patterns.7") =~ /^\.Ss (\w+)\n.*?^\.Bd[^\n]*\n(.*?)^\.Ed/msg;
is_deeply [ map { $_->[0] } @examples ], [ slurp("$ROOT/tools/findings/patterns.h") =~ /ROW\(PATTERN_\w+, (\w+)_pattern\)/g ],
    'each pattern has an example';

# The report on an example without the lines that have that mark.
sub without {
    my ($mark, $lines) = @_;
    my $source = spew("$SCRATCH/example.c", (map {"#include <$_.h>\n"} qw(malloc stdint stdio stdlib string sys/random unistd)),
        "enum { N = 4194304 };\nint main(void)\n{\n", $lines =~ s/^\Q$mark\E.*\n//mgr =~ s/^.//mgr, "exit(0);\n}\n");
    return report(profile(qw(-q --), compile($source, qw(-O0 -fno-builtin)))->{folder});
}

for my $example (@examples) {
    my ($pattern, $lines) = @$example;
    local $ENV{REDSPY_BUDGET} = $pattern eq 'idle' ? 1 : 0;    # without which nothing is watched
    my ($before, $after) = map { without($_, $lines) } qw(+ -);
    my $finding = $before->{findings}[0];
    is $finding->{pattern}, $pattern, "$pattern: it is found";
    ok !grep({ $_->{pattern} eq $pattern && $_->{savable_bytes} > $finding->{savable_bytes} / 2 } @{ $after->{findings} }),
        'the fix ends it';
    cmp_ok $before->{processes}[0]{peak_rss_bytes} - $after->{processes}[0]{peak_rss_bytes}, '>',
        ($finding->{savable_bytes} // 0) / 2, 'and the peak falls by most of the saving';
}

done_testing;
