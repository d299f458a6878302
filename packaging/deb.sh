#!/bin/sh
# deb.sh STAGE VERSION PACKAGE: packs what `make install` has put in STAGE/debian/redspy.
set -eu
umask 022
stage=$1 version=$2 package=$3
tree=$stage/debian/redspy
doc=$tree/usr/share/doc/redspy

install -D -m 644 LICENSE "$doc/copyright"
install -D -m 644 -t "$doc/examples" tests/examples/*.c tests/examples/*.cpp tests/examples/*.f90 \
    tests/examples/*.py
install -m 644 README.md "$doc"
strip --strip-debug "$tree/usr/bin/redspy" "$tree/usr/lib/libredspy.so.0"
chmod 644 "$tree/usr/lib/libredspy.so.0"
find "$tree/usr/share/man" -type f -exec gzip -9n {} +
for link in $(find "$tree/usr/share/man" -type l); do
    ln -s "$(readlink "$link").gz" "$link.gz" && rm "$link"
done

# The library loads libunwind and Zydis by name, so a stand-in that links them shows their packages.
${CC:-cc} -shared -x c /dev/null -o "$stage/loads.so" -Wl,--no-as-needed -lunwind-x86_64 -lZydis
mkdir "$tree/DEBIAN"
echo 'Source: redspy' >"$stage/debian/control"
depends=$(cd "$stage" && dpkg-shlibdeps -O --warnings=0 loads.so debian/redspy/usr/bin/redspy \
    debian/redspy/usr/lib/libredspy.so.0)

echo 'activate-noawait ldconfig' >"$tree/DEBIAN/triggers"
cat >"$tree/DEBIAN/control" <<END
Package: redspy
Version: $version
Architecture: amd64
Maintainer: ${DEBFULLNAME:-A local build} <${DEBEMAIL:-root@localhost}>
Installed-Size: $(du -sk "$tree" | cut -f1)
Depends: ${depends#shlibs:Depends=}
Built-Using: $(dpkg-query -W -f '${source:Package} (= ${source:Version}), ' libiberty-dev \
    libjemalloc-dev | sed 's/, $//')
Section: devel
Priority: optional
Description: profiler that finds redundant values in a program's memory
 redspy tells which arrays are all zeros, would fit a narrower type or are
 copies, and names the source line and the change to make. It is an LD_PRELOAD
 library and a command, and needs no rebuild of the program.
END
dpkg-deb --root-owner-group --build "$tree" "$package"
