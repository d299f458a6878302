# Writes profiles by hand, for tests of the command that need exact or unusual records.
# Each function gives one line. Members that are passed replace the defaults.
package Profiles;

use strict;
use warnings;

use Exporter qw(import);
use JSON::PP ();

our @EXPORT = qw(record header module context location array_call register_call ledger ending
    sample_profile TRUE FALSE);

use constant { TRUE => JSON::PP::true, FALSE => JSON::PP::false };

my $json = JSON::PP->new->utf8->canonical;

sub record {
    my ($type, %members) = @_;
    return qq({"type":"$type") . (%members ? ',' : '') . substr($json->encode(\%members), 1) . "\n";
}

sub header {
    return record('header', format => 'redspy-profile', version => 1, redspy => '0.1.0',
        host => 'node', pid => 100, parent_pid => 1, rank => undef, run => '0123456789abcdef',
        start_ms => 1000, command => ['./app', '-n'], settings => { scan => FALSE }, @_);
}

sub module {
    return record('module', id => 1, path => '/nowhere/app', build_id => 'abcd', bias => 0x10000,
        executable => TRUE, @_);
}

sub context { return record('context', parent => 0, module => 1, @_) }

# location(OFFSET, [FUNCTION, FILE, LINE]...), leaf first.
sub location {
    my ($offset, @frames) = @_;
    return record('location', module => 1, offset => $offset,
        frames => [ map { { function => $_->[0], file => $_->[1], line => $_->[2] // 0 } } @frames ]);
}

# The figures are those of 0 0 0 5 5 0 7 0 0 0.
sub array_call {
    return record('array', name => 'grid', thread => 0, time_ms => 1.5, context => undef,
        object => { kind => 'unknown' }, type_size => 4, stride => 4, approx => FALSE,
        tolerance => undef, values => 'unsigned', elements => 10, distinct => 3, adjacent => 5,
        largest_group => 7, adjacent_ranges => [ [ 1, 2 ], [ 4, 4 ], [ 8, 9 ] ],
        groups => [ { bits => '0', count => 7, ranges => [ [ 0, 2 ], [ 5, 5 ], [ 7, 9 ] ] },
            { bits => '5', count => 2, ranges => [ [ 3, 4 ] ] } ], @_);
}

sub register_call {
    return record('registers', thread => 0, context => undef, calls => 2, general => 10, x87 => 14,
        simd => 16, simd_bytes => 32, equal => [ [qw(rax rbx)] ], @_);
}

sub ledger {
    return record('ledger', peak_rss_bytes => 8 << 20, untimed_hooks => 1234,
        time_ms => { setup => 1, instrumentation => 2, application => 90, channel => 3,
            detection => 4, end_to_end => 100 },
        memory_bytes => { application => 4 << 20, objects => 1 << 19, contexts => 1 << 18,
            probes => 0, sampling => 1 << 18 }, @_);
}

sub ending { return record('end', reason => 'exit', signal => undef, complete => TRUE, @_) }

# Context 1 is main, 2 is solve and 3 is make_grid, through xmalloc. Arguments go to the header.
sub sample_profile {
    return header(@_), module(),
        context(id => 1, offset => 16), location(16, [ 'main', '/src/app.c', 30 ]),
        context(id => 2, parent => 1, offset => 32), location(32, [ 'solve', '/src/app.c', 20 ]),
        context(id => 3, parent => 1, offset => 48),
        location(48, [ 'xmalloc', '/src/app.c', 3 ], [ 'make_grid', '/src/app.c', 10 ]),
        array_call(context => 2, object => { kind => 'heap', bytes => 40, context => 3 }),
        register_call(context => 1), ledger(), ending();
}

1;
