# numpy's arrays, pandas's columns and Python's objects, by name.
use strict;
use warnings;
use Test::More;
use JSON::PP qw(decode_json);
use Python;
use Redspy;

my $python = '/usr/bin/python3';
test_csv($python);
test_headline($python, 0.1);

SKIP: {
    skip 'pandas 2.2 makes an object of every cell once it is given a dtype', 1
        if must($python, '-c', 'import pandas; print(pandas.__version__)')->{out} =~ /^2\.2\./;
    local $ENV{MALLOC_MMAP_THRESHOLD_} = 65536;    # or what glibc keeps varies from run to run
    must($python, "$PROGRAMS/orders.py", qw(write large.csv 1000000));
    my $fall = peak_fall($python, "$PROGRAMS/orders.py", qw(large.csv 0));
    my $headline = report(profile('--', $python, "$PROGRAMS/orders.py", qw(plain large.csv 0))->{folder})
        ->{verdict}{peak_savable_bytes};
    ok abs($headline / $fall - 1) < 0.1, "read_csv's peak could fall by $headline bytes, and does by $fall";
}

test_deleted($python);
test_long_values($python);
test_one_line($python);
test_imports($python);
test_lookalikes($python);
test_locals($python);
test_workers($python);
my $folder = test_data($python)->{folder};
like tool('report', $folder)->{out}, qr/model\.labels  __init__ \(data\.py:\d+\).*\n *int64\[500 x 1,000\]/,
    'the text has the name and the shape';

spew('people.py', <<'END');
import pandas as pd
rows = range(400_000)
people = pd.DataFrame({"mail": pd.Series(["user%d@example.org" % (n % 80_000) for n in rows], dtype=object),
                       "city": pd.Series(["city number %d" % (n % 50) for n in rows], dtype=object)})
END
is_deeply +{ map { $_->{name} => $_->{advice} =~ /can raise the peak/ ? 1 : 0 } grep { $_->{advice} =~ /category/ }
        @{ report(profile('--', $python, 'people.py')->{folder})->{findings} } },
    { 'people["mail"]' => 1, 'people["city"]' => 0 }, 'only a column of many categories gets a warning';

sub job {
    my ($before, $dtype) = @_;
    spew('job.py', "import numpy as np\nrng = np.random.default_rng(1)\n$before", <<"END");
def load():
    return rng.integers(1, 13, 2_000_000, dtype="$dtype")
def encode():
    return rng.integers(0, 300, 2_000_000)
months = load()
codes = encode()
small = rng.integers(0, 7, 2_000_000)
END
    return profile('--', $python, 'job.py')->{folder};
}
my ($before, $after) = (job('', 'int64'), job("\nearlier = rng.integers(0, 9, 2_000_000)\n", 'uint8'));
my $changes = decode_json(tool(qw(diff --format json), $before, $after)->{out})->{findings};
is_deeply +{ map { ($_->{new} // $_->{old})->{name} => $_->{status} } @$changes },
    { months => 'gone', earlier => 'new', codes => 'unchanged', small => 'unchanged' },
    'diff follows findings across moved lines, and a new array in the same function';

my ($id) = map { $_->{name} eq 'codes' ? $_->{id} : () } @{ report($before)->{findings} };
my @check = (qw(check --max-savable 5M --ignore small --ignore earlier), $after, '--ignore');
is_deeply [ map { tool(@check, $_)->{exit} } qw(job.py encode codes), $id, qw(other.py load months) ],
    [ 0, 0, 0, 0, 1, 1, 1 ], 'check --ignore goes by file, function, variable, or the id from before the edit';

spew('idle.py', <<'END');
import numpy as np, time
rng = np.random.default_rng(1)
raw = rng.random(5_000_000)
needed = rng.random(5_000_000)
first = rng.random(4_000_000)
second = rng.random(4_000_000)
time.sleep(0.3)
print(first.sum() + second.sum() + needed.sum())
END
my $idle = report(profile({ env => { REDSPY_BUDGET => 1 } }, '--', $python, 'idle.py')->{folder})->{findings};
is_deeply [ map { $_->{advice} =~ /(del \w+)/ } @$idle ], ['del raw'], 'del is advised for what is never used again';

like $_, qr/wrap/, 'a narrower integer comes with a warning'
    for (grep { $_->{name} eq 'codes' } @{ report($before)->{findings} })[0]{advice};

spew('merge.py', <<'END');
import numpy as np, pandas as pd
rng = np.random.default_rng(1)
orders = pd.DataFrame({"who": rng.integers(0, 9, 600_000), "price": rng.random(600_000)})
joined = orders.merge(pd.DataFrame({"who": range(9)}), how="left")
print(len(joined))
END
my ($copy) = grep { $_->{name} =~ /price/ } @{ report(profile('--', $python, 'merge.py')->{folder})->{findings} };
like $copy->{advice}, qr/del orders\["price"\]/, "a merged column's advice names its original";

spew('kept.py', <<'END');
import numpy as np
rng = np.random.default_rng(1)
batches = [rng.integers(0, 9, 12_000) for _ in range(600)]
pins = [rng.random(12_000) for _ in range(20)]
del batches
noise = rng.random(12_000_000)
END
my $kept = report(profile('--', $python, 'kept.py')->{folder});
my ($retained) = grep { $_->{pattern} eq 'retained' } @{ $kept->{findings} };
like $retained->{advice}, qr/MALLOC_MMAP_THRESHOLD_/, 'advice on freed memory needs no call';
ok abs($kept->{verdict}{peak_savable_bytes} / $retained->{savable_bytes} - 1) < 0.1,
    'and it counts once, though narrow arrays left it';

my ($profile) = glob "$folder/*.jsonl";
for my $damage ([ '"site":\d+', '"site":9999' ], [ '"form":"[^"]*"', '"form":"other"' ]) {
    spew('damaged.jsonl', slurp($profile) =~ s/("type":"python_data".*?)$damage->[0]/$1$damage->[1]/r);
    is tool(qw(report damaged.jsonl))->{exit}, 2, "a record with $damage->[1] is refused";
}

done_testing;
