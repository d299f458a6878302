# How long the HTML report of 10,000 findings takes to write, to open, and to answer.
use strict;
use warnings;
use Browser;
use List::Util qw(min);
use PageProfiles;
use Redspy;

spew('many.jsonl', many_findings(10_000));
my $writing = min map { must($REDSPY, qw(report --all --format html -o many.html many.jsonl))->{seconds} } 1 .. 3;
printf "A page of 10,000 findings: %.1f MiB, written in %.2f s\n", (-s 'many.html') / $MiB, $writing;

# Each action is timed until the frame that shows it has been drawn. Opening starts at navigation.
my @actions = (
    [ open => 'start = 0', ' (target: 2,000 ms)' ],
    [ search => 'const box = find("input"); box.value = "site_77"; box.dispatchEvent(new Event("input"))' ],
    [ 'sort by site' => 'find("#findings th.wide button").click()' ],
    [ zoom => 'document.querySelectorAll("button.box")[3].click()' ],
);
my $browser = Browser->new;
my %times;
for (1 .. 3) {
    $browser->load("$SCRATCH/many.html");
    push @{ $times{ $_->[0] } }, $browser->script("let start = performance.now();
        const find = selector => document.querySelector(selector); $_->[1];
        return new Promise(done => requestAnimationFrame(
            () => setTimeout(() => done(performance.now() - start))))") for @actions;
    my ($status) = $browser->texts('#findings [role=status]');
    die "the page says '$status'" if $status ne '111 of 10,000 findings';
}
printf "  %-13s %5.0f ms%s\n", $_->[0], min(@{ $times{ $_->[0] } }), $_->[2] // '' for @actions;
