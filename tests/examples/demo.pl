# demo.pl REDSPY FOLDER: a finding, its fix, and what that really saved. Needs only perl-base.
use strict;
use warnings;

my ($redspy, $folder) = @ARGV;
$| = 1;

sub output_of {
    open my $pipe, '-|', @_ or die "$_[0]: $!\n";
    my $text = do { local $/; <$pipe> };
    close $pipe or die "@_: failed\n";
    return $text;
}

sub measure {
    my ($program) = @_;
    my $output = output_of("$folder/peak_rss", "$folder/rss", "$folder/$program");
    open my $file, '<', "$folder/rss" or die "$folder/rss: $!\n";
    return ($output, 0 + <$file>);
}

sub mib { return sprintf '%5.1f MiB', $_[0] / 2**20 }

print "1. Profile tests/examples/heat.c, a heat-diffusion solver\n\n\$ redspy run -- ./heat\n";
if (opendir my $old, "$folder/profiles") {
    unlink map { "$folder/profiles/$_" } grep { /\.jsonl$/ } readdir $old;
}
system($redspy, 'run', '-o', "$folder/profiles", '--', "$folder/heat") == 0 or die "heat failed\n";
my ($estimate) = output_of($redspy, qw(report --format json), "$folder/profiles")
    =~ /"findings":.*?"pattern":"narrow".*?"savable_bytes":(\d+)/ or die "the finding is missing\n";

print "\n2. Follow the advice: build it again with -DMATERIAL_ID=uint8_t in place of int\n";
my ($output, $before) = measure('heat');
my ($fixed_output, $after) = measure('heat-fixed');
$output eq $fixed_output or die "the fix changed the result\n";

print "\n3. Run both without redspy: the result is the same\n\n";
print '    peak RSS before    ', mib($before), "\n";
print '    peak RSS after     ', mib($after), "\n";
printf "    really saved       %s (%.0f%%)\n", mib($before - $after), 100 * (1 - $after / $before);
print '    redspy estimated   ', mib($estimate), "\n";
