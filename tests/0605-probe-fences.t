# --probe fence gives each verdict where it is due, and never flags a fence that a lock needs.
use strict;
use warnings;

use List::Util qw(uniq);
use Probes;
use Redspy;
use Test::More;

my ($PROVED, $EMPTY, $ORDERED) =
    ('redundant adjacent-barrier', 'over-synchronized empty-window', 'over-synchronized already-ordered');
my %EXPECTED = (
    store_then_load => ['needed'],
    store_and_load_elsewhere => ['needed'],
    after_barrier => [$PROVED],
    before_barrier => [$PROVED],
    store_on_one_path => [$ORDERED],
    pair => [ $PROVED, 'needed' ],
    empty_window => [$EMPTY],
    loads_only => [$ORDERED],
    stores_only => [$ORDERED],
    first_of_split_pair => [$EMPTY],
    second_of_split_pair => ['needed'],
    same_fence => ['needed'],
    streaming => ['needed'],
    streaming_elsewhere => ['needed'],
    flushing => ['needed'],
    system_call => ['unknown'],
    across_division => [$EMPTY],
);

sub verdicts_of {
    my ($result) = @_;
    my $sites = by_function($result->{report}{fences});
    return { map { $_ => [ map { join ' ', $_->{verdict}, $_->{reason} // () } @{ $sites->{$_} } ] } keys %$sites };
}

for my $compiler (qw(gcc clang)) {
    my $result = probed('div,fence', compile({ cc => $compiler }, 'programs/probes/verdicts.c'));
    is $result->{exit}, 0, "$compiler: the program runs";
    my $verdicts = verdicts_of($result);
    is_deeply $verdicts->{$_}, $EXPECTED{$_}, "$_: @{ $EXPECTED{$_} }" for sort keys %EXPECTED;
    my @fences = @{ $result->{report}{fences} };
    is_deeply [ sort map { $_->{executions} } @fences ], [ (100) x 17, 200 ], 'exact counts, stepped or not';
    is $result->{report}{divisions}[0]{executions}, 100, 'of a division on the way too';
    is_deeply [ grep { $_->{verdict} eq 'over-synchronized' && !$_->{samples} } @fences ], [],
        'what is observed has samples';

    my $text = tool('report', $result->{folder})->{out};
    like $text, qr/^  redundant[^\n]*\n(    [^\n]*\n)*?    Proved from the code/m, 'a proof is called one';
    like $text, qr/^  over-synchronized[^\n]*\n(    [^\n]*\n)*?    Observed in (\d+) of \2 samples/m,
        'an observation is not';
    is $text =~ /3\.5 ns/ ? 'mfence' : 'locked no-op', $fences[0]{instruction},
        'the cheaper form is offered for mfence only';

    for my $level (qw(-O0 -O1 -O2 -O3)) {
        $verdicts = verdicts_of(probed('fence', compile({ cc => $compiler }, 'programs/probes/shared_fence.c', $level)));
        is_deeply [ @$verdicts{qw(after_system_call before_system_call never_needed)} ],
            [ ['unknown'], ['unknown'], [$EMPTY] ], "$level: one caller's samples do not speak for another";

        my $litmus = compile({ cc => $compiler }, 'programs/probes/litmus.c', $level);
        for my $place (qw(heap stack)) {
            $result = probed('fence', $litmus, $place);
            $verdicts = verdicts_of($result);
            my %kept = map { $_ => scalar grep {/^(needed|unknown)$/} @{ $verdicts->{$_} } } keys %$verdicts;
            is_deeply [ $result->{out}, \%kept ],
                [ "1 600\n", { seqlock_write => 1, map { ("buffering$_" => 1) } '', qw(_with_call _with_malloc _twice) } ],
                "$level, $place: a fence stays between each store and load";
        }

        my $program = compile({ cc => $compiler }, 'programs/probes/algorithms.c', $level);
        for my $place (qw(data stack)) {
            $result = probed('fence', $program, $place);
            is $result->{out}, "4000 4000 4000 2000\n", "$level, $place: the locks and the deque work";
            $verdicts = verdicts_of($result);
            my @needed = @$verdicts{qw(peterson peterson_spinning dekker deque_take)};
            is_deeply [ grep { !/^(needed|unknown)$/ } map {@$_} @needed ], [], 'none of their fences is flagged';
            is_deeply [ map { uniq @$_ } @$verdicts{qw(peterson deque_take)} ], [qw(needed needed)], 'as was seen';
        }
    }
}

done_testing;
