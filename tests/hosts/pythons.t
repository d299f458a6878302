# Each version of CPython from conda-forge. PYTHONS_DIR is where they are kept.
use strict;
use warnings;
use Test::More;
use Python;
use Redspy;

for my $version (@ARGV ? @ARGV : qw(3.10 3.11 3.12 3.13 3.14)) {
    subtest $version => sub {
        my ($python) = conda_python($version, "python=$version", qw(numpy pandas))
            or plan skip_all => 'micromamba cannot install it';
        test_layout($python);
        test_stacks($python);
        test_shared($python);
        test_endings($python);
        test_data($python);
        test_csv($python);
        test_headline($python, 0.15);
        test_imports($python);
        test_lookalikes($python);
        test_deleted($python);
        test_long_values($python);
        test_one_line($python);
        test_locals($python);
        test_workers($python);
    };
}

subtest 'with Arrow' => sub {
    my ($python) = conda_python('arrow', qw(python=3.13 numpy pandas pyarrow scikit-learn memray))
        or plan skip_all => 'micromamba cannot install it';
    test_data($python);
    test_csv($python);
    test_headline($python, 0.15);
    test_locals($python);
};

subtest 'free-threaded' => sub {
    my ($python) = conda_python('3.14t', 'python-freethreading=3.14')
        or plan skip_all => 'micromamba cannot install it';
    test_endings($python);
    my $report = report(profile('--', $python, '-c', 'kept = b"x" * (64 << 20)')->{folder});
    my @frames = map { @{ $_->{object}{context} } } @{ $report->{sites} };
    ok @frames && !(grep { $_->{kind} ne 'native' } @frames), 'its frames are native';
    ok +(grep { $_->{code} eq 'python' } @{ $report->{verdict}{caveats} }), 'with a caveat';
};

done_testing;
