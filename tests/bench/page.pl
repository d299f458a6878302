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
    [ 'next snapshot' => 'find(".chooser").focus(); find(".chooser").dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowRight"}))' ],
    [ zoom => 'document.querySelectorAll("button.box")[3].click()' ],
);
my %times;
for my $name (@Browser::NAMES) {
    my $browser = Browser->new($name);
    for (1 .. 3) {
        $browser->load("$SCRATCH/many.html");
        push @{ $times{ $_->[0] }{$name} }, $browser->script("let start = performance.now();
            const find = selector => document.querySelector(selector); $_->[1];
            return new Promise(done => requestAnimationFrame(
                () => setTimeout(() => done(performance.now() - start))))") for @actions;
        my ($status, $moment) = map { $browser->texts($_) } '#findings [role=status]', '#peak .heading p';
        die "the page says '$status' and '$moment'" if $status ne '111 of 10,000 findings' || $moment !~ /snapshot 1/;
    }
    Browser::stop_all();
}
printf "  %-13s %10s %10s\n", '', @Browser::NAMES;
for my $action (@actions) {
    printf "  %-13s %7.0f ms %7.0f ms%s\n", $action->[0],
        (map { min @{ $times{ $action->[0] }{$_} } } @Browser::NAMES), $action->[2] // '';
}
