# Patched code does what it did, wherever it is entered; what cannot be patched is left and reported.
use strict;
use warnings;

use Probes;
use Redspy;
use Test::More;

# Random functions, entered through a table at every instruction. The divisor is always 7, so the
# remainder in edx never makes the next division overflow.
my @FILLERS = ('nop', 'push %rax; pop %rcx', 'inc %eax', 'add %rcx, %r8', 'xor %r8d, %eax',
    'lea 3(%rax,%r8), %ecx', 'add seven(%rip), %r8', 'cmpl $7, seven(%rip); sete %cl',
    'add $0x12345, %eax', 'mov %eax, -4(%rsp)', 'add -128(%rsp), %ecx', 'imul $77, %eax, %eax');
my @DIVISIONS = ('div %esi', 'div %rsi', 'divl seven(%rip)', 'divl -128(%rsp)');

sub random_function {
    my ($name) = @_;
    my (@lines, %taken);
    while (@lines < 12) {
        my $kind = rand;
        if ($kind < 0.3) {
            push @lines, $DIVISIONS[ rand() < 0.6 ? 0 : rand @DIVISIONS ];
        } elsif ($kind < 0.42) {
            my ($branch, $target) = (qw(jz jnz jmp)[ rand 3 ], @lines + 2 + int rand 3);
            $taken{ @lines + 1 } = $target if $branch ne 'jz';
            push @lines, 'test %esi, %esi', "$branch .L${name}_$target";
        } else {
            push @lines, $FILLERS[ rand @FILLERS ];
        }
    }
    push @lines, ('nop') x 2, 'lea (%rax,%rcx), %rax; add %r8, %rax; add %rdx, %rax; ret';
    my $executions = 0;
    for my $entry (0 .. $#lines) {
        for (my $at = $entry; $at < @lines; $at = $taken{$at} // $at + 1) {
            $executions++ if $lines[$at] =~ /^div/;
        }
    }
    my @labels = map {".L${name}_$_"} 0 .. $#lines;
    return ($executions, join "\n", '.text', ".type $name, \@function", "$name: .cfi_startproc",
        'mov $7, %esi; mov %rsi, -128(%rsp); mov $1234567, %eax; xor %edx, %edx; xor %ecx, %ecx',
        'xor %r8d, %r8d; test %esi, %esi; jmp *%rdi', (map {"$labels[$_]: $lines[$_]"} 0 .. $#lines),
        ".cfi_endproc; .size $name, . - $name", '.data', (map {".quad $name, $_"} @labels), '');
}

srand 6;
my (%expected, @functions);
for my $name (map {"f$_"} 1 .. 300) {
    my ($executions, $text) = random_function($name);
    $expected{$name} = $executions if $executions;
    push @functions, $text;
}
spew('random.s', ".data\nseven: .quad 7\n.globl entries\nentries:\n", @functions,
    ".quad 0\n.section .note.GNU-stack, \"\", \@progbits\n");
for my $flags ([qw(-fPIE -pie)], [qw(-fno-pie -no-pie)]) {
    my $program = compile('programs/probes/entries.c', 'random.s', @$flags);
    my $result = probed('div', $program);
    ok $result->{out} eq must($program)->{out}, "$flags->[1]: random code gives its native results";
    my ($sites, %counted) = by_function($result->{report}{divisions});
    for my $name (keys %$sites) { $counted{$name} += $_->{executions} for @{ $sites->{$name} } }
    is_deeply \%counted, \%expected, 'with every division counted';
    my ($found, $jump, $trapped, $skipped) = @{ site_counts($result->{report}) };
    # Without PIE, about one run in 60 gets only 83%.
    my $share = $flags->[1] eq '-pie' ? 0.9 : 0.75;
    ok $jump > $share * $found && !$skipped, "mostly by jump: $jump of $found";
}

my $program = compile('programs/probes/awkward.c');
my $native = must($program)->{out};
like $native, qr/changed 0$/, 'natively, registers and flags are kept';
my $result = probed('div,fence', $program);
is $result->{out}, $native, 'and under probes, with data in the code untouched';
is_deeply site_counts($result->{report}), [ 5, 1, 1, 3 ], 'data is skipped, a cramped site trapped';
my $cramped = by_function($result->{report}{divisions})->{cramped}[0];
is_deeply [ $cramped->{executions}, 0 + $cramped->{exact} ], [ 10000, 0 ],
    'a breakpoint stops at its budget and is inexact';
like tool('report', $result->{folder})->{out}, qr/3 may be data.*at least 10,000 executions/s,
    'the text says both';

my $bare = compile({ output => 'bare' }, 'programs/probes/awkward.c', '-Wl,--no-eh-frame-hdr');
$result = probed('div', $bare);
is $result->{out}, $native, 'a program without an unwind table runs';
like "@{ $result->{report}{processes}[0]{notices} }", qr/bare is not probed.*unwind table/, 'unprobed';

mkdir 'broken';
spew("broken/libZydis.so.4.$_", 'no library') for 0 .. 9;
$result = probed('div', 'env', "LD_LIBRARY_PATH=$SCRATCH/broken", $program);
is $result->{out}, $native, 'without a decoder the program runs';
like "@{ $result->{report}{processes}[-1]{notices} }", qr/no instruction is probed.*libZydis/, 'unprobed';

SKIP: {
    my $no_wx = compile('programs/probes/no_wx.c');
    skip 'this kernel cannot refuse executable memory', 3 if run($no_wx, $program)->{exit} == 77;
    $result = probed('div', '--probe-module', 'awkward', $no_wx, $program);
    is $result->{out}, $native, 'a program whose code may not be changed runs';
    is_deeply site_counts($result->{report}), [ 5, 0, 0, 5 ], 'with every site skipped';
    like join(' ', map { @{ $_->{notices} } } @{ $result->{report}{processes} }),
        qr/does not allow code to be changed/, 'and the reason given';
}

my $large = probed('div', compile('programs/probes/large.c'));
is_deeply [ $large->{out}, $large->{report}{divisions}[0]{executions} ], [ "7 42\n", 1 ],
    'code that the program has changed outlasts the search';
cmp_ok +($large->{err} =~ /(\d+) kB/)[0] // 'inf', '<', 20 << 10, 'and most of the rest is not left resident';

done_testing;
