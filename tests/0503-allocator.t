# Host safety: the allocator's contract, in any thread and on any stack. 0501 has C++'s operators.
use strict;
use warnings;
use Test::More;
use Redspy;
use Safety;

sub sizes_in {
    return [ map { $_->{object}{bytes} } grep { $_->{name} ne 'witness' } witnesses(@_) ];
}

local $ENV{TCMALLOC_LARGE_ALLOC_REPORT_THRESHOLD} = 1 << 62;
for my $allocator (sort keys %ALLOCATORS) {
    my $program = build({ output => $allocator }, 'contract.c', @{ $ALLOCATORS{$allocator} });
    is_deeply sizes_in(unharmed($program, 'edge_cases')), [ 100, 300, 100000, 300000 ],
        'a block stays known when realloc fails, and when it succeeds';
    is_deeply sizes_in(unharmed($program, 'aligned_blocks')), [ 5000, 5120, 5001, 5002 ],
        'aligned blocks are known';
    unharmed($program, 'address_reuse');
}

my $contract = "$SCRATCH/glibc";
is_deeply sizes_in(unharmed($contract, 'whole_pages')), [8192], "pvalloc's block is whole pages";
is_deeply sizes_in(unharmed($contract, 'mappings')), [ map { $_ * 4096 } 4, 10, 4, 64, 2 ],
    'mappings are split, kept and moved';
unharmed($contract, $_) for qw(error_number heap_layout);

my $run = unharmed({ says => qr/\A(redspy: .*memory.*\n)+\z/ }, $contract, 'address_space');
ok !report($run->{folder})->{processes}[0]{complete}, 'the profile says that it lacks something';
same('ulimit -v from the start', { proof => \&witnesses },
    'sh', '-c', "ulimit -v 50000; exec $contract edge_cases");

my $threads = build('threads.c', '-Wl,-z,now');
unharmed($threads, $_) for qw(under_libc_lock handler_allocates cancellation dying_threads);
unharmed($threads, 'small_default_stack');
like stack_of(unharmed($threads, 'small_stack'), 'small stack'), qr/use_stack <thread root>$/,
    'a 16 KiB stack is unwound';
like stack_of(unharmed($threads, 'small_signal_stack'), 'handler'),
    qr/allocate_in_handler .* small_signal_stack main <program root>$/, 'and so is a signal stack';

$run = unharmed($threads, 'many_threads');
my $ours = report($run->{folder})->{processes}[0]{overhead}{memory_bytes};
cmp_ok $ours->{objects} + $ours->{contexts}, '<', 2000 * 4096, 'a thread costs less than a page';

done_testing;
