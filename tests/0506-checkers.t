# Host safety: under a sanitizer or valgrind the library stands aside, and says so.
use strict;
use warnings;
use Test::More;
use Redspy;
use Safety;

my $plugin = build({ output => 'plugin.so' }, 'plugin.c', qw(-shared -fPIC));
my %aside = (says => qr/\Aredspy: .*nothing will be recorded\n\z/, with => { REDSPY_QUIET => 0 },
    proof => sub { !witnesses(@_) });

# Old sanitizer runtimes do not fit the address spaces of new kernels.
my @fixed_layout = run(qw(setarch -R true))->{exit} ? () : qw(setarch -R);

sub with_library {
    return run(@fixed_layout, 'env', "LD_PRELOAD=$LIBRARY", @_);
}

for my $build ([qw(g++ address)], [qw(g++ address -static-libasan)], [qw(g++ thread)],
    [qw(g++ leak)], [qw(clang++ address)], [qw(clang++ thread)])
{
    my ($compiler, $sanitizer, @flags) = @$build;
    my $program = build({ cc => $compiler }, 'checked.cpp', "-fsanitize=$sanitizer", @flags);
    same("@$build", \%aside, @fixed_layout, $program, 'correct', $plugin);
    next if $sanitizer eq 'leak';
    my ($case, $status, $finding) =
        $sanitizer eq 'thread' ? ('race', 66, 'data race') : ('overflow', 1, 'heap-buffer-overflow');
    my $run = with_library($program, $case);
    is $run->{exit}, $status, 'a fault still fails the program';
    like $run->{err}, qr/$finding/, 'and is named';
    unlike $run->{err}, qr/#\d.*(libredspy|lib\/entry)/, "with no frame of redspy's";
}

my $program = build({ cc => 'clang' }, 'files.c', '-fsanitize=memory');
same('clang memory', \%aside, @fixed_layout, $program, 'nothing');

my $run = profile(@fixed_layout, 'sh', '-c', "$program nothing 2>&1; true");
is $run->{out}, "done\n", "a descendant's stderr is left alone";

$program = build('checked.cpp', '-fsanitize=undefined');
unharmed($program, 'correct', $plugin);

my @valgrind = qw(valgrind -q --error-exitcode=9);
$program = build('checked.cpp');
same('valgrind', \%aside, @valgrind, $program, 'correct', $plugin);
is preloaded(@valgrind, $program, 'overflow')->{exit}, 9, 'a fault still fails the program';

done_testing;
