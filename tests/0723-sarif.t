# The SARIF format: results at lines of the checkout, with fingerprints that survive an edit.
use strict;
use warnings;
use File::Path qw(make_path);
use JSON::PP qw(decode_json);
use Test::More;
use Jobs;
use Profiles;
use Redspy;
use Work;

use constant MIB => 1 << 20;

# sarif(FOLDER TO RUN IN, ARGUMENTS...) is the log's one run.
sub sarif {
    my ($folder, @arguments) = @_;
    my $written = tool({ dir => $folder }, qw(report --format sarif), @arguments);
    my $log = decode_json($written->{out});
    my ($run) = @{ $log->{runs} };
    my %rules = map { $_->{id} => $_->{shortDescription}{text} } @{ $run->{tool}{driver}{rules} };
    is_deeply [ "$written->{exit}$written->{err}", $log->{version}, grep { !$rules{ $_->{ruleId} } } @{ $run->{results} } ],
        [ 0, '2.1.0' ], 'it is written, and describes its rules';
    return $run;
}

sub place {
    my $physical = $_[0]{physicalLocation} // return $_[0]{logicalLocations}[0]{fullyQualifiedName};
    return join ':', grep {defined} @{ $physical->{artifactLocation} }{qw(uriBaseId uri)}, $physical->{region}{startLine};
}

sub places { return [ map { place($_->{locations}[0]) } @{ $_[0]{results} } ] }
sub fingerprints { return [ map { $_->{partialFingerprints}{'redspyId/v1'} } @{ $_[0]{results} } ] }

make_path(map {"repo/$_"} '.git', 'src', 'build', 'mesh', 'o d%d');
my $source = slurp("$ROOT/tests/examples/heat.c");
sub build_heat {
    spew('repo/src/heat.c', @_, $source);
    must({ dir => 'repo/build' }, qw(gcc -O1 -g ../src/heat.c -o heat), "-I$ROOT/include");
    return profile('repo/build/heat')->{folder};
}

my $folder = build_heat();
my $line = line_of('examples/heat.c', 'plate->material = ');
my $run = sarif('repo/build', $folder);
my ($result, $finding) = ($run->{results}[0], report($folder)->{findings}[0]);
is_deeply places($run), ["%SRCROOT%:src/heat.c:$line"], 'a path is from the top of the work tree';
is $run->{originalUriBaseIds}{'%SRCROOT%'}{uri}, "file://$SCRATCH/repo/", 'which is named';
is_deeply [ @$result{qw(ruleId level)}, $result->{properties}{savable_bytes}, @{ fingerprints($run) } ],
    [ 'narrow', 'warning', @$finding{qw(savable_bytes id)} ], 'a finding is a result';
like $result->{message}{text}, qr/^Could save 6\.8 MiB of plate\S+material: .*values 0\.\.3.*uint8_t/, 'with its advice';
is_deeply [ map { $_->{location}{logicalLocations}[0]{fullyQualifiedName} } @{ $result->{stacks}[0]{frames} }[ 0, 1 ] ],
    [qw(plate_init main)], 'and its call path';
ok $run->{invocations}[0]{executionSuccessful}, 'the run succeeded';

my $moved = sarif('repo', build_heat("\n" x 7));
is_deeply [ places($moved), fingerprints($moved) ], [ [ '%SRCROOT%:src/heat.c:' . ($line + 7) ], fingerprints($run) ],
    'a line that moves keeps its fingerprint';
is_deeply places(sarif('repo/..', $folder)), ["%SRCROOT%:repo/src/heat.c:$line"], 'without git, paths are from here';

