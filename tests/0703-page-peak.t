# The HTML report's treemap, and its views by site, by snapshot, by process and by type.
use strict;
use warnings;
use PageProfiles;
use Pages;
use Profiles;
use Redspy;
use Test::More;

my $scope = 'simulation::detail::' . 'AdaptiveMeshRefinementHierarchy<double, 3>::' x 2;
my @places = (module(), context(id => 1, offset => 16), location(16, [ 'main', '/src/app.c', 30 ]),
    map { context(id => $_->[0], parent => 1, offset => 16 * $_->[0]), location(16 * $_->[0], [ $_->[1], '/src/app.c', $_->[0] ]) }
        [ 2, 'make_grid' ], [ 3, 'load_labels' ], [ 4, "${scope}regrid(int) const" ], [ 5, 'map_input' ], [ 6, 'write_output' ]);

# The peak is 100 MiB in rank 11, and 1 MiB less in each rank before it.
mkdir 'job';
for my $rank (0 .. 11) {
    my @kept = ([ \&zeros, heap(2), (29 + $rank) * $MiB ], [ \&hashed, heap(4), 20 * $MiB ]);
    my @labels = $rank >= 10 ? (\&mostly_sevens, heap(3)) : (\&hashed, heap(1));
    spew("job/redspy.node.$rank.jsonl", header(version => 2, pid => 100 + $rank, rank => $rank, settings => { scan => TRUE }),
        @places, moment(10, @kept, [ @labels, 32 * $MiB ], [ undef, heap(5), 4 * $MiB ]),
        moment(20, @kept, [ \&zeros, heap(6), 8 * $MiB ]), ledger(peak_rss_bytes => (89 + $rank) * $MiB), ending());
}
write_page(job => 'job');
write_page(last => qw(--snapshot last job));

# By name: the percentage of the picture that each tile takes, and that its colour takes.
sub areas {
    return $browser->script('const area = e => e ? e.getBoundingClientRect().width * e.getBoundingClientRect().height : 0;
        const share = e => Math.round(100 * area(e) / area(document.querySelector("#peak .treemap")));
        return Object.fromEntries([...document.querySelectorAll("#peak .tile")].map(tile =>
            [tile.querySelector("b").textContent, [share(tile), share(tile.querySelector(".sure"))]]))');
}

sub focused_tile { return ($browser->texts('.tile:focus b'))[0] }

sub treemap {
    open_page('job');
    ok is_in_sight($_), "$_ is on the first screen" for 'h1', '#peak .treemap';
    my %expected = (make_grid => [ 40, 40 ], load_labels => [ 32, 24 ], "\x{2026}::regrid" => [ 20, 0 ],
        map_input => [ 4, 0 ], 'Code and mapped files' => [ 4, 0 ]);
    is_deeply areas(), \%expected, 'area is bytes, and colour what could go';
    shows '#peak .unread b', ['map_input'], 'what was not read is marked';
    shows '#peak .legend b', ['64.0 MiB'], 'the legend adds it up';
    $browser->screen(360, 900, 'light');
    is_deeply areas(), \%expected, 'at any width';
    $browser->screen(1280, 900, 'light');

    $browser->click('#peak .tile', 'load_labels');
    is_deeply [ focused(), is_in_sight(':focus') ], [ 2, 1 ], 'a tile leads to its finding';
    $browser->press('Escape');
    is focused_tile(), 'load_labels', 'and Escape leads back';
    $browser->press('Left');
    is focused_tile(), 'make_grid', 'an arrow goes to the tile beside';
    $browser->press(qw(Right Right Enter));
    like join('', $browser->texts('#sites .open .function')), qr/::AdaptiveMeshRefinementHierarchy::regrid$/,
        'a site without a finding opens too; its row keeps the method';
    shows '#sites .path li:first-child .function', [ ($scope =~ s/<.*?>//gr) . 'regrid' ], 'and its call path all of the name';
    like tool(qw(report job))->{out}, qr/ \.\.\.::AdaptiveMeshRefinementHierarchy::regrid \(app\.c:4\)/, 'text keeps the method as well';
}

sub snapshots {
    open_page('job');
    shows '#sites .row .size b', [ map {"$_.0 MiB"} 40, 32, 20, 4, 4 ], 'the sites add up to the peak';
    shows '#snapshots .row .number', [ '10 ms', '100.0 MiB', '96.0 MiB', '64.0 MiB', '20 ms', '72.0 MiB', '68.0 MiB', '48.0 MiB' ],
        'each snapshot is listed';
    $browser->script('document.querySelector(".chooser").focus()');
    $browser->press('Right');
    shows '#peak .heading > *', [ 'Where the memory is', '72.0 MiB in rank 11 at 20 ms, snapshot 1 (periodic)' ],
        'the chart chooses a snapshot';
    is_deeply areas()->{write_output}, [ 11, 11 ], 'for the treemap';
    shows '#sites .row .size b', [ map {"$_.0 MiB"} 40, 20, 8, 4 ], 'and the sites';
    $browser->press('Left');
    $browser->click('.absent .link', '#3 zero, 8.0 MiB, in snapshot 1');
    like +($browser->texts('.hero .legend'))[0], qr/RSS 72\.0 MiB/, 'a finding of another moment leads there';
    $browser->click('#snapshots .row');
    shows '#snapshots .tile .saving', [ '#1 zero: 40.0 MiB could go', '#2 narrow: 24.0 MiB could go' ], 'a snapshot opens to its own treemap';
    open_page('last');
    is_deeply areas()->{write_output}, [ 11, 11 ], '--snapshot chooses the first one';
}

sub ranks {
    open_page('job');
    shows '#findings .spread .label', [ map {"rank $_"} reverse 0 .. 11 ], 'a finding shows every rank';
    $browser->press('/', 'rank 10');
    shows '#findings [role=status]', ['3 findings'], 'a rank can be searched for';
    $browser->press('Backspace');
    shows '#findings .row .function', [qw(make_grid write_output)], 'and is not taken for one with more digits';
    $browser->click('#processes input');
    $browser->press('rank 9');
    shows '#processes .row .remark', ['rank 9 on node'], 'likewise among the processes';
    $browser->script('document.querySelector("#peak select").focus()');
    $browser->press('Up');
    shows '#peak .heading p', ['99.0 MiB in rank 10 at 10 ms, snapshot 0 (periodic)'], 'any rank can be pictured';
    shows '#snapshots .row b', [ '99.0 MiB', '71.0 MiB' ], 'with its snapshots';
    open_every_row();
    looks_right('job');
    is_quiet('job');
}

write_page(typed => profile(compile(spew("$SCRATCH/cells.c", <<'END')))->{folder});
#include <stdlib.h>
struct cell { double heat; long kind; } *cells;
int main(void)
{
    cells = malloc(sizeof *cells << 20);
    for (int i = 0; i < 1 << 20; i++)
        cells[i] = (struct cell){drand48(), rand() & 3};
}
END

sub types {
    open_page('typed');
    shows '#peak .tile:first-child b', ['cells'], 'a tile has the name that the source gives';
    $browser->click('#types .row', 'struct cell');
    shows '#types .open .number', [ '16.0 MiB', '1,048,576' ], 'a type has its bytes and objects';
    shows '#types .members code:not(.muted)', [qw(heat kind)], 'and its members';
    shows '#findings .layout .sure', ['kind'], 'a finding marks the one to change';
    looks_right('typed');
    is_quiet('typed');
}

in_each_browser(qw(treemap snapshots ranks types));

done_testing;
