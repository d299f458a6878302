# The HTML report in a browser: what it shows, and that mouse and keyboard work it.
use strict;
use warnings;
use PageProfiles;
use Pages;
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

sub lists { shows('#findings .row .function', @_) }

mkdir 'job';
spew("job/redspy.node.$_.jsonl", app_profile($_, 32 - 24 * $_)) for 0, 1;
write_page(job => 'job');
my @ranked = ('make_grid', 'load_labels', $markup);

sub contents {
    my $report = report('job');
    my $saving = sprintf '%.1f MiB', $report->{processes}[0]{snapshots}[0]{savable_bytes} / $MiB;
    open_page('job');
    shows '.verdict', [ $report->{verdict}{headline} ], 'the headline is that of the JSON report';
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
    shows '#registers .row b', [ '31.2%', '87.5%', '50.0%', '31.2%', '87.5%', '50.0%' ], 'registers';
    shows '#divisions .row .number', [ '2,000', '90.0%' ], 'divisions';
    shows '#fences .row .chip', ['redundant'], 'fences';
    $browser->click('#processes .row');
    like join('|', $browser->texts('#processes .bars span')), qr/Scanning and analysing\|+4 ms/, 'the ledger';
}

sub search_and_sort {
    $browser->script('document.querySelector("#findings").scrollIntoView()');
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
}

sub flame_graph {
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
    $browser->click('#flame .action', 'Show its finding');
    lists \@ranked, 'showing one finding hides none';
    is_deeply [ focused(), is_in_sight(':focus') ], [ 2, 1 ], 'but goes to it';
    $browser->click('.box', 'main');
    $browser->click('#flame .action', 'List 2 findings');
    lists [ @ranked[ 0, 1 ] ], "a box's findings can be listed";
    $browser->press('Enter');
    lists \@ranked, 'and that undone';

    for my $count (1, 2) {
        open_page("few$count");
        $browser->click('#findings .open .rank');
        $browser->click('.box', 'site_1');
        $browser->click('#flame .action', 'Show its finding');
        is scalar $browser->texts('#findings .row'), $count, "of $count, none is hidden";
        shows '#findings .open .function', ['site_1'], 'and the one is opened';
    }
    open_page('few1');
    shows '.box', [ 'all findings ', 'main and 7 frames beneath it', 'stage_8_1 many.c:9', 'site_1 many.c:10', 'zero 4.0 KiB' ],
        'a long run of frames is folded';
}

sub focus_and_escape {
    open_page('job');
    $browser->click('#findings .row .wide', 'load_labels');
    is focused(), 2, 'a row that is clicked takes the focus';
    $browser->press('Escape');
    shows '#findings .open .rank', [1], 'Escape closes it';
    is focused(), 2, 'and leaves the focus there';
    $browser->press('Enter');
    $browser->click('#findings .detail mark', 'line 5');
    $browser->press('Escape');
    is_deeply [ focused(), $browser->texts('#findings .open .rank') ], [ 2, 1 ], 'also from inside the row';
    $browser->press('/', 'solve', 'Escape');
    lists \@ranked, 'Escape empties a search';
}

sub long_lists {
    open_page('many');
    is scalar $browser->texts('#findings .row'), 15, 'a long list starts short';
    $browser->click('#findings .more');
    is scalar $browser->texts('#findings .row'), 115, 'and grows';
    is focused(), 16, 'with the focus on the first new row';
    $browser->press('/', 'site_2 many.c');
    shows '#findings [role=status]', ['111 of 300 findings'], 'a search covers rows that are not drawn';
    is scalar $browser->texts('#peak .tile'), 202, 'the treemap has 200 sites, the others and the code';
    $browser->click('#peak .tile', '100 more sites');
    shows '#sites .open .function', ['site_100'], 'the others lead to the first of them';
    is_quiet('many');
}

sub markup {
    open_page('job');
    open_every_row();
    is $browser->script('return document.images.length'), 0, 'markup in names makes no element';
    like $browser->script('return document.title'), qr/^app \Q$markup\E/, 'and runs nothing';
    shows '.warnings li:first-child, #arrays .row .function', [ ($markup) x 2 ], 'it stays text';
    looks_right('job');
    is_quiet('job');
}

my $patterns = 'programs/scan/patterns.c';
write_page(real => profile(compile($patterns, '-lm'), qw(keep narrow sparse original copy fields))->{folder});

sub real_run {
    open_page('real');
    open_every_row();
    my ($place) = $browser->texts('#findings .path .place');
    my ($line) = $place =~ /^patterns\.c:(\d+)$/ or die "the first finding is at $place";
    is +($browser->texts('#findings mark'))[0] =~ s/^\s+//r, (split /^/, slurp("$ROOT/tests/$patterns"))[ $line - 1 ] =~ s/^\s+//r,
        'a real run shows its source';
    is scalar $browser->texts('#findings .detail .map'), scalar $browser->texts('#findings .row'), 'and each finding has a map';
    looks_right('real');
    is_quiet('real');
}

sub checks_can_fail {
    $browser->load(spew("$SCRATCH/noisy.html", '<script src="missing.js"></script><script>missing()</script>'));
    like join(' ', $browser->console), qr/missing is not defined/, 'an error would be seen';
    like join(' ', $browser->requests), qr/missing\.js/, 'and so would a request' if $browser->isa('Browser::Chromium');
}

write_page("few$_" => '--all', spew("few$_.jsonl", many_findings($_))) for 1, 2;
write_page(many => '--all', spew('many.jsonl', many_findings(300)));
in_each_browser(qw(contents search_and_sort flame_graph focus_and_escape long_lists markup real_run checks_can_fail));

done_testing;
