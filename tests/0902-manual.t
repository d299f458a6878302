# The header, the exports, the source and the manual agree. 0306 does the same for --help.
use strict;
use warnings;

use List::Util qw(uniq);
use Redspy;
use Test::More;

sub set { return [ sort(uniq(@_)) ] }
sub symbols { return map { (split ' ')[-1] =~ s/@.*//r } split /\n/, must('nm', '-D', @_, $LIBRARY)->{out} }

my $header = slurp("$ROOT/include/redspy.h");
my $api_page = slurp("$ROOT/man/redspy.3");
my $source = join '', map { slurp($_) } glob "$ROOT/lib/*/*.[cS]";
my @exports = symbols('--defined-only');

my @functions = $header =~ /^(?:int|void) (redspy_\w+)\(/mg;
my @behind_macros = $header =~ /\b(redspy_macro_[a-z]+)/g;
is(scalar @functions, 4, 'the header declares the functions');
is_deeply(set(grep { /^redspy_/ } @exports), set(@functions, @behind_macros), 'the library exports those');
is_deeply(set($api_page =~ /^\.Fn (redspy_\w+) ["v]/mg), set(@functions), 'the manual has their prototypes');
is_deeply(set(slurp("$ROOT/include/redspy.f90") =~ /^ +\S.* (redspy_\w+)\([^)]*[)&](?: bind|$)/mg), set(@functions),
    'and so has the Fortran module');
ok($api_page =~ /\b$_\b/, "redspy.3 has $_")
    for @{ set($header =~ /\b(REDSPY_[A-Z]{2,})\b/g, grep { /^(redspy|Analyze)_/ } @exports) };

my @patterns = map { s/\*/.*/r } slurp("$ROOT/lib/exports.list") =~ s{/\*.*?\*/}{}gsr =~ /([\w*]+);/g;
is_deeply([ grep { my $pattern = $_; !grep { /^$pattern$/ } @exports } @patterns ], [],
    'everything in the list of exports is defined');
my $listed_export = join '|', @patterns, 'GLIBC_.*';
is_deeply([ grep { !/^(?:$listed_export)$/ } @exports ], [], 'and nothing else is exported');

my $manual = join '', map { slurp($_) } glob "$ROOT/man/*.[1-8]";
ok($manual =~ /\b$_\b/, "the manual has $_") for @{ set($source =~ /"((?:REDSPY|CCTLIB)_[A-Z_]+)[="]/g) };
ok(-e "$ROOT/man/$_", "$_ exists") for @{ set(map { tr/ /./r } $manual =~ /^\.Xr (redspy[-a-z]* \d)/mg) };

my ($table) = slurp("$ROOT/lib/lifecycle/sandbox.c") =~ /our_calls\[\] = \{(.*?)\}/s;
my ($listed) = slurp("$ROOT/man/redspy-safety.7") =~ /^\.Ss System calls.*?^\.Bd[^\n]*(.*?)^\.Ed/ms;
is_deeply(set(split ' ', $listed), set($table =~ /SYS_(\w+)/g), 'the manual lists the system calls');
$listed .= slurp("$ROOT/man/redspy-work.7");
is_deeply([ grep { $listed !~ /\b$_\b/ } @{ set($source =~ /system_call\(SYS_(\w+)/g) } ], [], 'and the source makes no other');

# These allocate, lock a stream or the loader, or end the host.
my %banned = map { $_ => 1 } qw(printf fprintf puts fputs fwrite fopen perror strerror strdup getenv
    setenv dl_iterate_phdr backtrace system popen __assert_fail localtime);
is_deeply([ grep { $banned{$_} } symbols('--undefined-only') ], [], 'the library imports nothing unsafe');
is_deeply(set(must(qw(readelf -d), $LIBRARY)->{out} =~ /NEEDED.*\[(?!ld-linux)(.*)\]/g), ['libc.so.6'],
    'and brings no library into its host');

done_testing;
