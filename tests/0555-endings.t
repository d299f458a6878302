# The end of a program that is linked with -lredspy: its summary, its last snapshot, its status.
use strict;
use warnings;

use Redspy;
use Test::More;

my $program = compile('programs/stress/endings.c', '-Wl,--no-as-needed', @LINK);

sub ending {
    my ($how, @rest) = @_;
    my $env = { REDSPY_OUTPUT => $how, CCTLIB_CLIENT_OUTPUT_FILE => "cct-$how-" };
    delete $env->{CCTLIB_CLIENT_OUTPUT_FILE} if $how =~ /exec|fork/;
    my $run = run({ env => $env }, 'sh', '-c', 'exec "$@" 2>&1', 'sh', $program, $how, @rest);
    return { %$run, summaries => scalar(() = $run->{out} =~ /^Arrays: /mg) };
}

like(ending('plain')->{out}, qr/\Abuffered\nredspy: /, "the program's output comes before the summary");
is(ending('threaded')->{summaries}, 1, 'a threaded program has one summary');
like(ending('late')->{out}, qr/^  late: /m, 'and its atexit handlers are not left out of it');
like(slurp(glob 'cct-late-*'), qr/Variable early.*Variable late/s, 'nor of the CCTLib file');

my $exec = ending('exec');
is($exec->{summaries}, 1, 'a program that becomes another prints its summary first');
cmp_ok(scalar(grep { $_->{label} eq 'exec' } records('exec', 'snapshot')), '<=', 2, 'and failed execs do not each take a snapshot');

is(ending('kill')->{signal}, 15, 'a thread does not outlive killing its own process');

is(ending('fork')->{exit}, 0, 'allocating while a fork waits');
my $report = report('fork');
ok((grep { $_->{name} eq 'block' && $_->{object}{context} } @{ $report->{arrays} }), 'keeps the context');
ok($report->{processes}[0]{complete}, 'and loses nothing');

like(preloaded('sh', '-c', 'unset REDSPY_RUN; sort /dev/null 2>&1 >/dev/null | cat')->{out},
    qr/^redspy: sort .*peak RSS/m, 'a program that closes a piped stderr before it exits has a summary');

is(ending('shared')->{exit}, 0, 'a snapshot leaves copy-on-write pages shared');
cmp_ok((grep { $_->{label} eq 'shared' } records('shared', 'snapshot'))[0]{inspected_bytes}, '>=', 32 << 20, 'though it reads them');

my $plug_in = compile('programs/stress/exhaust.cpp', qw(-shared -fPIC));
is(ending('plug-in', $plug_in)->{exit}, 0, "a C++ plug-in's new-handler runs");

done_testing;
