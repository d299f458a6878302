# What must hold for any CPython: the suite tries the system's, and tests/hosts each version.
package Python;

use strict;
use warnings;

use Exporter qw(import);
use JSON::PP qw(decode_json);
use Redspy;
use Test::More;

our @EXPORT = qw($PROGRAMS conda_python test_layout test_stacks test_shared test_endings test_data test_csv
    test_deleted test_long_values test_headline test_imports test_lookalikes test_locals test_one_line test_workers peak_fall);
our $PROGRAMS = "$ROOT/tests/programs/python";

# The interpreter of an environment from conda-forge, which is made once and kept; or nothing.
sub conda_python {
    my ($name, @packages) = @_;
    my $prefix = ($ENV{PYTHONS_DIR} // '/var/tmp/redspy-pythons') . "/$name";
    run({ timeout => 1800 }, qw(micromamba create -y -q -c conda-forge -p), $prefix, @packages)
        unless -x "$prefix/bin/python";
    return -x "$prefix/bin/python" ? "$prefix/bin/python" : ();
}

sub test_layout {
    my ($python) = @_;
    my $headers = must($python, '-c', 'import sysconfig; print(sysconfig.get_path("include"), end="")')->{out};
    like must(compile('programs/python/layout.c', "-I$headers", "-I$ROOT/lib"))->{out}, qr/\A\d\d checked\n\z/,
        'the offsets are those of its headers';
}

sub test_stacks {
    my ($python) = @_;
    my $run = profile('--', $python, "$PROGRAMS/stacks.py");
    my %expected = map { @{ decode_json($_) } } split /\n/, $run->{out};
    is keys %expected, 10, 'every buffer is allocated' or diag $run->{err};
    my $report = report('--all', $run->{folder});
    my %contexts = map { $_->{object}{bytes} >> 20 => $_->{object}{context} }
        grep { $_->{object}{kind} eq 'heap' } @{ $report->{findings} };
    my $recursive = delete $expected{9};
    for my $size (sort { $a <=> $b } keys %expected) {
        is_deeply [ map { [ @$_{qw(function file line)} ] } grep { $_->{kind} eq 'python' } @{ $contexts{$size} } ],
            $expected{$size}, "the frames are Python's own, by way of $expected{$size}[1][0]";
    }
    is_deeply [ functions_of([ grep { $_->{kind} eq 'python' } @{ $contexts{9} } ]) ],
        [qw(allocate tree main <module>)], 'recursion of ' . @$recursive . ' frames is folded';
    is_deeply [ grep { !$_->{fake} && ($_->{function} // '') ne 'main' && ($_->{module} // '') =~ m{python[\d.]*(\.so[\d.]*)?$} } @{ $contexts{2} } ], [],
        "they stand in place of the interpreter's own";

    spew('turns.py', <<'END');
def make(): return bytearray(b"x") * 32768
def left(): return make()
def right(): return make()
kept = [caller() for caller in (left, right, left) * 100]
END
    my %blocks;
    $blocks{ join ' ', grep {/^(left|right)$/} functions_of($_->{object}{context}) } += int($_->{resident_bytes} / 32768)
        for @{ report(profile('--', $python, 'turns.py')->{folder})->{sites} };
    is_deeply [ @blocks{qw(left right)} ], [ 200, 100 ], 'callers that take turns on one native stack stay apart';
    return $run;
}

sub test_shared {
    my ($python) = @_;
    my ($home, $folder, $version) = split /\n/, must($python, '-c',
        'import sysconfig; print(*sysconfig.get_config_vars("prefix", "LIBDIR", "LDVERSION"), sep="\n")')->{out};
    my $shared = compile({ output => 'python' }, 'programs/python/shared.c', "-L$folder", "-Wl,-rpath,$folder",
        "-Wl,--allow-shlib-undefined", "-lpython$version");
    local $ENV{PYTHONHOME} = $home;
    subtest 'with a shared libpython' => sub { test_stacks($shared); test_locals($shared) };
}

sub test_endings {
    my ($python) = @_;
    my @command = ($python, qw(-u -W ignore), "$PROGRAMS/endings.py");
    my $native = must(@command);
    is_deeply [ map { [ @{ profile('-q', '--', @command) }{qw(exit out)} ] } 1 .. 3 ],
        [ ([ 0, $native->{out} ]) x 3 ], 'it forks, is interrupted and finalizes as it does natively';
}

sub test_data {
    my ($python) = @_;
    my $run = profile('--', $python, "$PROGRAMS/data.py");
    is $run->{exit}, 0, 'the data is made' or diag $run->{err};
    my $report = report($run->{folder});
    my %found = map { $_->{name} // '' => $_ } reverse @{ $report->{findings} };
    for (
        [ 'model.labels', 'self.labels =', 'narrow', 'int64', 3_500_000, qr/model\.labels\.astype\("uint8"\)/ ],
        [ 'slotted.flags', 'slotted.flags =', 'narrow', 'float64', 3_500_000, qr/dtype="uint8"/ ],
        [ 'parts["ones"]', 'parts =', 'constant', 'float64', 4_000_000, qr/broadcast_to/ ],
        [ 'adjacency', 'adjacency =', 'sparse', 'float64', 7_976_000, qr/sparse matrix/ ],
        [ 'table[:, 1]', 'table =', 'narrow', 'float64', 5_600_000, qr/array of its own/ ],
        [ 'local', 'local =', 'narrow', 'int64', 48_000_000, qr/"uint16"/ ],
        [ 'events["month"]', '"month":', 'narrow', 'int64', 1_750_000, qr/astype\("uint8"\)/ ],
        [ 'events["offset"]', '"offset":', 'narrow', 'int64', 1_500_000, qr/astype\("int16"\)/ ],
        [ 'events["city"]', '"city"', 'duplicate', 'object', undef, qr/dtype="category"/ ],
        [ 'words', 'words =', 'duplicate', 'object', 12_000_000, qr/setdefault/ ],
    ) {
        my ($name, $line, $pattern, $type, $bytes, $advice) = @$_;
        my $finding = $found{$name} // { element => {} };
        ok(($finding->{pattern} // '') eq $pattern && $finding->{element}{type} eq $type
                && $finding->{element}{declared} && index($finding->{source}, $line) >= 0
                && $finding->{advice} =~ $advice && (!$bytes || abs($finding->{savable_bytes} / $bytes - 1) < 0.02),
            "$name is $pattern") or diag explain { %$finding, object => undef };
    }
    my %listed = map { $_->{name} // '' => $_ } @{ $report->{sites} };
    for my $name ('model.weights', 'parts["seeds"]', 'outlier', map {"events[\"$_\"]"} qw(noise price token when)) {
        ok $listed{$name}{read_bytes} && !$found{$name}, "$name was read, and has nothing to save";
    }
    is_deeply [ map { $_->{count} } @{ $found{'events["city"]'}{values} } ], [ 71430, 71428, 71428, 35714 ],
        'the commonest values are counted';
    is $found{'events["city"]'}{values}[0]{value}, 'city-0', 'and shown';
    like $found{words}{values}[0]{value}, qr/^b'word-0'$/, 'bytes too';
    my ($by_line) = grep { ($_->{source} // '') =~ /^records =/ } @{ $report->{findings} };
    like $by_line->{values}[0]{value}, qr/^kind-\d$/, 'strings inside small objects go by their line';
    my %types = map { $_->{name} => $_->{objects} } @{ $report->{types} };
    ok $types{str} > 625_000 && $types{bytes} > 250_000 && $types{dict} > 125_000 && $types{dict} < 160_000,
        'objects are counted by type' or diag explain \%types;
    return $run;
}

sub test_csv {
    my ($python) = @_;
    my @job = ($python, "$PROGRAMS/orders.py");
    must(@job, qw(write orders.csv 300000)) unless -e 'orders.csv';
    my (undef, %saved) = split ' ', must(@job, qw(sizes orders.csv 0))->{out};
    my $report = report(profile('--', @job, qw(plain orders.csv 0))->{folder});
    my %estimates;
    $estimates{ $_->{name} // '' } += $_->{savable_bytes} for @{ $report->{findings} };
    for my $column (sort keys %saved) {
        my $estimate = delete $estimates{"sales[\"$column\"]"} // 0;
        ok abs($estimate / $saved{$column} - 1) < 0.1, "$column: $estimate bytes, and pandas saves $saved{$column}";
    }
    is_deeply [ grep {/^sales/} keys %estimates ], [], 'the columns of noise have no finding';
}

# How far the native peak falls, for a job whose first argument is plain or fixed.
sub peak_fall {
    my ($python, $script, @arguments) = @_;
    my $peak_rss = compile('examples/peak_rss.c');
    my ($before, $after) =
        map { must($peak_rss, 'rss', $python, $script, $_, @arguments); slurp('rss') } qw(plain fixed);
    return $before - $after;
}

# It errs low by the temporaries that go with the wide data, of which pandas 3 leaves more.
sub test_headline {
    my ($python, $tolerance) = @_;
    my $fall = peak_fall($python, "$PROGRAMS/survey.py");
    my $report = report(profile('--', $python, "$PROGRAMS/survey.py", 'plain')->{folder});
    my $headline = $report->{verdict}{peak_savable_bytes};
    ok abs($headline / $fall - 1) < $tolerance, "the peak could fall by $headline bytes, and does by $fall";
    is_deeply [ sort map { $_->{name} // $_->{source} }
            grep { !$_->{lossy} && $_->{savable_bytes} > $fall / 10 } @{ $report->{findings} } ],
        [ 'answers', 'survey["town"]' ], 'each saving is found once';
}

sub test_deleted {
    my ($python) = @_;
    spew('deleted.py', <<'END');
rows = [("host-%d.cluster.example.org" % (n % 50), n) for n in range(700_000)]
del rows
END
    my $saved = 700_000 * (must($python, '-c', 'import sys; print(-(-sys.getsizeof("host-10.cluster.example.org") // 16) * 16)')->{out});
    my $verdict = report(profile('--', $python, 'deleted.py')->{folder})->{verdict};
    my $found = $verdict->{peak_savable_bytes};
    is_deeply [ grep { $_->{code} eq 'python' } @{ $verdict->{caveats} } ], [], 'start-up is no missing frame';
    ok abs($found / $saved - 1) < 0.1, "strings that go before any statement shows them: $found bytes of $saved";
}

# Its arenas are opened by several calls, in the standard library and in C.
sub test_one_line {
    my ($python) = @_;
    spew('parse.py', <<'END');
import json
records = [json.loads('{"identifier": %d, "category": "kind-%d"}' % (n, n % 7)) for n in range(150_000)]
print(len(records))
END
    my @found = grep { $_->{pattern} eq 'duplicate' } @{ report('--all', profile('--', $python, 'parse.py')->{folder})->{findings} };
    is join(' ', map { $_->{source} =~ s/ .*//r } grep { $_->{savable_bytes} > 1 << 20 } @found), 'records',
        'the objects of one line are one finding';
    my $copy_bytes = 150_000 * must($python, '-c',
        'import sys; print(sum(-(-sys.getsizeof(s) // 16) * 16 for s in ("identifier", "category", "kind-0")))')->{out};
    ok abs($found[0]{savable_bytes} / $copy_bytes - 1) < 0.05, "with all their copies: $found[0]{savable_bytes} of $copy_bytes bytes";

    spew('loop.py', <<'END');
rows = []
names = ["a city with a very long name, of which this is number %02d" % n for n in range(30)]
for n in range(400_000):
    city = names[n % 30].upper()
    extra = [n] * (n % 3 + 1)
    rows.append({"id": n, "city": city, "extra": extra})
print(len(bytearray(1_000_000)))
END
    my ($first) = @found = grep { $_->{pattern} eq 'duplicate' } @{ report(profile('--', $python, 'loop.py')->{folder})->{findings} };
    my $city_bytes = 400_000 * must($python, '-c', 'import sys; print(-(-sys.getsizeof("x" * 56) // 16) * 16)')->{out};
    like $first->{source}, qr/^city =/, 'in a loop, strings go to the line that makes them';
    like $first->{advice}, qr/the line is a guess/, 'which is marked as a guess';
    my $sum = 0;
    $sum += $_->{savable_bytes} for @found;
    ok $first->{savable_bytes} > $city_bytes / 2 && abs($sum / $city_bytes - 1) < 0.2,
        "from the arenas of all its lines: $first->{savable_bytes} and in all $sum of $city_bytes bytes";

    spew('phases.py', <<'END');
kept = []
for turn in range(30):
    wide = [(str(100000 + n % 7),) + (n,) * 50 for n in range(12_000)]
    narrow = [(str(n),) for n in range(10**6 + turn * 30_000, 10**6 + (turn + 1) * 30_000)]
    kept.append((wide, narrow))
print(len(bytearray(1_000_000)))
END
    is join(' ', map { $_->{source} =~ s/ .*//r } grep { $_->{pattern} eq 'duplicate' }
        @{ report(profile('--', $python, 'phases.py')->{folder})->{findings} }), 'wide',
        'lines that take long turns keep their own strings, however much else they make';
}

sub test_long_values {
    my ($python) = @_;
    spew('long.py', <<'END');
import os
ballast = os.urandom(150_000_000)
pages = ["%04d" % (n % 40) * 750 for n in range(10_000)]
blobs = [(n % 25).to_bytes(4, "little") * 200 for n in range(60_000)]
unique = ["x" * 500 + "%06d" % n + "x" * 500 for n in range(20_000)]
ordered, half = sorted(blobs), blobs[::2]
more = ["y" * 900 + str(n) for n in range(40_000)]
print(sum(map(len, pages)))
END
    my $report = report(profile('--', $python, 'long.py')->{folder});
    my %found = map { $_->{name} // '' => $_ } @{ $report->{findings} };
    my %saved = (pages => 9_960 * 3_050, blobs => 59_975 * 833);
    for my $name (sort keys %saved) {
        ok abs(($found{$name}{savable_bytes} // 0) / $saved{$name} - 1) < 0.02 && $found{$name}{source} =~ /^$name =/,
            "$name: long values are counted, under their list and line";
    }
    is join(' ', sort map { $_->{name} // '?' } grep { $_->{savable_bytes} > 1 << 20 } @{ $report->{findings} }),
        'blobs pages', 'those that differ are no finding, and those that are shared count once';
    my $fall = $report->{verdict}{peak_savable_bytes};
    ok abs($fall / ($saved{pages} + $saved{blobs}) - 1) < 0.1, "the peak falls by them all: $fall bytes";

    spew('neighbours.py', <<'END');
class Plain: __slots__ = ("__dict__",)
pairs = [(Plain(), b"kind-%d" % (n % 10)) for n in range(200_000)]
kinds = [kind for _, kind in pairs]
print(len(bytearray(1_000_000)))
END
    %found = map { $_->{name} // '' => $_ } @{ report(profile('--', $python, 'neighbours.py')->{folder})->{findings} };
    like $found{kinds}{evidence}, qr/^10 distinct/, 'an instance that ends where a value begins is not taken for it';

    spew('dicts.py', <<'END');
by_name = {str(n): "%04d" % (n % 40) * 250 for n in range(30_000)}
by_number = {n: (n % 25).to_bytes(4, "little") * 200 for n in range(30_000)}
for n in range(0, 30_000, 30): del by_number[n]
print(len(bytearray(1_000_000)))
END
    %found = map { $_->{name} // '' => $_ } @{ report(profile('--', $python, 'dicts.py')->{folder})->{findings} };
    %saved = ('by_name.values()' => 29_960 * 1_045, 'by_number.values()' => 28_975 * 833);
    ok abs(($found{$_}{savable_bytes} // 0) / $saved{$_} - 1) < 0.04, "$_ are counted too" for sort keys %saved;
}

sub test_imports {
    my ($python) = @_;
    spew('tables.py', "import numpy as np\nmonths = np.random.default_rng(1).integers(1, 13, 2_000_000)\n");
    spew('imports.py', "import pandas\nimport tables\nprint(tables.months.sum())\n");
    my @folders = map { profile('--', $python, 'imports.py')->{folder} } 1, 2;
    my @reports = map { report($_) } @folders;
    my @imports = map {
        [ grep { ($_->{object}{context}[0]{function} // '') eq '<import>' && $_->{object}{context}[1]{line} == 1
                && $_->{object}{context}[1]{file} =~ /imports/ } @{ $_->{sites} } ]
    } @reports;
    ok @{ $imports[0] } == 1 && $imports[0][0]{resident_bytes} > 10 << 20, 'an import is one site';
    is $imports[0][0]{id}, $imports[1][0]{id}, 'with the same id in each run';
    is_deeply [ map { [ $_->{name}, map { $_->{file} =~ m{(\w+)\.py$} && $1 eq 'tables' ? $_->{line} : () }
                grep { $_->{kind} eq 'python' } @{ $_->{object}{context} } ] } @{ $reports[0]{findings} } ],
        [ [ 'tables.months', 2 ] ], "it has no finding, but a module of the user's does";
}

sub test_lookalikes {
    my ($python) = @_;
    spew('lookalikes.py', <<'END');
import numpy as np, random
rng = np.random.default_rng(1)
rates = rng.choice([0.19, 0.07], 4_000_000)
del rates
class Series:
    def __init__(self): self.codes = rng.integers(0, 100, 1_000_000)
mine = Series()
by_time = {key: rng.integers(0, 100, 1_000_000) for key in (0, 1_700_000_000, -2**62 - 1, 2**70)}
unique = [random.randbytes(8).hex() for _ in range(200_000)] + [random.randbytes(450_000).hex() for _ in range(25)]
print(len(bytearray(1_000_000)))
END
    my $findings = report(profile('--', $python, 'lookalikes.py')->{folder})->{findings};
    is_deeply [ sort map { $_->{name} // "$_->{source}: $_->{pattern}" } grep { $_->{pattern} ne 'dictionary' } @$findings ],
        [ 'by_time[-4611686018427387905]', 'by_time[...]', 'by_time[0]', 'by_time[1700000000]', 'mine.codes' ],
        "large keys and a class called Series are named; numpy's own indexes and unique strings are no finding";
}

sub test_locals {
    my ($python) = @_;
    spew('local.py', <<'END');
import numpy as np, pandas as pd
def latest():
    frame = pd.DataFrame({"month": np.random.default_rng(1).integers(1, 13, 3_000_000)})
    return frame["month"].max()
latest()
END
    is report(profile('--', $python, 'local.py')->{folder})->{findings}[0]{name}, 'frame["month"]',
        'a local frame has its name, though the next line allocates little and returns';

    # Each thread's only allocating line ends after another's has been examined.
    spew('threads.py', <<'END');
import threading, numpy as np
rng = np.random.default_rng(1)
drawn, named, ended = locks = [threading.Lock() for _ in range(3)]
for lock in locks: lock.acquire()
def first():
    labels = rng.integers(0, 10, 4_000_000)
    drawn.release()
    named.acquire()
def second():
    drawn.acquire()
    names = ["user-%d" % (n % 100) for n in range(700_000)]
    named.release()
    ended.acquire()
threads = [threading.Thread(target=work) for work in (first, second)]
for thread in threads: thread.start()
threads[0].join()
ended.release()
threads[1].join()
END
    my %found = map { $_->{name} // '' => $_ } @{ report(profile('--', $python, 'threads.py')->{folder})->{findings} };
    is_deeply [ $found{labels}{pattern}, $found{names}{values}[0]{count} ], [ 'narrow', 7000 ],
        'the locals of threads are examined as the first of them ends';

    spew('drawn.py', "import numpy as np\ndef draw(): labels = np.random.default_rng(1).integers(0, 10, 4_000_000)\ndraw()\n");
    is report(profile('--', $python, 'drawn.py')->{folder})->{findings}[0]{savable_bytes}, 28_000_000,
        'a random array is judged, though its name is never seen';
}

sub test_workers {
    my ($python) = @_;
    my $report = report(profile('--', $python, "$PROGRAMS/workers.py")->{folder});
    my %found = map { $_->{name} // '' => $_ } @{ $report->{findings} };
    for my $method (qw(fork spawn forkserver)) {
        my $finding = $found{"by_$method"} // {};
        is_deeply [ @$finding{qw(pattern savable_bytes)}, scalar @{ $finding->{processes} // [] } ],
            [ 'narrow', 21_000_000, 2 ], "the arrays of two workers are one finding, with $method";
    }
}

1;
