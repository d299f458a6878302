# Language runtimes with compilers, collectors and signal handlers of their own.
use strict;
use warnings;
use Test::More;
use Redspy;
use Safety;

my $programs = "$ROOT/tests/programs/hosts";
must('/usr/bin/javac', '-d', '.', "$programs/Workers.java");
must('/usr/bin/rustc', '-g', "$programs/workers.rs");

for my $mode ({}, { REDSPY_EVERY => 0.02, REDSPY_PROBES => 'div,fence' }) {
    my $how = %$mode ? ', with a helper thread and probes' : '';
    my @with = (with => $mode, timeout => 170);
    same("node$how", { @with, out => qr/^terminated \d/m }, '/usr/bin/node', "$programs/workers.js");
    same("the JVM with $_$how", { @with, out => qr/^overflow$/m }, '/usr/bin/java', "-XX:+Use$_",
        qw(-Xmx256m -Xcheck:jni -cp . Workers)) for qw(G1GC ZGC);
    same("Rust$how", { @with, out => qr/^panicked$/m }, './workers');
}
same("Rust's stack overflow", { signal => 6 }, 'sh', '-c', 'ulimit -c 0; exec ./workers overflow');

done_testing;
