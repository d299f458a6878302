# What the tests of the HTML report share: writing a page, and checking it in each browser.
package Pages;

use strict;
use warnings;

use Browser;
use Exporter qw(import);
use Redspy;
use Test::More;

our @EXPORT = qw($browser in_each_browser write_page open_page open_every_row shows focused
    is_in_sight is_quiet looks_right);
our $browser;

# Runs the caller's functions of those names as subtests, with $browser set.
sub in_each_browser {
    my @tests = @_;
    for my $name (@Browser::NAMES) {
        $browser = Browser->new($name);
        subtest "$name: " . tr/_/ /r, main->can($_) for @tests;
        Browser::stop_all();
    }
}

# write_page(NAME, ARGUMENTS OF redspy report...)
sub write_page {
    my ($name, @arguments) = @_;
    my $result = tool(qw(report --format html -o), "$name.html", @arguments);
    is "$result->{exit} $result->{err}", '0 ', "$name: the page is written";
}

sub open_page { $browser->load("$SCRATCH/$_[0].html") }

sub open_every_row {
    $browser->script('for (let more; more = document.querySelector(".more:not([hidden])");) more.click();
        document.querySelectorAll("[aria-expanded=false]").forEach(e => e.click())');
    $browser->settle;
}

sub shows {
    my ($selector, $expected, $name) = @_;
    local $Test::Builder::Level = $Test::Builder::Level + 1;
    my @texts = $browser->texts($selector);
    is_deeply \@texts, $expected, $name or diag explain \@texts;
}

sub focused { return $browser->script('return document.activeElement.textContent') }

# 1 if all of the element is on the screen, and not under the header.
sub is_in_sight {
    return $browser->script('const {top, bottom} = document.querySelector(arguments[0]).getBoundingClientRect();
        return Number(top >= document.querySelector("header").getBoundingClientRect().bottom && bottom <= innerHeight)', @_);
}

sub is_quiet {
    my ($name) = @_;
    is_deeply [ $browser->console ], [], "$name: nothing on the console";
    is_deeply [ grep { !/^data:/ } $browser->requests ], ["file://$SCRATCH/$name.html"],
        "$name: no request but for the file" if $browser->isa('Browser::Chromium');
    unlike join(' ', $browser->texts('main')), qr/undefined|NaN|Infinity|\bnull\b|\bfalse\b|\[object/,
        "$name: no stray value";
}

# WCAG's ratio, between each piece of text and the nearest background behind it or in its tile.
my $faint_texts = <<'END';
    const light = colour => colour.match(/[\d.]+/g).slice(0, 3).map(c => c / 255)
        .map(c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4)
        .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
    const behind = e => getComputedStyle(e).backgroundColor.startsWith('rgba')
        ? behind(e.parentElement) : getComputedStyle(e).backgroundColor;
    const grounds = e => [e, ...e.closest('.tile')?.querySelectorAll('i') ?? []].map(behind);
    const chips = arguments[0].map(kind => Object.assign(document.createElement('b'), {textContent: kind}));
    for (const chip of chips) document.querySelector('footer').appendChild(chip).dataset.kind = chip.textContent;
    const faint = [...document.querySelectorAll('body :not(script, title, option)')]
        .filter(e => [...e.childNodes].some(n => n.nodeType === Node.TEXT_NODE && n.data.trim()))
        .filter(e => grounds(e).some(ground =>
            Math.abs(Math.log(light(getComputedStyle(e).color) / light(ground))) < Math.log(4.5)));
    for (const chip of chips) chip.remove();
    return faint.map(e => e.textContent);
END

# In light and dark, and from a phone's width to a desktop's.
sub looks_right {
    my ($name) = @_;
    my @kinds = slurp("$ROOT/tools/report/page/theme.css") =~ /data-kind="(.*?)"/g;
    for my $scheme (qw(dark light)) {
        $browser->screen(1280, 900, $scheme);
        is_deeply $browser->script($faint_texts, \@kinds), [], "$name, $scheme: every text has a contrast of 4.5";
    }
    for my $width (360, 600, 900, 1280) {
        $browser->screen($width, 900, 'light');
        is join(' ', @{ $browser->script('return [...document.querySelectorAll("html, .card")]
            .filter(e => e.scrollWidth > e.clientWidth).map(e => e.closest("[id]")?.id ?? "page")') }), '',
            "$name: nothing sticks out of $width pixels";
    }
}

1;
