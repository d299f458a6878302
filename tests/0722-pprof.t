# The pprof format, as `go tool pprof` reads it.
use strict;
use warnings;
use List::Util qw(sum);
use Test::More;
use Jobs;
use Profiles;
use Redspy;
use Work;

use constant MIB => 1 << 20;

# Since Go 1.25 the tool is built on first use, which a lasting cache spares later runs.
my %GO = (GOCACHE => "$ROOT/build/go-cache", GOTOOLCHAIN => 'local', GOPROXY => 'off', HOME => $SCRATCH);

sub export {
    my $run = tool(qw(report -o out.pprof), @_);
    is "$run->{exit}$run->{err}", 0, 'it is written';
    return 'out.pprof';
}

sub pprof {
    my $run = must({ env => \%GO, timeout => 900 }, qw(go tool pprof), @_);
    is $run->{err}, '', "pprof $_[0] has no complaint";
    return $run->{out};
}

# The [flat, cumulative] values of each node.
sub top {
    my $text = pprof(qw(-top -nodefraction=0 -nodecount=1000), @_);
    my %values = (total => $text =~ / of (\d+)\w* total/ ? $1 : undef);
    $values{$3} = [ $1, $2 ] while $text =~ /^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+% +(.*)$/mg;
    return \%values;
}

{
    my $source = 'programs/many/stages.c';
    my $folder = profile(compile($source))->{folder};
    my $report = report($folder);
    my %saving = map { ($_->{object}{symbol} // (grep {/^make_/} functions_of($_->{object}{context}))[0],
        $_->{savable_bytes}) } @{ $report->{findings} };
    my $file = export($folder);
    my $savable = top(qw(-unit=B -sample_index=savable), $file);
    is_deeply { map { $_ => $savable->{$_}[0] } qw(make_codes make_grid make_mask make_rows weights) }, \%saving,
        'savable bytes are those of the findings';
    is_deeply [ $savable->{total}, $savable->{main}[1] ], [ sum(values %saving), sum(values %saving) - $saving{weights} ],
        'callers include them';

    my $account = $report->{processes}[0]{account};
    my $resident = top('-unit=B', $file);
    is_deeply [ $resident->{total}, $resident->{'<code and mapped files>'}[0] ], [ @$account{qw(rss_bytes file_bytes)} ],
        'resident bytes come first, and add up to RSS';
    my ($weights) = grep { ($_->{name} // '') eq 'weights' } @{ $report->{sites} };
    is $resident->{weights}[0], $weights->{resident_bytes}, 'a site has its own';
    like pprof(qw(-list make_codes -unit=B -sample_index=savable), $file),
        qr/^ *$saving{make_codes}B +\S+ +\d+: +fill_small\(malloc/m, 'the source is annotated at the allocation';
    is top(qw(-unit=B -sample_index=savable -tagfocus=pattern=narrow), $file)->{main}[1],
        sum(map { $_->{savable_bytes} } grep { $_->{pattern} eq 'narrow' && !$_->{object}{symbol} } @{ $report->{findings} }),
        'labels choose a pattern';
    like pprof('-top', $file), qr/\AFile: stages\n\Q$report->{verdict}{headline}\E\n/, 'the program and the verdict lead';
    is top('-unit=B', export(qw(--snapshot last), $folder))->{total}, $report->{processes}[0]{snapshots}[-1]{rss_bytes},
        '--snapshot chooses the moment';
}

my %shown_as = ("a\nb\e[31m" => 'a\x0ab\x1b[31m', 'f<int>(char)' => 'f<int>(char)', 'long' x 300 => 'long' x 300);
my @names = sort keys %shown_as;
my $odd = top('-unit=B', export(folder_of(scanned_profile({},
    (map { (context(id => 10 + $_, parent => 1, offset => 10 + $_), location(10 + $_, [ $names[$_], 'x.c', 5 ])) } 0 .. $#names),
    context(id => 6, module => undef, offset => 255), snapshot(1), contents(6, 5000 * MIB),
    map { contents(10 + $_, (2 + $_) * MIB) } 0 .. $#names))));
is_deeply [ map { $_->[0] / MIB } @$odd{ @shown_as{@names}, '0xff' } ], [ 2, 3, 4, 5000 ],
    'odd names, none, and large values; without an account, savable bytes come first';

like pprof('-comments', export(spew('unscanned.jsonl', sample_profile()))), qr/^note: .* with the scan off$/m,
    'a profile without samples opens, and has the caveats';

my $sampled = sampled('repeated', 600)->{folder};
is top(qw(-unit=us -sample_index=wasted), export($sampled))->{total},
    sum(map { int 1000 * $_->{cpu_ms} } @{ report($sampled)->{work} }), 'wasted work is a third sample type';
like pprof('-top', export($sampled)), qr/^Type: wasted$/m, 'which comes first if memory was not scanned';

done_testing;
