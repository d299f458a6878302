# The HTML report says what the text report says, and leads with what matters.
use strict;
use warnings;
use PageProfiles;
use Pages;
use Profiles;
use Redspy;
use Test::More;

my @places = (module(), map { context(id => $_, offset => 16 * $_), location(16 * $_, [ "step_$_", '/src/app.c', $_ ]) } 1 .. 3);
my %inputs;

sub page_of {
    my ($name, @inputs) = @_;
    write_page($name, @{ $inputs{$name} = \@inputs });
}

sub scanned { return header(version => 2, settings => { scan => TRUE }, @_), @places }
sub ended { return ledger(peak_rss_bytes => $_[0] * $MiB), ending() }
sub by_hand { my $name = shift; page_of($name, spew("$name.jsonl", @_)) }

my @zeros = moment(10, [ \&zeros, heap(1), 16 * $MiB ]);
my $noise = sub { return PageProfiles::block(@_) };

by_hand(elsewhere => scanned(), moment(5, [ $noise, heap(2), 60 * $MiB ]), @zeros, ended(64));
by_hand(second => scanned(), moment(5, [ $noise, heap(2), 12 * $MiB ]), @zeros, ended(20));
by_hand(unread => scanned(), moment(5, [ undef, heap(2), 60 * $MiB ]), ended(64));
by_hand(fading => scanned(), (map { moment($_, [ $_ < 30 ? \&zeros : $noise, heap(1), 16 * $MiB ]) } 10, 20, 30), ended(20));
page_of(merged => map { spew("run$_.jsonl", scanned(pid => $_, run => $_ x 16), @zeros, ended(20)) } 1, 2);
page_of(shareable => map { spew("rank$_.jsonl", scanned(pid => $_, rank => $_), moment(5, [ \&hashed, heap(1), 16 * $MiB ]), ended(20)) } 1, 2);
by_hand(freed => scanned(), zeros(heap(1), 16 * $MiB, item => undef, time_ms => 5), moment(10), ended(20));
by_hand(crashed => scanned(), ledger(), @zeros,
    record('death', signal => 11, time_ms => 2500, peak_rss_bytes => 20 * $MiB, complete => FALSE));
by_hand(killed => scanned(), ledger(), moment(1500, [ \&zeros, heap(1), 16 * $MiB ]));
by_hand(bare => header());
by_hand(stripped => scanned(), @zeros, (map { module(id => $_, path => "/nowhere/lib$_.so", executable => FALSE),
    context(id => 10 + $_, module => $_, offset => 16), array_call(context => 10 + $_) } 2 .. 12), ended(20));
by_hand(probes => scanned(), @zeros,
    record('probe_sites', path => '/nowhere/app', divisions => { jump => [32], unmovable => [40] }, fences => { jump => [48] }),
    record('division', site => 1, context => 2, executions => 5000, exact => TRUE, bits => 64, signed => FALSE,
        power_of_two => 0, divisors => [ { bits => '7', count => 3000 }, { bits => 'b', count => 2000 } ]),
    record('fence', site => 2, context => 3, executions => 1500, exact => TRUE, samples => 0,
        instruction => 'mfence', verdict => 'redundant', reason => 'adjacent-barrier'),
    record('work', cpu_ms => 1000, timed_ms => 1000, ticks => 100, bursts => 100, instructions => 9000, watchpoints => FALSE,
        threads => FALSE, sites => [ { kind => 'dead-store', context => 2, other => { context => 3 }, callee => {},
            object => { kind => 'heap', bytes => 64, context => 1 }, fraction => 1, special => 0, ticks => 30, samples => 50, watched => 0 } ]),
    ended(20));
by_hand(varied => header(), @places, record('probe_sites', path => '/nowhere/app', divisions => { jump => [32] }),
    record('division', site => 1, context => 2, executions => 5000, exact => TRUE, bits => 32, signed => FALSE,
        power_of_two => 9, divisors => [ { bits => '7', count => 3 } ]), ended(20));

my $patterns = compile('programs/scan/patterns.c', '-lm');
page_of(real => profile($patterns, qw(keep narrow sparse original copy fields))->{folder});
my $tie = slurp((glob "$inputs{real}[0]/*.jsonl")[0]) =~ s/"peak_rss_bytes":\K\d+/20.25 * 2**20/ger;
page_of(tie => spew('tie.jsonl', $tie));
page_of(lossy => profile(compile('programs/scan/savings.c', @LINK), 'noisy')->{folder});
page_of(unprobed => profile(qw(--probe div --probe-module nothing --), $patterns, qw(keep narrow))->{folder});

my $edited = compile(spew("$SCRATCH/edited.c", "#include <stdlib.h>\n#include <string.h>\nchar *ones;\n",
    "int main(void) { memset(ones = malloc(8 << 20), 1, 8 << 20); }\n"));
spew('edited.c', "\n", slurp('edited.c'));
page_of(edited => profile($edited)->{folder});

