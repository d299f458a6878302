# Host safety: everyday programs. tests/hosts/ has the slower ones.
use strict;
use warnings;
use File::Path qw(remove_tree);
use Test::More;
use Redspy;
use Safety;

same('bash', { exit => 3, out => qr/^141 0$/m }, 'bash', '-c', <<'END');
seq 200000 | sort -r | gzip | zcat | awk '{ sum += $1 } END { print sum }'
yes | head -1; echo "${PIPESTATUS[@]}"
diff <(seq 3) <(seq 4); exec 7>own; echo text >&7; exec 7>&-; cat own
trap 'echo trapped' TERM; kill $$; trap -p
coproc cat; echo round trip >&"${COPROC[1]}"; read -r line <&"${COPROC[0]}"; echo "$line"
timeout 0.1 sleep 10; echo $?; (exit 4) & wait $!; echo $?
exit 3
END

spew('Makefile', "app: hello.o a.o b.o\n\tg++ -o app \$^\n",
    "hello.o: $ROOT/tests/programs/command/hello.c\n\tgcc -O2 -I$ROOT/include -c \$<\n");
spew("$_.cpp", "#include <regex>\nstd::string $_(int n) { return std::to_string(n); }\n") for qw(a b);
my $run = same('make -j2 with gcc', { before => sub { unlink 'app', glob '*.o' }, exit => 7 },
    'sh', '-c', 'make -s -j2 && sha256sum app && ./app');
ok +(grep { $_->{command}[0] =~ /cc1plus$/ } records($run->{folder}, 'header')), 'the compiler is profiled';

my %git = (GIT_CONFIG_GLOBAL => '/dev/null', GIT_CONFIG_NOSYSTEM => 1,
    map { ("GIT_${_}_NAME" => 'test', "GIT_${_}_EMAIL" => 'test@example.invalid',
        "GIT_${_}_DATE" => '2020-01-01T00:00:00Z') } qw(AUTHOR COMMITTER));
same('git', { env => \%git, before => sub { remove_tree(qw(first second)) } }, 'sh', '-ec', <<"END");
git init -q -b main first; cd first
for folder in lib man; do cp -r '$ROOT'/\$folder .; git add .; git commit -qm \$folder; done
git gc -q; git clone -q --no-local . ../second; cd ../second
git fsck; git log --stat; git grep -c redspy
END

same('perl', '/usr/bin/perl', '-Mthreads', '-e', <<'END');
$| = 1;
sub work { my %table = map { $_ => 'x' x ($_ % 5000) } 1 .. 10000; length join '', values %table }
print $_->join, "\n" for map { threads->create(\&work) } 1 .. 3;
($0, $ENV{ADDED}) = ('renamed', 'inherited');
print `echo \$ADDED`, $SIG{INT} // 'default', "\n";
exit work() % 7 unless fork;
wait; print "$?\n";
END

same('Python with numpy and multiprocessing', { out => qr/^threads \[\d/m }, '/usr/bin/python3',
    "$ROOT/tests/programs/hosts/pool.py");

local @ENV{qw(OMP_NUM_THREADS OMP_WAIT_POLICY)} = (4, 'passive');
same("OpenMP with $_", compile({ cc => $_ }, 'programs/hosts/loops.c', '-fopenmp')) for qw(gcc clang);
same('Fortran', { exit => 3 },
    compile('programs/hosts/heat.f90', qw(-fopenmp -ffpe-summary=all), '-ffpe-trap=invalid,zero,overflow'));

# gdb and its program both have the library. Addresses and process numbers differ, so none is shown.
# glibc 2.34 gives the loader no address in a second namespace, such as libunwind's.
$run = same('gdb', { ignoring => qr/^warning: \.dynamic section for \S*ld-linux.*\n/m,
        out => qr/\A(?=.*^\$1 = \{0, 0, 0, 5)(?=.*^hello$)/ms }, qw(gdb -nx -batch),
    (map { ('-ex', $_) } 'set print address off', 'set print inferior-events off', 'break main',
        'run', 'backtrace', 'print values', 'pipe continue | grep -o "exited with code.*"'),
    compile('programs/command/hello.c'));
is scalar witnesses($run), 1, 'the program under gdb is profiled too';

done_testing;
