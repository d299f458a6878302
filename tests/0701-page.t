# The HTML report in a browser: what it shows, and that mouse and keyboard work it.
use strict;
use warnings;
use Browser;
use PageProfiles;
use Profiles;
use Redspy;
use Test::More;

my $markup = '</script><img src=x onerror=document.title="pwned"><!--<script>';
my $source = spew("$SCRATCH/app.c", map { $_ == 10 ? "grid = calloc(n, 8); // $markup\n" : "line $_;\n" } 1 .. 40);
my $static = { kind => 'static', symbol => $markup, module => 1, offset => 4096 };

sub app_profile {
    my ($rank, $grid) = @_;
    my @blocks = (zeros(heap(3), $grid * $MiB, map => [ 100, 50, undef, 0 ]),
        mostly_sevens(heap(4), 16 * $MiB), zeros($static, 4 * $MiB, untouched_bytes => 64 * $MiB),
        hashed(heap(2), 20 * $MiB));
    return header(pid => 100 + $rank, rank => $rank, start_ms => 1000 * (time + 60),
            command => [ './app', $markup ], settings => { scan => TRUE }), module(),
        context(id => 1, offset => 16), location(16, [ 'main', $source, 30 ]),
        context(id => 2, parent => 1, offset => 32), location(32, [ 'solve', $source, 20 ]),
        context(id => 3, parent => 2, offset => 48), location(48, [ 'make_grid', $source, 10 ]),
        context(id => 4, parent => 1, offset => 64), location(64, [ 'load_labels', $source, 5 ]),
        snapshot(10, 80 * $MiB), @blocks, snapshot(20, 100 * $MiB), @blocks,
        (map { array_call(name => $markup, context => 2, distinct => $_, map => [ 20, 80 ]) } 4, 3),
        register_call(context => 1), record('notice', message => $markup),
        record('probe_sites', path => '/nowhere/app', divisions => { jump => [32] }, fences => { jump => [64] }),
        record('division', site => 1, context => 2, executions => 1000, exact => TRUE, bits => 32,
            signed => FALSE, power_of_two => 900, divisors => [ { bits => '8', count => 900 } ]),
        record('fence', site => 2, context => 4, executions => 50, exact => TRUE, samples => 0,
            instruction => 'mfence', verdict => 'redundant', reason => 'adjacent-barrier'),
        ledger(peak_rss_bytes => 100 * $MiB), ending();
}

my $browser = Browser->new;

sub open_page {
    my ($name, @arguments) = @_;
    my $result = tool(qw(report --format html -o), "$name.html", @arguments);
    is "$result->{exit} $result->{err}", '0 ', "$name: the page is written";
    $browser->load("$SCRATCH/$name.html");
}

