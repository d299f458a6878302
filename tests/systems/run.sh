#!/bin/sh
# run.sh FOLDER SYSTEMS [MAKE-ARGUMENTS...]: tests a new copy of the sources on each of the systems.
# FOLDER keeps the Debian roots and toolchains from one run to the next.
set -eu
folder=$1 systems=$2
shift 2
here=tests/systems

die() {
    echo "test-systems: $*" >&2
    exit 1
}

copy_sources() {
    rm -rf "$1" && mkdir "$1" && tar c Makefile LICENSE README.md include lib man packaging tests tools |
        tar x -C "$1" --no-same-owner
}

# debian NUMBER COMMAND...: runs it in the root of that release, in a copy of the sources.
debian() {
    case $1 in 12) release=bookworm ;; 13) release=trixie ;; esac
    root=$folder/debian-$1
    shift
    $here/root.sh $release "$root" true && copy_sources "$root/redspy" &&
        $here/root.sh $release "$root" env -C /redspy "$@"
}

locally() {
    copy_sources "$folder/$system" && make -C "$folder/$system" deps test "$@"
}

# Under Debian 12, whose libraries ask for little that is newer.
old_glibc() {
    toolchain=$folder/debian-12/opt/glibc-2.34
    $here/root.sh bookworm "$folder/debian-12" true || return
    [ -x "$toolchain/bin/x86_64-conda-linux-gnu-g++" ] ||
        micromamba create -y -q -p "$toolchain" --relocate-prefix /opt/glibc-2.34 -c conda-forge \
            sysroot_linux-64=2.34 gcc_impl_linux-64 gxx_impl_linux-64 || return
    debian 12 $here/old_glibc.sh /opt/glibc-2.34 make deps test "$@"
}

# In a root that has never had the packages for building.
package() {
    debian 13 make deps deb && rm -rf "$folder/bare" "$folder/bare.log" &&
        $here/root.sh trixie "$folder/bare" true &&
        cp "$folder"/debian-13/redspy/redspy_*.deb $here/package.sh "$folder/bare/tmp" &&
        $here/root.sh trixie "$folder/bare" /tmp/package.sh
}

test_system() {
    case $system in
    debian-12 | debian-13)
        debian "${system#debian-}" sh -c 'make deps demo && make deps test "$@"' sh "$@" ;;
    glibc-2.34) old_glibc "$@" ;;
    clang) locally CC=clang "$@" ;;
    lto) locally CFLAGS='-O2 -g -flto=auto' "$@" ;;
    deb) package ;;
    esac
}

for system in $systems; do
    case $system in
    debian-12 | debian-13 | clang | lto | deb) ;;
    glibc-2.34)
        [ -d "$folder/debian-12/opt/glibc-2.34" ] || command -v micromamba >/dev/null ||
            die "glibc-2.34 takes its compiler from conda-forge: put micromamba in PATH," \
                "or leave that system out of SYSTEMS" ;;
    *) die "no system is called $system; there are debian-12 debian-13 glibc-2.34 clang lto deb" ;;
    esac
done
mkdir -p "$folder"
[ -O "$folder" ] && [ ! -L "$folder" ] || die "$folder is another user's; set SYSTEMS_DIR"

unset MAKEFLAGS MAKELEVEL
failed=
for system in $systems; do
    echo "==== $system"
    start=$(date +%s)
    test_system "$@" || failed="$failed $system"
    echo "==== $system took $(($(date +%s) - start)) s"
done
[ -z "$failed" ] || die "failed on$failed"
