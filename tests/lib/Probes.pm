# What the tests and the benchmark of instruction probes share.
package Probes;

use strict;
use warnings;

use Exporter qw(import);
use Redspy;

our @EXPORT = qw(probed by_function site_counts real_programs disassembled_sites recorded_sites);

# probed([OPTIONS,] PROBES, [FLAGS..., '--',] COMMAND...) is profile() with {report} added.
sub probed {
    my @options = ref $_[0] ? shift : ();
    my $result = profile(@options, qw(-q --no-scan --probe), @_);
    return { %$result, report => report($result->{folder}) };
}

# A report's divisions or fences, as lists in order of address, by the function that holds them.
sub by_function {
    my ($sites) = @_;
    my %functions;
    for my $site (sort { $a->{context}[0]{offset} <=> $b->{context}[0]{offset} } @$sites) {
        my ($frame) = grep { !$_->{inlined} } @{ $site->{context} };
        push @{ $functions{ $frame->{function} // '?' } }, $site;
    }
    return \%functions;
}

# [found, jump, trapped, skipped] for the first probe of a report.
sub site_counts {
    my ($report) = @_;
    return [ @{ $report->{probe_sites}[0] }{qw(found jump trapped skipped)} ];
}

# [name, options, command...] for each. Their inputs are made in the scratch folder.
sub real_programs {
    my ($rows) = @_;
    spew('rows.sql', <<~"SQL");
        create table t(id integer primary key, name text, score integer);
        with recursive n(i) as (select 1 union all select i + 1 from n where i < $rows)
        insert into t select i, 'name' || (i * 7919 % 100003), i * i % 1000 from n;
        create index by_name on t(name);
        select count(*), sum(score), count(distinct name) from t;
        SQL
    spew('words.txt', map { $_ * 7919 % 100003 . " word\n" } 1 .. $rows / 2);
    spew('unit.c', map { "int f$_(int *a, int n) { int s = 0; while (n--) s += a[n] / $_; return s; }\n" }
        1 .. $rows / 2000);
    chomp(my $cc1 = must(qw(gcc -print-prog-name=cc1))->{out});
    return (
        [ 'sqlite3', { stdin => 'rows.sql' }, 'sqlite3', ':memory:' ],
        [ 'perl', {}, $^X, '-e',
            "my %h; \$h{\$_ * \$_ % 1021} += \$_ % 16 for 1 .. $rows; print map { qq(\$h{\$_}\\n) } sort keys %h" ],
        [ 'python3', {}, '/usr/bin/python3', '-c',
            "print(sum(i * i // 7 % 1021 for i in range($rows)), 3 ** 4000 // 7 ** 900)" ],
        [ 'xz', {}, qw(xz -c -T2 --block-size=65536 words.txt) ],
        [ 'cc1', {}, $cc1, qw(-quiet -O2 unit.c -o -) ],
    );
}

# The offsets of a file's {divisions} and {fences}, as objdump sees them.
sub disassembled_sites {
    my ($path) = @_;
    my %sites = (divisions => [], fences => []);
    open my $listing, '-|', qw(objdump -d --no-show-raw-insn), $path or die "objdump: $!";
    while (<$listing>) {
        next unless /div|fence|lock/;
        push @{ $sites{divisions} }, hex $1 if /^ *(\w+):\t(?:\S+ )*i?div[bwlq]? /;
        push @{ $sites{fences} }, hex $1
            if /^ *(\w+):\t(?:mfence|lock (?:or|add)[bwlq]? +\$0x0,(?:-?\w+)?\(%rsp\))/;
    }
    close $listing or die "objdump failed on $path";
    return \%sites;
}

# The same from a probe_sites record.
sub recorded_sites {
    my ($record) = @_;
    return { map { $_ => [ sort { $a <=> $b } map {@$_} values %{ $record->{$_} } ] }
            qw(divisions fences) };
}

1;