# The headline, notes, sizes, counts, places, IDs and advice of a text report. Where it sums up the
# smaller sites, the page lists more of them.
sub claims_of {
    my ($name) = @_;
    my $report = report(@{ $inputs{$name} });
    my $text = tool('report', @{ $inputs{$name} })->{out} =~ s/^.*(the rest|smaller sites?)$//mgr;
    return $report->{verdict}{headline}, $text =~ /^note: (?!\d+ more;)(.*)/mg,
        $text =~ /(\b[\d,.]+ [KM]iB|\b\d+(?:,\d{3})+|[\w.]+\.c:\d+|(?<=; id )\w+)/g,
        grep {defined} map { @$_{qw(advice evidence)} } map { @{ $report->{$_} } } qw(findings shareable divisions fences work);
}
my %claims = map { $_ => [ claims_of($_) ] } keys %inputs;

sub all_that_text_says {
    for my $name (sort keys %inputs) {
        open_page($name);
        open_every_row();
        my ($page) = $browser->texts('main');
        is join('|', grep { index(lc $page, lc) < 0 } @{ $claims{$name} }), '', "$name: all " . @{ $claims{$name} } . ' claims';
        is_quiet($name);
    }
}

sub top_says {
    my ($name, $selector, $pattern, $what) = @_;
    open_page($name);
    like join('|', $browser->texts("#overview $selector")), $pattern, $what;
}

sub warnings {
    top_says(elsewhere => 'h1', qr/^Could save 16\.0 MiB, but the peak would not fall$/, 'a saving that is not at the peak');
    top_says(second => '.absent', qr/^The peak would fall by less/, 'or that another moment limits');
    top_says(merged => '.warnings', qr/more than one run, merged/, 'runs that were merged');
    top_says(unread => '.doubtful', qr/60\.0 MiB of the peak was not read/, 'memory that was not inspected');
    top_says(unprobed => '.warnings', qr/no module was probed/, 'a probe that matched no module');
    top_says(fading => 'h1', qr/^No sure saving/, 'a fading finding is not nothing');
    shows '#peak .legend > :first-child', ['Lossy, fading or small 16.0 MiB'], 'and has a colour of its own';
    top_says(lossy => 'h1', qr/^No sure saving/, 'nor is a lossy one');
    shows '#findings .number .remark', ['loses precision'], 'which is marked';
    top_says(shareable => 'h1', qr/^Sharing between processes would save 16\.0 MiB, on one host$/, 'nor is what could be shared');
    top_says(bare => 'h1', qr/^Memory was not scanned$/, 'a profile with nothing in it');
    top_says(edited => '.warnings', qr/edited\.c changed after the build/, 'source that was edited');
    shows '#findings mark, #findings .changed', ['edited.c changed after the build, so line 4 may have moved, and is not shown.'],
        'has no line marked';

    open_page('stripped');
    is scalar(grep {/lib\d+\.so/} $browser->texts('#notes li')), 11, 'notes on symbols are all at the end';
    is_deeply [ $browser->texts('.warnings'), is_in_sight('#findings .row') ], [1], 'and leave the first screen to the findings';
}

sub freed_blocks {
    top_says(freed => 'h1', qr/16\.0 MiB/, 'the headline counts a block that was seen only as it was freed');
    like join('', $browser->texts('.timeline .freed')), qr/^Finding 1 saves 16\.0 MiB in a block that was read as it was freed/, 'so does the chart';
    is $browser->script('return document.querySelector(".timeline .area > .mark").style.bottom'), '80%', 'at its height';
}

sub deaths {
    top_says(crashed => '.facts div', qr/Run time2\.50 s\|Ended bySIGSEGV/, 'a crash has its time and its signal');
    top_says(killed => '.facts div', qr/Peak RSSat least .*Run timeat least 1\.50 s$/, 'an unseen end has lower bounds');
    unlike join('', $browser->texts('#processes')), qr/\b100 ms/, 'and its early ledger is not shown';
}

sub probes {
    open_page('probes');
    shows 'h1', ['5,000 divisions, 0 by a power of two (0%)'], 'a run with probes leads with them';
    like join('|', $browser->texts('#probes .remark')), qr/^Only 2 divisors: .*\|Drop the store.*\|On x86-64/,
        'and with the advice on the top of each';
    ok is_in_sight($_), "$_ is on the first screen" for '#probes', '.verdict';
    is_deeply [ ($browser->texts('nav a'))[ 0 .. 3 ] ], [ 'Divisions', 'Wasted work', 'Fences', 'Findings' ], 'their sections come first';
    like join('', $browser->texts('#divisions .heading')), qr/1 skipped \(1 cannot be moved\)/, 'skipped sites have their reason';
    shows '#work figcaption', [ 'At', 'Overwritten or freed at', 'Allocated at' ], 'wasted work has both of its places, and its data';
    looks_right('probes');
    top_says(varied => '.remark', qr/^No divisor prevails/, 'the top division has advice whatever its divisors');
}

in_each_browser(qw(all_that_text_says warnings freed_blocks deaths probes));

done_testing;
