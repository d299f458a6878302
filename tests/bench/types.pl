# How much of real programs' heaps gets a type, and what that costs. The programs are built from
# Debian's sources, once, in $PROGRAMS_DIR.
use strict;
use warnings;

use File::Path qw(make_path);
use IO::Socket::UNIX;
use JSON::PP qw(decode_json encode_json);
use Redspy;

local $| = 1;
my $home = $ENV{PROGRAMS_DIR} // '/var/tmp/redspy-programs';
my $pairs = $ENV{PAIRS} // 5;

sub shell { must({ dir => shift, timeout => 1800 }, 'sh', '-ec', shift) }
sub median { (sort { $a <=> $b } @_)[ @_ / 2 ] }

# The system's sources, as deb-src, in lists of our own.
sub unpack_source {
    my ($package, $folder) = @_;
    my $options = "-qq -o Dir::Etc::SourceList=$home/sources.list -o Dir::Etc::SourceParts=/dev/null "
        . "-o Dir::State::Lists=$home/lists -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache=";
    make_path("$home/lists/partial");
    shell($home, q(apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' 'Origin: Debian' 'Created-By: Packages')
        . " | sort -u >sources.list.new; mv sources.list.new sources.list; apt-get $options update") unless -e "$home/sources.list";
    shell($home, "apt-get $options source --download-only --tar-only $package; tar xf ${package}_*.orig.tar.* -C $folder --strip-components=1");
}

sub built {
    my ($package, $program, $recipe) = @_;
    my $folder = "$home/$package";
    return "$folder/$program" if -e "$folder/$program";
    make_path($folder);
    $package =~ /-dev$/ ? shell($folder, "apt-get download -qq $package; dpkg -x *.deb .") : unpack_source($package, $folder);
    shell($folder, $recipe);
    return "$folder/$program";
}

spew('records.lua', <<'END');
local records = {}
for i = 1, 600000 do
  records[i] = {id = i, name = "customer " .. i, tags = {i % 7, i % 11}, score = function() return i end}
end
END
spew('build.ninja', "rule cc\n  command = cc -c \$in -o \$out \$flags\n",
    map { sprintf "build obj/module%d/file$_.o: cc src/module%1\$d/file$_.c\n  flags = -O2 -g -Iinclude -DMODULE=%1\$d\n", $_ / 100 } 1 .. 300_000);
spew('data.json', encode_json([ map { { id => $_, name => "customer number $_ of many", tags => [ $_ % 7, $_ % 11 ],
    address => { city => 'A city with a long name ' . $_ % 40 } } } 1 .. 300_000 ]));
spew('parse.cpp', <<'END');
#include <fstream>
#include <nlohmann/json.hpp>
int main() { std::ifstream in("data.json"); auto document = nlohmann::json::parse(in); return document.dump().empty(); }
END
spew('parse.rs', <<'END');
fn main() {
    let document = json::parse(&std::fs::read_to_string("data.json").unwrap()).unwrap();
    assert!(!document.dump().is_empty());
}
END

# Redis listens only on a socket in the scratch folder, and is told to fill itself and end.
spew('fill.txt', (map { "SET key:$_ value-of-some-length-$_\r\nHSET user:@{[ $_ % 1000 ]} field$_ $_\r\nZADD ranks $_ member$_\r\n" } 1 .. 200_000),
    "SHUTDOWN NOSAVE\r\n");
sub feed_redis {
    my $pid = fork // die "fork: $!";
    return $pid if $pid;
    alarm 120;
    my $socket;
    select undef, undef, undef, 0.01 until $socket = IO::Socket::UNIX->new('redis.socket');
    print $socket "CLIENT REPLY OFF\r\n", slurp('fill.txt');
    <$socket>;
    POSIX::_exit(0);
}

my @programs = (
    [ 'Lua (C)', 75, built('lua5.4', 'lua', 'gcc -O2 -g -DLUA_USE_LINUX -o lua $(ls src/*.c | grep -v luac.c) -lm'), 'records.lua' ],
    [ 'Redis (C)', 75, built('redis', 'src/redis-server', 'make -C src MALLOC=libc OPTIMIZATION=-O2 redis-server'),
        qw(--port 0 --unixsocket redis.socket --save), '' ],
    [ 'ninja (C++)', 90, built('ninja-build', 'ninja',
        q(g++ -O2 -g -w -o ninja $(ls src/*.cc | grep -v 'test\|bench\|win32\|\.in\.cc\|browse\|msvc_helper_main'))), qw(-t targets rule cc) ],
    [ 'nlohmann/json (C++)', 90, built('nlohmann-json3', 'parse', "g++ -O2 -g -Iinclude -o parse $SCRATCH/parse.cpp") ],
    run(qw(rustc --version))->{exit} ? () : [ 'json (Rust)', 90, built('librust-json-dev', 'parse',
        'rustc -g -O --edition 2018 --cap-lints allow --crate-type lib --crate-name json usr/share/cargo/registry/json-*/src/lib.rs;'
        . "rustc -g -O --edition 2021 --extern json=libjson.rlib $SCRATCH/parse.rs") ],
    [ 'Wannier90 (Fortran)', 90, built('wannier90', 'wannier90.x', q(printf 'F90=gfortran\nFCOPTS=-O2 -g\nLIBS=-llapack -lblas\n' >make.inc; make wannier)), 'gaas' ],
);
# Its first example, with the functions plotted on a large grid.
shell($SCRATCH, "cp $home/wannier90/examples/example01/* .; printf 'wannier_plot = true\\nwannier_plot_supercell = 6\\nwannier_plot_format = cube\\n' >>gaas.win");

# Runs it, and gives the CPU time of all that it started.
sub timed {
    my ($start, @command) = @_;
    my $feeder = grep({ /redis-server/ } @command) && feed_redis();
    my @before = times;
    my $run = $start->(@command);
    my @after = times;
    waitpid $feeder, 0 if $feeder;
    die "@command: $run->{err}" if $run->{exit} // 1;
    return { %$run, cpu => $after[2] + $after[3] - $before[2] - $before[3] };
}

sub typed_percent {
    my $process = decode_json(must($REDSPY, qw(report --format json), $_[0]{folder})->{out})->{processes}[0];
    return 100 * $process->{typed_bytes} / $process->{account}{heap_bytes};
}

print "Heap bytes with a declared type, and wall (CPU) time beside a native run, summary included\n";
printf "%-24s %7s %8s %9s %16s %16s\n", '', qw(target typed native redspy), 'without -g';
my @logs;
for (@programs) {
    my ($name, $target, $program, @arguments) = @$_;
    my $bare = "$SCRATCH/bare-" . $program =~ s{.*/}{}r;
    must(qw(strip --strip-debug -o), $bare, $program);
    my @rounds = map { [ timed(\&run, $program, @arguments), map { timed(\&profile, '--', $_, @arguments) } $program, $bare ] } 1 .. $pairs;
    my $ratio = sub { my ($which, $time) = @_; median(map { $_->[$which]{$time} / $_->[0]{$time} } @rounds) };
    printf "%-24s %6d%% %7.0f%% %7.2f s %7.2fx (%5.2fx) %7.2fx (%5.2fx)\n", $name, $target, median(map { typed_percent($_->[1]) } @rounds),
        median(map { $_->[0]{seconds} } @rounds), map { ($ratio->($_, 'seconds'), $ratio->($_, 'cpu')) } 1, 2;
    $logs[$_] += log($ratio->($_, 'seconds')) / @programs for 1, 2;
}
printf "%-50s %7.2fx %16.2fx\n", 'geometric mean (target 1.10x)', map { exp } @logs[ 1, 2 ];

print "\nOne whole walk of a std::set, in CPU time (target 0.5 s a million blocks)\n";
my $walked = compile(spew("$SCRATCH/walked.cpp", <<'END'), '-O2', @LINK);
#include <cstdio>
#include <cstdlib>
#include <redspy.h>
#include <set>
#include <sys/resource.h>
int main(int, char **argv)
{
    std::set<long> keys;
    for (long count = atol(argv[1]); count--;)
        keys.insert(lrand48() << 31 | lrand48());
    redspy_snapshot("full");
    rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    printf("%f\n", usage.ru_utime.tv_sec + usage.ru_stime.tv_sec + (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6);
    exit(keys.empty());
}
END
for my $millions (split ' ', $ENV{MILLIONS} // '1 10') {
    my $run = profile({ env => { REDSPY_BUDGET => 0 }, timeout => 900 }, '--deep', '--', $walked, $millions * 1e6);
    my ($type) = records($run->{folder}, 'type');
    printf "%3d million: %.2f s a million, %d found\n", $millions, $run->{out} / $millions, $type->{objects};
}
