# Which source lines reports quote, and which files they leave alone.
use strict;
use warnings;
use JSON::PP qw(decode_json);
use POSIX qw(mkfifo);
use Profiles;
use Redspy;
use Test::More;

my $run = time - 100;

# The lines that the page holds when a profile names one line of a file.
sub lines_of {
    my ($path, $line, @module) = @_;
    spew('one.jsonl', header(start_ms => 1000 * $run), module(@module), context(id => 1, offset => 16),
        location(16, [ 'main', $path, $line ]), array_call(context => 1), ending());
    my $result = tool({ timeout => 60 }, qw(report --format html one.jsonl));
    my ($json) = $result->{out} =~ m{id="report">(.*?)</script>}s;
    die "$path: $result->{err}" if ($result->{exit} // -1) != 0;
    return decode_json($json)->{sources}{$path};
}

sub source {
    my ($age, @text) = @_;
    utime $run - $age, $run - $age, spew('app.c', @text);
    return "$SCRATCH/app.c";
}

my @ten = map { "line $_\n" } 1 .. 10;
is_deeply lines_of(source(1, @ten), 5), { map { $_ => "line $_" } 3 .. 7 }, 'two lines either side, and no more';
is_deeply lines_of(source(1, "\xef\xbb\xbfone\r\n\r\nthree"), 1), { 1 => 'one', 2 => '', 3 => 'three' },
    'a byte order mark, CRLF and a missing last newline make no difference';
is_deeply lines_of(source(1, "caf\xe9 </script>\n"), 1), { 1 => 'caf\xe9 </script>' }, 'any bytes stay text';
is_deeply lines_of(source(1, 'x' x 239, "\xc3\xa9" x 9), 1), { 1 => 'x' x 239 }, 'a long line is cut between characters';

is lines_of(source(1, @ten), 99), undef, 'a line past the end';
is lines_of(source(-1, @ten), 5), undef, 'a file that is newer than the run';
my @built = (file_bytes => 1, modified_ns => ($run - 10) * 1_000_000_000);
is lines_of(source(5, @ten), 5, @built), undef, 'or newer than the build';
is lines_of(source(10, @ten), 5, @built)->{5}, 'line 5', 'but not one of the same second in an archive';
is lines_of(source(5, @ten), 5, @built, modified_ns => 1_000_000_000)->{5}, 'line 5',
    'nor where a reproducible build has no date';
is lines_of(source(1, @ten) =~ s{.*/}{}r, 5), undef, 'a relative path, which could be any file';
is lines_of(source(1, @ten, ' ' x (16 << 20)), 5), undef, 'a file over the limit';
mkfifo('pipe.c', 0600) or die "mkfifo: $!";
utime 1, 1, 'pipe.c';
is lines_of("$SCRATCH/$_", 1), undef, "'$_' is no regular file" for 'pipe.c', '.', 'missing.c';

subtest 'source that is edited between the build and the run' => sub {
    my $text = <<'END';
#include <stdlib.h>
int *levels;
int main(void)
{
    levels = malloc(8 << 20);
    for (int i = 0; i < 2 << 20; i++)
        levels[i] = rand() & 63;
}
END
    my $program = compile(spew("$SCRATCH/levels.c", $text));
    my $intact = report(profile($program)->{folder});
    is $intact->{findings}[0]{source}, 'levels = malloc(8 << 20);', 'is quoted while it is intact';
    is_deeply [ grep { $_->{code} eq 'source' } @{ $intact->{verdict}{caveats} } ], [], 'with no note';

    spew('levels.c', "\n\n\n\n/* the wrong line */\n", $text);
    my $edited = profile($program);
    my $note = qr/levels\.c changed after the build: lines may have moved/;
    like $edited->{err}, $note, 'the summary says that it changed';
    for my $format (qw(text json html)) {
        my $out = tool(qw(report --format), $format, $edited->{folder})->{out};
        like $out, $note, "$format says so";
        unlike $out, qr/the wrong line/, 'and does not quote it';
    }
};

done_testing;
