# A folder includes only those that redspy-internals(7) lists below it.
use strict;
use warnings;

use File::Basename qw(basename);
use Redspy;
use Test::More;

my $page = slurp("$ROOT/man/redspy-internals.7");

for my $top (qw(lib tools)) {
    my ($listing) = $page =~ m{^$top/ .*\n((?:  \w+/ .*\n)+)}m;
    my @layers = $listing =~ m{^  (\w+)/}mg;
    my %depth = map { $layers[$_] => $_ } 0 .. $#layers;
    is_deeply([ sort map { basename($_) } grep { -d } glob "$ROOT/$top/*" ], [ sort @layers ], "$top/ has the listed folders");

    for my $layer (@layers) {
        my @wrong;
        for my $path (glob "$ROOT/$top/$layer/{,*/}*.[chS]") {
            for my $included (slurp($path) =~ /^#\s*include "([^"]+)"/mg) {
                my ($folder) = $included =~ m{^(\w+)/};
                my $allowed = $included eq 'redspy.h' && $top eq 'lib'
                    || ($depth{ $folder // '' } // -1) >= $depth{$layer};
                $allowed ||= $included eq 'base/compiler.h';
                # The command links the pure folders, which are the library's lowest.
                $allowed ||= $top eq 'tools' && $folder =~ /^(measure|values)$/;
                push @wrong, basename($path) . " includes $included" unless $allowed;
            }
        }
        is_deeply(\@wrong, [], "$top/$layer");
    }
}

done_testing;
