# Profiles by hand for the HTML report: findings of known sizes, as many as are wanted.
package PageProfiles;

use strict;
use warnings;

use Exporter qw(import);
use List::Util qw(sum0);
use Profiles;

our @EXPORT = qw($MiB snapshot zeros mostly_sevens hashed heap moment many_findings);
our $MiB = 1 << 20;

sub snapshot {
    my ($time, $rss) = @_;
    return record('snapshot', label => 'periodic', time_ms => $time, rss_bytes => $rss,
        inspected_bytes => $rss / 2, unreadable_bytes => 0);
}

sub heap { return { kind => 'heap', context => $_[0] } }

my $items = 0;

sub block {
    my ($object, $bytes, %members) = @_;
    return record('contents', item => $items++, object => { %$object, bytes => $bytes }, blocks => 1,
        bytes => $bytes, resident_bytes => $bytes, untouched_bytes => 0, map => [ (100) x 64 ],
        %members);
}

# zeros(OBJECT, BYTES, MEMBERS...) saves all of its bytes.
sub zeros {
    my ($object, $bytes, @members) = @_;
    return block($object, $bytes, zero => { blocks => 1, bytes => $bytes, resident_bytes => $bytes },
        @members);
}

# 32-bit integers of which three in four are 7 and the rest 200: two bits would hold them.
sub mostly_sevens {
    my ($object, $bytes, @members) = @_;
    my $count = $bytes / 4;
    return block($object, $bytes, figures => { guess => 'integer', size => 4, distinct => 2,
        top => [ [ '7', $count * 3 / 4 ], [ 'c8', $count / 4 ] ],
        readings => [ { size => 4, elements => $count, common => '7', commons => $count * 3 / 4,
            repeats => $count / 2, minimum => '7', maximum => 'c8' } ] }, @members);
}

# A block with no pattern, which equals every other of its size.
sub hashed {
    my ($object, $bytes) = @_;
    return block($object, $bytes, hashes => [ { bytes => $bytes, resident_bytes => $bytes, hash => 'abc' } ]);
}

# moment(TIME, [MAKER, OBJECT, BYTES, MEMBERS...]...) is a snapshot of format 2, with 4 MiB of code
# and a site for each block. One without a maker was not read.
sub moment {
    my ($time, @blocks) = @_;
    my $heap = sum0 map { $_->[2] } @blocks;
    return record('snapshot', label => 'periodic', time_ms => $time, rss_bytes => $heap + 4 * $MiB,
        inspected_bytes => $heap, unreadable_bytes => 0,
        account => { heap_bytes => $heap, file_bytes => 4 * $MiB }),
        map {
            my ($maker, $object, $bytes, @members) = @$_;
            record('site', object => { %$object, bytes => $bytes }, blocks => 1, bytes => $bytes,
                resident_bytes => $bytes, read_bytes => $maker ? $bytes : 0),
                $maker ? $maker->($object, $bytes, @members) : ();
        } @blocks;
}

# A profile whose findings lie in site_1 to site_COUNT, at the ends of call paths ten frames deep.
# They are small, so most are shown only with --all.
sub many_findings {
    my ($count) = @_;
    my (@lines, %ids);
    my $frame = sub {
        my ($parent, $function) = @_;
        return $ids{"$parent $function"} if $ids{"$parent $function"};
        my $id = 1 + keys %ids;
        push @lines, context(id => $id, parent => $parent, offset => 16 * $id),
            location(16 * $id, [ $function, '/src/many.c', $id ]);
        return $ids{"$parent $function"} = $id;
    };
    my @sites;
    for my $site (1 .. $count) {
        my $id = $frame->(0, 'main');
        $id = $frame->($id, "stage_${_}_" . $site % (1 << $_)) for 1 .. 8;
        push @sites, heap($frame->($id, "site_$site"));
    }
    for my $time (10, 20, 30) {
        push @lines, moment($time,
            map { [ $_ % 2 ? \&zeros : \&mostly_sevens, $sites[ $_ - 1 ], 4096 * $_ ] } 1 .. $count);
    }
    return header(version => 2, settings => { scan => TRUE }), module(), @lines,
        ledger(peak_rss_bytes => 2048 * $count * ($count + 1) + 4 * $MiB), ending();
}

1;
