# A threaded server that brings jemalloc, forks to save, and is ended by SIGTERM.
use strict;
use warnings;
use IO::Socket::INET;
use Test::More;
use Redspy;
use Safety;

my $port = IO::Socket::INET->new(LocalAddr => '127.0.0.1', Listen => 1)->sockport;

# Clients connect only once the log says that this server has the port.
my $run = same('redis-server', { timeout => 170, out => qr/jemalloc.*"?40000.*^status 0$/ms,
    before => sub { unlink qw(dump.rdb log) } }, 'bash', '-ec', <<'END', 'bash', $port);
redis-server --bind 127.0.0.1 --port $1 --save '' --logfile log --io-threads 2 \
    --enable-debug-command local --maxmemory 500mb &
server=$!
trap 'kill $server' EXIT
until grep -qs 'Ready to accept' log; do kill -0 $server; sleep 0.1; done
port=$1
ask() { redis-cli -h 127.0.0.1 -p $port "$@"; }
load() { redis-benchmark -h 127.0.0.1 -p $port -c 8 -P 8 -n 40000 "$@" >/dev/null; }

ask info memory | grep mem_allocator
ask debug populate 100000 key 200
ask bgsave
load -t incr,set,get,lpush,hset
load -t set -d 8000
until ask info persistence | grep -q rdb_bgsave_in_progress:0; do sleep 0.1; done
ask info persistence | grep rdb_last_bgsave_status
ask get counter:__rand_int__; ask llen mylist; ask dbsize
ask debug reload; ask debug digest-value key:77; ask flushall async

trap - EXIT
kill $server
wait $server
echo "status $?"
END

my $report = report($run->{folder});
my @servers = grep { $_->{command}[0] =~ /redis-server/ } @{ $report->{processes} };
ok +(grep { $_->{complete} && @{ $_->{snapshots} } > 1 } @servers), 'the server was scanned as it ran';

done_testing;
