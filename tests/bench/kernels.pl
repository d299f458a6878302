# The vector kernels beside their scalar twins.
use strict;
use warnings;

use Redspy;

print "Kernels, in GB a second\n",
    must(compile('bench/kernels.c', '-O2', "-I$ROOT/lib", "$ROOT/build/obj/units.a", '-lm'))->{out};
