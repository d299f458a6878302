# Host safety: a host gets the version of each hooked function that it would get without us.
use strict;
use warnings;
use List::Util qw(uniq);
use Test::More;
use Redspy;
use Safety;

# {name => {version => address}}, where a symbol without a version has ''.
sub symbols_of {
    my %symbols;
    for (split /\n/, must(qw(nm -D --defined-only), @_)->{out}) {
        $symbols{$2}{$3} = $1 if /^(\w+) [TWi] (\w+)@*(.*)/;
    }
    return \%symbols;
}

my $ours = symbols_of($LIBRARY);
for my $library (qw(libc.so.6 libstdc++.so.6)) {
    my $theirs = symbols_of(must('g++', "-print-file-name=$library")->{out} =~ s/\n//r);
    my @hooked = grep { $theirs->{$_} } keys %$ours;
    cmp_ok scalar @hooked, '>=', 20, "functions of $library are hooked";
    is_deeply { map { $_ => [ sort keys %{ $ours->{$_} } ] } @hooked },
        { map { $_ => [ uniq(values %{ $theirs->{$_} }) > 1 ? sort keys %{ $theirs->{$_} } : '' ] } @hooked },
        'with every version where those differ, and with none elsewhere';
}

my @shared = qw(-shared -fPIC);
my $host = build('versions.c');
unharmed($host, 'timers');
unharmed(build({ output => 'oldest' }, 'versions.c', '-DVERSION="GLIBC_2.2.5"', '-DOLDEST'), 'timers');
unharmed(build({ output => 'librt' }, 'versions.c', '-DVERSION="GLIBC_2.3.3"'), 'timers');
unharmed($host, 'timers_of_plugin',
    build({ output => 'underlinked.so' }, 'versions.c', @shared, qw(-DOLDEST -nodefaultlibs)));

compile({ output => 'libredspy.so' }, spew("$SCRATCH/first.c", 'void timer_create(void) {}'), @shared,
    '-Wl,-soname,libredspy.so.0');
for ([ 'this release', @LINK ], [ 'release 0.1.0, which had no versions', "-L$SCRATCH", @LINK ]) {
    my ($release, @flags) = @$_;
    is run(build({ output => 'linked' }, 'versions.c', @flags), 'timers')->{out}, "done\n",
        "timers work in a program linked with $release";
}

my $debug = 'libc_malloc_debug.so.0';
unharmed({ env => { LD_PRELOAD => $debug, MALLOC_CHECK_ => 3 }, with => { LD_PRELOAD => "$LIBRARY:$debug" },
        out => qr/^3 64$/m }, $host, 'usable_sizes');

my $allocator = build({ output => 'sized.so' }, 'sized_allocator.c', @shared);
my $sized = build({ output => 'sized' }, 'versions.c', '-Wl,--no-as-needed', $allocator);
for ([ $host, qr/^done/ ], [ $sized, qr/^free_sized 128\nfree_aligned_sized 64 128$/m ]) {
    my $run = unharmed({ out => $_->[1], says => qr/\A(redspy: .*freed.*\n)+\z/ }, $_->[0], 'sized_frees');
    is_deeply [ map { $_->{name} } witnesses($run) ], [ ('live') x 4, 'witness' ], 'a sized free ends its block';
}
my $opener = compile(spew("$SCRATCH/opener.c", <<'END'));
#include <dlfcn.h>
#include <stdio.h>
int main(int count, char **words)
{
    ((void (*)(void))dlsym(dlopen(words[1], RTLD_NOW), "call_own"))();
    puts("done");
}
END
same("a plug-in's own free_sized", $opener, $allocator);

done_testing;
