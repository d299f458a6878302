# Profiles may be gzipped, or come on standard input.
use strict;
use warnings;
use Test::More;
use Profiles;
use Redspy;

sub said { my $run = tool(@_); return "$run->{exit} $run->{out}$run->{err}" }

my $plain = spew('plain.jsonl', sample_profile());
my $packed = must(qw(gzip -c), $plain)->{out};
my $expected = said('report', $plain);
like $expected, qr/^0 redspy: app/, 'a plain profile';

mkdir 'out';
my $gzipped = spew('out/redspy.node.100.jsonl.gz', $packed);
is said('report', @$_), $expected, "gzipped: report @$_" for [$gzipped], ['out'], [];
is said({ stdin => $_ }, qw(report -)), $expected, "$_ on standard input" for $plain, $gzipped;
is '0 ' . must('sh', '-c', 'cat $1 | "$0" report -', $REDSPY, $gzipped)->{out}, $expected, 'from a pipe';
like said(qw(report -)), qr/^2 redspy: \(standard input\):1: the file is empty/, 'nothing there';
is tool({ stdin => $plain }, qw(report - -o), $plain)->{exit}, 2, 'the input is not overwritten';

is tool(qw(filter --keep-func solve -o kept out))->{exit}, 0, 'filter reads gzip';
like slurp('kept/redspy.node.100.jsonl'), qr/"type":"array"/, 'and writes text';

mkdir 'many';
for my $pid (1 .. 40) {
    must('gzip', spew("many/redspy.node.$pid.jsonl", sample_profile(pid => $pid)));
}
is scalar @{ report('many')->{processes} }, 40, 'many at once';

for my $damaged (substr($packed, 0, -4), substr($packed, 0, 100), $packed =~ s/.(.{4})\z/~$1/sr =~ s/.\z/~/sr) {
    like said('report', spew('damaged.gz', $damaged)), qr/^2 redspy: damaged\.gz:\d+: the gzip data is damaged/,
        'damage is not taken for a killed process';
}

like said('report', spew(packed => must($_, '-c', $plain)->{out})),
    qr/^2 redspy: packed:1: the file is compressed with $_;/, "$_ is named" for qw(xz bzip2);
like said('report', spew(packed => "\x28\xb5\x2f\xfd\x04\x58")), qr/compressed with zstd;/, 'and zstd';

my $folder = profile(compile('programs/many/stages.c'))->{folder};
my ($file) = glob "$folder/*.jsonl";
must('gzip', spew($file, slurp($file) =~ s/^\{"type":"location".*\n//mgr));
my $before = slurp("$file.gz");
like said('finish', $folder), qr/cannot store symbols in \S+: it is compressed/, 'finish';
is slurp("$file.gz"), $before, 'appends no text to gzip data';

done_testing;
