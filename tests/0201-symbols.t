# Functions, inlined frames, lines and declared types, from gcc and clang, checked against the
# source and against libdwarf.
use strict;
use warnings;
use Test::More;
use Redspy;

my $source = 'programs/symbols/inlined.c';
my $second_reader = compile('programs/symbols/second_reader.c', '-ldwarf');

sub places {
    my ($context) = @_;
    return [ map { "$_->{function} $_->{line}" } grep { !$_->{fake} } @$context ];
}

sub place { my ($function, $text) = @_; return "$function " . line_of($source, $text) }

sub by_libdwarf {
    my ($program, $context) = @_;
    my %seen;
    my @offsets = grep { !$seen{$_}++ } map { $_->{offset} } grep { !$_->{fake} } @$context;
    return [ grep { !/^redspy_/ }
        map { split /\n/, must($second_reader, $program, 'code', $_)->{out} } @offsets ];
}

for my $compiler (qw(gcc clang)) {
    for my $level (qw(-O0 -O2)) {
        my $build = "$compiler $level";
        my $program = compile({ cc => $compiler }, $source, $level, '-gdwarf-5');
        my $folder = profile('--no-scan', $program)->{folder};
        my ($block, @statics) = @{ report($folder)->{arrays} };

        is_deeply places($block->{context}), [ place(inner => 'in inner'),
            place(middle => 'in middle'), place(outer => 'in outer'), place(main => 'main analyses') ],
            "$build: where it was analysed";
        is_deeply [ map { 0 + $_->{inlined} } @{ $block->{context} } ], [ 1, 1, 0, 0, 0 ],
            "$build: which frames are inlined";
        is $block->{context}[0]{file}, "$ROOT/tests/$source", "$build: the file";
        is_deeply places($block->{object}{context}),
            [ place(make_block => 'in make_block'), place(main => 'main allocates') ],
            "$build: where it was allocated";
        is_deeply places($_), by_libdwarf($program, $_), "$build: libdwarf agrees"
            for $block->{context}, $block->{object}{context};

        is_deeply [ map { $_->{object}{symbol} } @statics ], [qw(counts weights particles text flags)],
            "$build: statics have their names in the source";
        my %variables = map { $_->{name} => $_ } records($folder, 'variable');
        is "$_->{line} $_->{element}{name} $_->{element}{size}\n",
            must($second_reader, $program, 'data', $_->{name})->{out},
            "$build: libdwarf agrees on $_->{name}" for @variables{ sort keys %variables };
        is_deeply [ map { $_->{element}{class} } @variables{qw(counts weights particles text flags)} ],
            [qw(signed float struct char unsigned)], "$build: classes of type";
        is_deeply [ map {"@$_{qw(name class offset size element_size)}"}
                @{ $variables{particles}{element}{members} } ],
            [ 'position.x float 0 4 4', 'position.y float 4 4 4', 'label pointer 8 8 8',
                'charges signed 16 6 2' ], "$build: members";
    }
}

for my $build ([qw(g++ -O0)], [qw(g++ -O2)], [qw(clang++ -O2)]) {
    my ($compiler, $level) = @$build;
    my $cpp = 'programs/symbols/containers.cpp';
    my $run = profile('--no-scan', compile({ cc => $compiler }, $cpp, $level));
    my @arrays = @{ report($run->{folder})->{arrays} };
    is $arrays[0]{context}[0]{function}, 'mesh::field<double>::inspect(int) const', "@$build: a method";
    is $arrays[1]{context}[0]{function}, 'local_function(double const*)', "@$build: a static function";
    is $arrays[3]{context}[0]{line}, line_of($cpp, 'REDSPY_ARRAY(lookup)'), "@$build: a lambda";
    is $arrays[3]{object}{symbol}, 'mesh::lookup', "@$build: a variable in a namespace";
    my $line = line_of($cpp, 'main resizes');
    like $run->{err}, qr/allocated at main \(containers\.cpp:$line\)/,
        "@$build: the summary leads with the program's own frame";
    like $run->{err}, qr/analysed at mesh::field::inspect \(containers\.cpp:\d+\) < main/,
        "@$build: and shortens names";

    my %types = map { $_->{offset} => $_->{element} } records($run->{folder}, 'location');
    my @leaves = map { $types{ $_->{object}{context}[0]{offset} } } @arrays[ 0 .. 2 ];
    is_deeply [ @{ $leaves[0] }{qw(name class size)} ], [qw(double float 8)], "@$build: vector<double>";
    is_deeply [ map {"$_->{name} $_->{offset}"} @{ $leaves[1]{members} } ], [ 'id 0', 'volume 8' ],
        "@$build: vector<cell>, with its base's members";
    is $leaves[2]{name} // 'char', 'char', "@$build: a string's letters are not its vector's strings";
    is +(records($run->{folder}, 'variable'))[0]{element}{name}, 'float', "@$build: std::array";
}

for my $case ([ '-g', 'weather' ], [ '-g0', 'MAIN__' ]) {
    my ($debug, $main) = @$case;
    my $program = compile('programs/symbols/modules.f90', '-O0', $debug, @LINK);
    my $array = report(profile('--no-scan', $program)->{folder})->{arrays}[0];
    is_deeply [ (functions_of($array->{context}))[ 0, 1 ], $array->{object}{symbol} ],
        [ 'physics::inspect', $main, 'physics::density' ], "Fortran with $debug";
}

my $rust = compile('programs/symbols/rust_names.c', '-O0');
is_deeply [ functions_of(report(profile('--no-scan', $rust)->{folder})->{arrays}[0]{context}) ],
    [ 'heat::grid::fill', 'core::ptr::drop_in_place<heat::part::cold::Map>', 'heat::solver::step',
        'main', '<program root>' ], 'Rust';

done_testing;