sub is_quiet {
    my ($name) = @_;
    is_deeply [ $browser->console ], [], "$name: nothing on the console";
    is_deeply [ grep { !/^data:/ } $browser->requests ], ["file://$SCRATCH/$name.html"],
        "$name: no request but for the file";
    unlike join(' ', $browser->texts('main')), qr/undefined|NaN|\bnull\b|\bfalse\b|\[object/,
        "$name: no stray value";
}

sub shows {
    my ($selector, $expected, $name) = @_;
    is_deeply [ $browser->texts($selector) ], $expected, $name;
}

sub lists { shows('#findings .row .function', @_) }

sub focused { return $browser->script('return document.activeElement.textContent') }

sub open_every_row {
    $browser->script('document.querySelectorAll("[aria-expanded=false], summary").forEach(e => e.click())');
}

mkdir 'job';
spew("job/redspy.node.$_.jsonl", app_profile($_, 32 - 24 * $_)) for 0, 1;
open_page(job => 'job');
my @ranked = ('make_grid', 'load_labels', $markup);

subtest 'contents' => sub {
    my $report = report('job');
    my $saving = sprintf '%.1f MiB', $report->{processes}[0]{snapshots}[0]{savable_bytes} / $MiB;
    shows 'h1', ["Could save $saving"], 'the headline is the saving of the JSON report';
    shows '.hero .legend b', [ '80.0 MiB', $saving ], 'RSS stands against savable bytes';
    lists \@ranked, 'findings are ranked';
    shows '#findings .row .wide .remark', [ map { ucfirst $_->{advice} } @{ $report->{findings} } ], 'advice';
    shows '#findings .source mark', ["grid = calloc(n, 8); // $markup\n"], 'the source line';
    shows '#findings .path .place', [qw(app.c:10 app.c:20 app.c:30)], 'the call path';
    shows '#findings .detail .map title', [ '100%', '50%', 'not read', '0%' ], 'the map';
    shows '#findings .bars span:not(:empty):not(.meter)',
        [ '0', '100%', 'rank 0', '32.0 MiB', 'rank 1', '8.0 MiB' ], 'top values, and the spread over ranks';
    $browser->click('#findings .row', $_) for qw(make_grid load_labels);
    shows '#findings .pair .label, #findings .pair .amount', [ 7, '75.0%', 200, '25.0%' ],
        'a click closes one row and opens another';
    shows '#arrays .row .number', [ '70.0%', 10, 4 ], 'calls of one array are folded';
    shows '#arrays .chart .axis span', [ 'call 1', 'call 4' ], 'into a trend';
    shows '#arrays .detail .map title', [ '20%', '80%' ], 'an array has a map';
    shows '#shareable .row .number', [ '20.0 MiB', 2 ], 'blocks that the ranks could share';
    shows '#untouched .row .number', ['64.0 MiB'], 'untouched memory';
    shows '#registers .row b', [ '31.3%', '87.5%', '50.0%', '31.3%', '87.5%', '50.0%' ], 'registers';
    shows '#divisions .row .number', [ '2,000', '90.0%' ], 'divisions';
    shows '#fences .row .chip', ['redundant'], 'fences';
    $browser->click('#processes .row');
    like join('|', $browser->texts('#processes .bars span')), qr/detection\|+4 ms/, 'the ledger';
};

subtest 'search and sort' => sub {
    $browser->press('/', 'SOLVE zero');
    lists ['make_grid'], 'a search finds callers and patterns, in any case';
    shows '#findings [role=status]', ['1 of 3 findings'], 'and counts';
    $browser->press('x');
    shows '#findings tbody', ['Nothing matches.'], 'or says that nothing matches';
    $browser->press(('Backspace') x 11);
    lists \@ranked, 'an empty search lists all';
    $browser->click('#findings th button', 'Site');
    lists [ reverse @ranked ], 'a title sorts';
    $browser->press('Enter');
    lists \@ranked, 'and then reverses';
    $browser->click('#findings th button', 'Pattern');
    lists [ @ranked[ 1, 0, 2 ] ], 'equal keys stay ranked';
    $browser->click('#findings th button', 'Savable') for 1, 2;
    lists [ reverse @ranked ], 'sizes sort as numbers';
    $browser->click('#findings th button', '#');
    lists \@ranked, 'the rank restores the order';
};

subtest 'flame graph' => sub {
    my $share = sub {
        $browser->script('const box = [...document.querySelectorAll(".box b")]
            .find(e => e.textContent === arguments[0]);
            return box && Math.round(100 * box.parentNode.offsetWidth / box.closest(".flame").offsetWidth)', @_);
    };
    my @savings = map { $_->{savable_bytes} } @{ report('job')->{findings} };
    my $whole = int 0.5 + 100 * $savings[0] / ($savings[0] + $savings[1] + $savings[2]);
    is $share->('solve'), $whole, 'a box is as wide as its saving';
    $browser->click('.box', 'solve');
    is_deeply [ map { $share->($_) } qw(solve make_grid load_labels) ], [ 100, 100, undef ], 'a click zooms';
    $browser->press('Escape');
    is $share->('solve'), $whole, 'Escape zooms out';
    $browser->press(qw(Down Down Right));
    is focused(), 'load_labels app.c:5', 'arrows move';
    $browser->press('Enter');
    is $share->('load_labels'), 100, 'Enter zooms';
    $browser->click('#flame .action', 'List 1 finding');
    lists ['load_labels'], "a box's findings can be listed";
    $browser->press('Enter');
    lists \@ranked, 'and that undone';
};

open_every_row();
is $browser->script('return document.images.length'), 0, 'markup in names makes no element';
like $browser->script('return document.title'), qr/^app \Q$markup\E/, 'and runs nothing';
shows '.caveat li:first-child, #arrays .row .function', [ ($markup) x 2 ], 'it stays text';

# WCAG's ratio, between each piece of text and the nearest background behind it.
my $faint_texts = <<'END';
    const light = colour => colour.match(/[\d.]+/g).slice(0, 3).map(c => c / 255)
        .map(c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4)
        .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
    const behind = e => getComputedStyle(e).backgroundColor.startsWith('rgba')
        ? behind(e.parentElement) : getComputedStyle(e).backgroundColor;
    document.querySelector('footer').append(...arguments[0].map(patternChip));
    return [...document.querySelectorAll('body :not(script, title)')]
        .filter(e => [...e.childNodes].some(n => n.nodeType === Node.TEXT_NODE && n.data.trim()))
        .filter(e => Math.abs(Math.log(light(getComputedStyle(e).color) / light(behind(e)))) < Math.log(4.5))
        .map(e => e.textContent);
END
for my $scheme (qw(light dark)) {
    $browser->screen(1280, 900, $scheme);
    is_deeply $browser->script($faint_texts,
        [qw(zero constant sequence duplicate sparse narrow dictionary runs fields capacity idle overhead retained)]), [],
        "$scheme: every text has a contrast of 4.5";
}
$browser->script('document.querySelector("footer").replaceChildren()');
for my $width (360, 600, 900, 1280) {
    $browser->screen($width, 900, 'light');
    is_deeply $browser->script('return [...document.querySelectorAll("html, .card")]
        .filter(e => e.scrollWidth > e.clientWidth).map(e => e.parentNode.id || "page")'), [],
        "nothing sticks out of $width pixels";
}
is_quiet('job');

open_page(many => '--all', spew('many.jsonl', many_findings(300)));
is scalar $browser->texts('#findings .row'), 15, 'a long list starts short';
$browser->click('#findings .more');
is scalar $browser->texts('#findings .row'), 115, 'and grows';
$browser->press('/', 'site_2 many.c');
shows '#findings [role=status]', ['111 of 300 findings'], 'a search covers rows that are not drawn';
is_quiet('many');

open_page(deep => '--all', spew('deep.jsonl', many_findings(1)));
shows '.box', [ 'all findings ', 'main and 7 frames beneath it', 'stage_8_1 many.c:9', 'site_1 many.c:10', 'zero 4.0 KiB' ],
    'the flame graph folds a long run of frames';

my $patterns = 'programs/scan/patterns.c';
open_page(real => profile(compile($patterns, '-lm'), qw(keep narrow sparse original copy fields))->{folder});
open_every_row();
my ($place) = $browser->texts('#findings .path .place');
my ($line) = $place =~ /^patterns\.c:(\d+)$/ or die "the first finding is at $place";
is +($browser->texts('#findings mark'))[0] =~ s/^\s+//r, (split /^/, slurp("$ROOT/tests/$patterns"))[ $line - 1 ] =~ s/^\s+//r,
    'a real run shows its source';
is_deeply [ map { scalar $browser->texts("#findings .detail $_") } '.map', '.plot' ],
    [ (scalar $browser->texts('#findings .row')) x 2 ], 'and each finding has a map and a trend';
is_quiet('real');

open_page(peak => spew('peak.jsonl', header(version => 2, settings => { scan => TRUE }),
    record('snapshot', label => 'exit', time_ms => 5, rss_bytes => 100 * $MiB, inspected_bytes => 0, unreadable_bytes => 0,
        allocator => 'glibc', free_page_bytes => 30 * $MiB,
        account => { mapped_bytes => 60 * $MiB, allocator_free_bytes => 30 * $MiB, stack_bytes => 10 * $MiB }),
    record('site', object => { kind => 'mapped', name => $markup }, blocks => 1, bytes => 60 * $MiB,
        resident_bytes => 60 * $MiB, read_bytes => 0), ledger(peak_rss_bytes => 100 * $MiB), ending()));
shows 'h1, .lead', [ 'Peak could fall by 30.0 MiB', '30% of 100.0 MiB' ], 'the headline is the fall of the peak';
is_deeply [ map {s/^\s+|\s+$//gr} $browser->texts('#account td') ],
    [ '60.0 MiB', $markup, 'not read', '30.0 MiB', 'Freed, kept by the allocator', 'finding 1', '10.0 MiB', 'Stacks', '' ],
    'a table says where it is';
shows '.caveat[open] li', ['60.0 MiB of the peak was not read: it is in sites that no snapshot read; try --deep'],
    'and what makes the verdict inconclusive stands open';
is_quiet('peak');

open_page(bare => spew('bare.jsonl', header()));
shows 'h1', ['Memory was not scanned'], 'a profile with nothing in it says so';
like join('', $browser->texts('.caveat')), qr/incomplete profile of app -n \(pid 100\)/, 'and that it is incomplete';
is_quiet('bare');

# The checks for quiet can fail.
$browser->load(spew("$SCRATCH/noisy.html", '<img src="missing.png"><script>missing()</script>'));
like join(' ', $browser->console), qr/missing is not defined/, 'an error would be seen';
like join(' ', $browser->requests), qr/missing\.png/, 'and so would a request';

done_testing;
