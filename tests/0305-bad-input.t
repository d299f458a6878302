# Damaged, foreign and hostile profiles: a message with the file, the line and the cause.
use strict;
use warnings;
use Encode qw(decode);
use Test::More;
use Profiles;
use Redspy;

my $clean = join '', sample_profile();
my $expected = report(spew('clean.jsonl', $clean));
my $next = 1 + $clean =~ tr/\n//;

my %same = (
    CRLF => $clean =~ s/\n/\r\n/gr,
    'a byte-order mark' => "\xef\xbb\xbf$clean",
    'no final newline' => $clean =~ s/\n\z//r,
    'empty lines' => "\n" . $clean =~ s/\n/\n \n/gr,
    'an unknown record' => $clean . record('future', context => 'anything'),
    'an unknown member' => $clean =~ s/"thread"/"future":[1],"thread"/gr,
    'a torn last line' => $clean . '{"type":"array","name":"gr',
    'zeros left by a crash' => $clean . "\0" x 4096,
);
is_deeply report(spew('same.jsonl', $same{$_})), $expected, "$_ changes nothing" for sort keys %same;
like must('sh', '-c', 'cat clean.jsonl | "$0" report /dev/stdin', $REDSPY)->{out}, qr/grid: 70/,
    'a pipe reads too';
ok !report(spew('cut.jsonl', $_))->{processes}[0]{complete}, 'without its end it is incomplete'
    for substr($clean, 0, -5), $clean . record('resume'), header();
like tool(qw(report cut.jsonl))->{out}, qr/note: incomplete profile/, 'which the text says';

my @refused = (
    [ 1, 'the file is empty', '' ],
    [ 1, 'not a redspy profile', qq({"type":"header"}\n) ],
    [ 1, 'not a redspy profile', "\x7fELF\0\1\2" ],
    [ 1, 'not a redspy profile, which is UTF-8', "\xff\xfe" . $clean =~ s/(.)/$1\0/gsr ],
    [ 1, 'format version 99 is newer.*9\.9', header(version => 99, redspy => '9.9', host => undef) ],
    [ 2, 'damaged record', header() . qq({"type":\n) . ending() ],
    [ 4098, 'deeper than the limit of 4096', header() .
        join '', map { context(id => $_, parent => $_ - 1, module => undef, offset => 1) } 1 .. 4097 ],
    map { [ $next, $_->[0], $clean . $_->[1] ] } (
        [ 'a second header', header() ],
        [ 'has no "type"', "[1]\n" ],
        [ 'damaged record', qq({"type":"notice","message":"\xff"}\n) ],
        [ 'nested deeper than the limit of 2048', '[' x 1e6 . "\n" ],
        [ '"elements" must be a whole number', array_call(elements => 'ten') ],
        [ '"thread" must be 0 or more', array_call(thread => -1) ],
        [ '"distinct" must be at most 10', array_call(distinct => 11) ],
        [ '"type_size" must be 1, 2, 4 or 8', array_call(type_size => 0) ],
        [ '"bits" must be 1 to 16', array_call(groups => [ { bits => 'x' } ]) ],
        [ '"kind" cannot be "stack"', array_call(object => { kind => 'stack' }) ],
        [ '"message" is missing', record('notice') ],
        [ 'context 9 is not defined', array_call(context => 9) ],
        [ 'context 9 is not defined', context(id => 9, parent => 9, offset => 1) ],
        [ 'module 2 is not defined', context(id => 9, module => 2, offset => 1) ],
        [ '"build_id" must be pairs of hex', module(build_id => '../../x') ],
    ),
);
for my $case (@refused) {
    my ($line, $cause, $content) = @$case;
    my $run = tool('report', spew('bad.jsonl', $content));
    like "$run->{exit} $run->{out}$run->{err}", qr/\A2 redspy: bad\.jsonl:$line: .*$cause.*\n\z/, $cause;
}

sub under_cap {
    my ($kib) = @_;
    return run('sh', '-c', 'ulimit -v $1; exec "$0" report long.jsonl', $REDSPY, $kib);
}

spew('long.jsonl', header());
truncate 'long.jsonl', 4 << 30;
like under_cap(200_000)->{err}, qr/long\.jsonl:2: .*limit of 128 MiB/, 'a 4 GiB line, in 200 MB';
like under_cap(50_000)->{err}, qr/long\.jsonl:2: .*too long for the memory/, 'and in less';
my $ranges = join ',', map {"[$_,$_]"} map { 10_000_000 + 2 * $_ } 1 .. 1_000_000;
spew('long.jsonl', header(), array_call(adjacent_ranges => 'RANGES') =~ s/"RANGES"/[$ranges]/r);
like under_cap(500_000)->{out}, qr/at 10000002, 10000004/, 'a record of 20 MB with all its ranges';
is_deeply [ @{ under_cap(100_000) }{qw(exit out)} ], [ 2, '' ], 'without the memory, a clean failure';

my $nasty = "a\e[2J\n\r\t\a\x{9b}\x{202e}\"\\%s%n caf\x{e9}";
my $huge = 'f' x 102_400;
my $file = spew("odd\e\xff.jsonl", header(command => [$nasty], host => $nasty),
    module(path => "/$nasty"), context(id => 1, offset => 1), context(id => 2, parent => 1, offset => 2),
    location(1, [ $nasty, $nasty, 1 ], [ $huge, $huge, 2 ]), record('notice', message => $nasty),
    array_call(name => $nasty, context => 2,
        object => { kind => 'static', symbol => $nasty, module => 1, offset => 8 }),
    register_call(context => 1, equal => [ [$nasty] ]));
my $array = report($file)->{arrays}[0];
is_deeply [ $array->{name}, functions_of($array->{context}) ], [ $nasty, '?', $nasty, $huge ],
    'JSON keeps names exactly';
for my $command ([qw(report --all --overhead)], [qw(report --format cctlib)], ['functions']) {
    my $text = decode('UTF-8', tool(@$command, $file)->{out}, Encode::FB_CROAK);
    like $text, qr/a\\x1b\[2J\\x0a\\x0d\\x09\\x07\\xc2\\x9b\\xe2\\x80\\xae"\\%s%n caf\x{e9}/,
        "@$command escapes control characters";
    unlike $text, qr/[^\P{Cc}\n\t]|\x{202e}/, 'and lets none through';
}
cmp_ok length tool('report', $file)->{out}, '<', 4000, 'text cuts a 100 KiB symbol';
like tool('report', "no\e\xff")->{err}, qr/cannot read no\\x1b\\xff: No such/, 'messages are escaped too';

my $hello = compile({ output => "hello\xff" }, 'programs/command/hello.c', "-Dvalues=v$huge",
    "-fdebug-prefix-map=$ROOT=/\xfe");
$array = report(profile($hello)->{folder})->{arrays}[0];
like "$array->{context}[0]{module} $array->{context}[0]{file}", qr{hello\\xff /\\xfe/tests},
    'invalid UTF-8 in a binary and in its name';
is $array->{object}{symbol}, "v$huge", 'a real 100 KiB symbol';

done_testing;
