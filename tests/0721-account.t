# The account, the verdict and chosen snapshots, as each command shows them.
use strict;
use warnings;
use List::Util qw(sum);
use Test::More;
use Jobs;
use Profiles;
use Redspy;

use constant MIB => 1 << 20;

sub said {
    my $run = tool(@_);
    return ($run->{exit} // 'crash') . " $run->{out}$run->{err}";
}

# moment(LABEL, SECONDS, HEAP): 10 MiB more are not the heap's.
sub moment {
    my ($label, $seconds, $heap) = @_;
    return record('snapshot', label => $label, time_ms => 1000 * $seconds, rss_bytes => ($heap + 10) * MIB,
        inspected_bytes => 0, unreadable_bytes => 0, allocator => 'glibc',
        account => { heap_bytes => $heap * MIB, file_bytes => 4 * MIB, allocator_free_bytes => 5 * MIB, other_bytes => MIB });
}

# site(CONTEXT or OBJECT, SIZE, READ)
sub site {
    my ($site, $size, $read) = @_;
    return record('site', object => { ref $site ? %$site : (kind => 'heap', context => 0 + $site), bytes => $size * MIB },
        blocks => 1, bytes => $size * MIB, resident_bytes => $size * MIB, read_bytes => $read * $size * MIB);
}

my $table = { kind => 'mapped', name => '/memfd:table' };
my $profile = scanned_profile({ version => 2 },
    moment('loaded', 1, 40), site(2, 40, 1), contents(2, 40 * MIB),
    moment('peak', 2, 90), site(2, 40, 0), site(3, 30, 1), contents(3, 30 * MIB, 'ab'), site(4, 20, 0),
    moment('exit', 3, 8), site($table, 8, 1), contents($table, 8 * MIB));
my $folder = folder_of($profile);
my $report = report($folder);

is_deeply [ @{ $report->{verdict} }{qw(headline peak_savable_bytes conclusive)} ],
    [ 'Peak could fall by 40.0 MiB (40%)', 40 * MIB, TRUE ], 'the verdict';
my %account = %{ $report->{processes}[0]{account} };
is_deeply [ delete @account{qw(snapshot rss_bytes)}, sum(values %account) ], [ 1, 100 * MIB, 100 * MIB ],
    'the account is of the peak, and adds up';
is_deeply [ map { [ $_->{resident_bytes} / MIB, $_->{read_bytes} / MIB, $_->{finding} ] } @{ $report->{sites} } ],
    [ [ 40, 40, $report->{findings}[0]{id} ], [ 30, 30, undef ], [ 20, 0, undef ] ], 'sites, finding or not';
is_deeply [ map { $_->{name} } @{ $report->{findings} } ], [ undef, '/memfd:table' ], 'a mapping has its name';
is_deeply $report->{findings}[0]{values}, [ { value => '0', count => 40 * MIB } ], 'repeated values';

my ($rows) = said('report', $folder) =~ /^Where the peak is.*\n((?: .*\n)+)/m;
is $rows =~ s/ +/ /gr, <<'END', 'the text says where the peak is';
 40.0 MiB make_grid (app.c:20) #1
 30.0 MiB mesh::load (load.cpp:30) no redundancy
 20.0 MiB make_table (app.c:40) not read
 5.0 MiB freed, kept by the allocator
 4.0 MiB code and mapped files
 1.0 MiB the rest
END
like said(@$_, $folder), qr/Peak could fall by 40\.0 MiB \(40%\)/, "$_->[0] has the same headline"
    for ['report'], ['finish'], [qw(check --max-savable 1G)], [ 'diff', $folder ];

for my $choice (qw(2 exit last)) {
    my $moment = report('--snapshot', $choice, $folder);
    is_deeply [ $moment->{processes}[0]{account}{snapshot}, map { $_->{name} } @{ $moment->{sites} }, @{ $moment->{findings} } ],
        [ 2, ('/memfd:table') x 2 ], "--snapshot $choice";
    is_deeply $moment->{verdict}, $report->{verdict}, 'keeps the verdict of the run';
}
like said('report', '--snapshot', $_, $folder), qr/^2 redspy: there is no snapshot/, "--snapshot '$_'" for 3, -1, 'never', '';
like said(qw(report --snapshots), $folder), qr/^ +0 .* loaded\n +1 +2\.000 s +100\.0 MiB .* peak +<- the peak\n +2 .* exit\n\z/m,
    '--snapshots';
like said(qw(report --snapshots --format html), $folder), qr/^2 .*text or json/, 'is no page';

like said(qw(check --max-peak 100M), $folder), qr/^0 Within budget: app has a peak RSS of 100\.0 MiB/, 'a peak within its budget';
like said(qw(check --max-peak 99M), $folder), qr/^1 Over budget.*Where the peak is/s, 'and over it';
like said(qw(check --max-peak 1G --max-savable 1M), $folder), qr/^1 Within.*\nOver/, 'either budget fails the check';
like said(qw(check --max-peak 1M --max-savable 1G), $folder), qr/^1 Over.*\nWithin/, 'or the other';
like said(qw(check --max-peak), $_, $folder), qr/^2 redspy: --max-peak takes a size/, "'$_' is refused" for '', qw(10% -1 x);
like said(qw(check --max-peak 1G), folder_of($profile =~ s/.*"end".*\n//r)), qr/^2 .*incomplete/, 'part of a run has no peak';

my $unread = folder_of(scanned_profile({ version => 2 }, moment('peak', 1, 90), site(2, 90, 0)));
like said('report', $unread), qr/^Inconclusive.*^note: 90\.0 MiB of the peak was not read.*--deep/ms, 'unread memory';
like said(qw(check --max-savable 1G), $unread), qr/^2 .*--allow-partial/s, 'fails a check';
like said(qw(check --max-savable 1G --allow-partial), $unread), qr/^0 /, 'unless allowed';
like said(qw(check --max-peak 1G), $unread), qr/^0 /, 'or only the peak counts';
like said(qw(check --max-savable 1G --allow-partial), folder_of($profile, '')), qr/^0 .*empty profile/s,
    'a missing profile can be allowed too';

my $old = report("$ROOT/tests/formats/version-1.jsonl");
is_deeply [ $old->{verdict}{peak_savable_bytes}, $old->{processes}[0]{account}, $old->{sites}, $old->{findings}[0]{changes} ],
    [ undef, undef, [], undef ], 'version 1 has null for what it lacks';

my $wrapped = compile(spew("$SCRATCH/wrapped.c", <<'END'), '-O0');
#include <stdlib.h>
int *volatile levels;
static void *srealloc(void *block, size_t size) { return realloc(block, size); }
static void *smalloc(size_t size) { return srealloc(NULL, size); }
static void grid_new(size_t count)
{
    levels = smalloc(count * sizeof *levels);
}
int main(void)
{
    grid_new(1 << 20);
    for (int i = 0; i < 1 << 20; i++)
        levels[i] = rand() % 3;
}
END
my $run = profile($wrapped);
like $run->{err}, qr/narrow +levels +grid_new \(wrapped\.c:7\).*\n.*\n +most repeated: \d \(33.*\n +7 \| levels = smalloc/,
    'a finding has the line that decided, and its values';
like said(qw(check --max-savable 1K), $run->{folder}), qr/^1 .*narrow +levels +grid_new/s, 'check names its variable';
like said(qw(check --max-savable 1K --ignore levels), $run->{folder}), qr/^0 /, 'by which it is accepted';
like said(qw(check --max-savable 1K --ignore level), $run->{folder}), qr/^1 .*matches no finding/s, 'but not by a part of the word';
like said('diff', $folder, $run->{folder}), qr/^new .*narrow +levels +grid_new/m, 'and so does diff';
my ($finding) = @{ report($run->{folder})->{findings} };
is_deeply [ $finding->{source}, sum map { $_->{count} } @{ $finding->{values} } ],
    [ 'levels = smalloc(count * sizeof *levels);', 1 << 20 ], 'in JSON too';

my $larger = scanned_profile({ version => 2, pid => 8, command => ['server'] }, moment('peak', 1, 190), site(3, 190, 1),
    contents(3, 190 * MIB, 'cd'), moment('exit', 2, 1));
like said('report', folder_of($profile, $larger)),
    qr/^0 redspy: server \(pid 8\).* peak RSS 200\.0 MiB, 95% inspected in 2 snapshots;.*^Where the peak is, in process 8 /ms,
    'the first line is of the process whose account is shown, though another could save more';
for my $case ([ 99, '100.0', '' ], [ 101, '101.0', '' ], [ 125, '125.0', '80% of it, ' ]) {
    my ($ledger, $peak, $share) = @$case;
    like said('report', folder_of($profile =~ s/("type":"ledger".*"peak_rss_bytes":)\d+/$1 . $ledger * MIB/er)),
        qr/peak RSS $peak MiB,.*^Where the peak is \(${share}at 2\.00 s, snapshot 1\)$/ms,
        "the peak has one figure, with a ledger of $ledger MiB";
}

done_testing;
