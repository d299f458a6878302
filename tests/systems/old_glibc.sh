#!/bin/sh
# old_glibc.sh TOOLCHAIN COMMAND...: runs a command with a gcc and g++ whose programs are built
# against the toolchain's glibc and run on it. It writes to /etc, so it is for a root of root.sh.
set -eu
toolchain=$1
shift
sysroot=$toolchain/x86_64-conda-linux-gnu/sysroot
ours=$toolchain/wrappers
system=/usr/lib/x86_64-linux-gnu
mkdir -p "$ours"

# A loader with a cache of its own finds the old libc in every namespace, with no RPATH.
sed 's|/etc/ld.so.cache|/etc/ld.so.older|' "$sysroot/lib64/ld-linux-x86-64.so.2" |
    install /dev/stdin "$ours/ld-linux-x86-64.so.2"
printf '%s\n' "$sysroot/lib64" "$toolchain/lib" $system >"$ours/ld.so.conf"

# Left to Debian's gcc: a static PIE, which cannot have the RPATH that the toolchain adds; MPI, whose
# libraries need 2.36; and cc1 as a workload, which the toolchain's cannot be on its own.
for compiler in gcc g++; do
    install /dev/stdin "$ours/$compiler" <<END
#!/bin/sh
case " \$* " in *" -static-pie "* | *" -lmpi"* | *" -print-prog-name=cc1 "*)
  exec /usr/bin/$compiler "\$@" ;; esac
exec $toolchain/bin/x86_64-conda-linux-gnu-$compiler -specs=$ours/specs -B$sysroot/usr/lib64 \
    -L$sysroot/lib64 -L$toolchain/lib -B$system -idirafter /usr/include \
    -idirafter /usr/include/x86_64-linux-gnu -fPIE "\$@"
END
done
ln -sf gcc "$ours/cc"
printf '#!/bin/sh\nexec /usr/bin/gdb -iex "add-auto-load-safe-path %s" "$@"\n' "$sysroot" |
    install /dev/stdin "$ours/gdb"
cat >"$ours/specs" <<END
*link:
+ %{!shared:%{!static:%{!static-pie:%{!r:-dynamic-linker $ours/ld-linux-x86-64.so.2}}}} \
  -rpath-link $sysroot/lib64:$toolchain/lib:$system
END

make deps PACKAGES_deps='$(PACKAGES_test)'
ldconfig -X -C /etc/ld.so.older -f "$ours/ld.so.conf"
PATH=$ours:$PATH
printf '#include <gnu/libc-version.h>\n#include <stdio.h>\n%s\n' \
    'int main(void) { puts(gnu_get_libc_version()); }' | gcc -x c -o "$ours/version" -
[ "$("$ours/version")" = 2.34 ]
exec "$@"