spew("repo/$_") for 'app.c', 'src/app.c', 'mesh/load.cpp', "o d%d/\xc3\xa9#.c", 'stdlib.h';
my @files = ('/built/elsewhere/src/app.c', './mesh/load.cpp', "/x/o d%d/\x{e9}#.c", '/usr/include/stdlib.h', undef);
my $elsewhere = "$SCRATCH/" . folder_of(scanned_profile({},
    (map { (context(id => 10 + $_, parent => 1, offset => 10 + $_), location(10 + $_, [ "f$_", $files[$_], 5 ])) } 0 .. $#files),
    context(id => 20, offset => 20), location(20, [ 'g', '/usr/include/stdlib.h', 9 ]),
    context(id => 21, offset => 21), location(21, ['h']), snapshot(1),
    (map { contents($_, (40 - $_) * MIB) } 10 .. 14, 20, 21), contents({ kind => 'mapped', name => '{a}[b](c)' }, 2 * MIB)));
$run = sarif('repo', $elsewhere);
is_deeply places($run), [ (map {"%SRCROOT%:$_"} 'src/app.c:5', 'mesh/load.cpp:5', 'o%20d%25d/%C3%A9%23.c:5', ('src/app.c:10') x 2),
    'file:///usr/include/stdlib.h:9', ('file:///nowhere/app') x 2 ],
    'built elsewhere: the longest tail; outside the checkout: the caller inside, or else the file, the binary or the program';
like $run->{results}[-1]{message}{text}, qr/ of \Q{{a}}[b] (c)\E:/, 'a name is neither a placeholder nor a link';

my $killed = sarif('.', folder_of(scanned_profile({}, snapshot(1), contents(2, 4096)) =~ s/^\{"type":"end".*\n//mr), '--all');
is_deeply [ $killed->{invocations}[0]{executionSuccessful}, $killed->{results}[0]{level},
        map {"$_->{level} $_->{descriptor}{id}"} @{ $killed->{invocations}[0]{toolExecutionNotifications} }[ 0, 1 ] ],
    [ FALSE, 'note', 'warning incomplete', 'note end-unseen' ], 'caveats are notifications, and small findings notes';

my $shared = sarif('.', folder_of(map { scanned_profile({ pid => $_ }, snapshot(1), contents(2, 8 * MIB, 'ab')) } 1, 2));
is_deeply [ map { [ $_->{ruleId}, $_->{properties}{savable_bytes} ] } @{ $shared->{results} } ], [ [ identical => 8 * MIB ] ],
    'blocks that processes could share';

my ($dead) = @{ sarif("$ROOT/tests", sampled('dead', 1000)->{folder})->{results} };
is_deeply [ $dead->{ruleId}, map { place($_->[0]) =~ /^%SRCROOT%:.*work\/kernels\.c:(\d+)$/ } @$dead{qw(locations relatedLocations)} ],
    [ 'dead-store', map { line_of('programs/work/kernels.c', $_) } '/* dead */', '/* overwrites */' ], 'wasted work, with its pair';

# Four divisions and two fences of one function, from the line $first on.
sub probed {
    my ($first) = @_;
    my @divisions = ([ 1000, 1000, 8 ], [ 900, 900, 4 ], [ 800, 1, 3 ], [ 2, 2, 8 ]);
    my @probe = (exact => TRUE);
    return folder_of(join '', header(), module(),
        (map { (context(id => $_, offset => $first + $_), location($first + $_, [ 'f', '/src/app.c', $first + $_ ])) } 1 .. 6),
        (map { my ($executions, $count, $divisor) = @{ $divisions[ $_ - 1 ] };
            record('division', @probe, site => $_, context => $_, executions => $executions, bits => 32, signed => FALSE,
                power_of_two => $divisor == 3 ? 0 : $count, divisors => [ { bits => "$divisor", count => $count } ]) } 1 .. 4),
        (map { record('fence', @probe, site => $_, context => $_, executions => 5, samples => 2, instruction => 'mfence',
            $_ == 5 ? (verdict => 'redundant', reason => 'adjacent-barrier') : (verdict => 'needed', reason => undef)) } 5, 6),
        record('probe_sites', path => '/nowhere/app', code_bytes => 1, search_ms => 1, divisions => { jump => [ 1 .. 4 ] },
            fences => { jump => [ 5, 6 ] }), ledger(), ending());
}
my ($before, $after) = map { sarif('repo', "$SCRATCH/" . probed($_)) } 10, 20;
is_deeply [ places($before), map { $_->{ruleId} } @{ $before->{results} } ],
    [ [ map {"%SRCROOT%:src/app.c:$_"} 11, 12, 15 ], qw(division division fence) ], 'probes, where there is advice that matters';
like $before->{results}[0]{message}{text}, qr/^Ran 1,000 times\. Always 8: shift/, 'with that advice';
is_deeply fingerprints($after), fingerprints($before), 'their fingerprints survive moved lines';
isnt fingerprints($before)->[0], fingerprints($before)->[1], 'and differ within a function';
is_deeply sarif('.', spew('plain.jsonl', sample_profile()))->{results}, [], 'no findings, no results';

done_testing;
