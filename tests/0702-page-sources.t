# Which source lines the HTML report takes in, and which files it leaves alone.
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
    my ($path, $line) = @_;
    spew('one.jsonl', header(start_ms => 1000 * $run), module(), context(id => 1, offset => 16),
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
is lines_of(source(1, @ten) =~ s{.*/}{}r, 5), undef, 'a relative path, which could be any file';
is lines_of(source(1, @ten, ' ' x (16 << 20)), 5), undef, 'a file over the limit';
mkfifo('pipe.c', 0600) or die "mkfifo: $!";
utime 1, 1, 'pipe.c';
is lines_of("$SCRATCH/$_", 1), undef, "'$_' is no regular file" for 'pipe.c', '.', 'missing.c';

done_testing;
