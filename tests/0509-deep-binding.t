# What an RTLD_DEEPBIND plug-in allocates is its own, and never blamed on a block that it has freed.
use strict;
use warnings;
use Test::More;
use Redspy;
use Safety;

my @shared = qw(-shared -fPIC);
my $host = build('deep.c');
my %plugins = map { $_ => build({ output => "$_.so" }, 'deep.c', @shared, '-DPLUGIN', "-Wl,-z,$_") } qw(lazy now);

# The functions that are blamed for a large saving.
sub blamed {
    my $findings = report(unharmed(@_)->{folder})->{findings};
    return join ' ', grep {/^(host_keys|plugin_replace)$/}
        map { functions_of($_->{object}{context}) } grep { $_->{savable_bytes} > 1 << 20 } @$findings;
}

for my $binding (sort keys %plugins) {
    is blamed($host, 'replacing', $plugins{$binding}, $_), 'plugin_replace', "$_, bound $binding" for qw(heap mapped);
}
is blamed($host, 'looking_up'), '', 'a free that dlsym gave leaves no stale record';
is blamed($host, 'passing_over', 'mapped'), '', 'nor does munmap through syscall';
for my $allocator (qw(glibc jemalloc)) {
    is blamed(build({ output => "$allocator.$_" }, 'deep.c', "-Wl,-z,$_", @{ $ALLOCATORS{$allocator} }),
        'passing_over', 'heap'), '', "nor do ${allocator}'s other names for free, bound $_" for qw(lazy now);
}

my $wrapper = build({ output => 'wrapper.so' }, 'deep.c', @shared, '-DWRAPPER');
my $wrapped = build({ output => 'wrapped' }, 'deep.c', '-Wl,--no-as-needed', $wrapper);
is blamed($wrapped, 'replacing', $plugins{lazy}, 'heap'), '', "nor does one that passes over the host's wrapper";

my $plain = build({ output => 'plain.so' }, 'plugin.c', @shared);
for my $allocator (qw(jemalloc tcmalloc)) {
    my $program = build({ output => $allocator }, 'deep.c', @{ $ALLOCATORS{$allocator} });
    unharmed($program, 'own_allocator', $plain);
    unlike blamed($program, 'replacing', $plugins{now}, 'mapped'), qr/host_keys/, "$allocator: a mapping";
    my $linked = build({ output => "$allocator.so" }, 'deep.c', @shared, '-DPLUGIN', @{ $ALLOCATORS{$allocator} });
    is blamed($program, 'replacing', $linked, 'heap'), 'plugin_replace', "$allocator in host and plug-in";
    $linked = build({ output => "$allocator++.so" }, 'deep.c', @shared, qw(-DPLUGIN -DOPERATORS),
        @{ $ALLOCATORS{$allocator} });
    unlike blamed($program, 'replacing', $linked, 'heap'), qr/host_keys/, "$allocator: its own operator delete";
}

done_testing;
