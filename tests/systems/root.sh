#!/bin/sh
# root.sh RELEASE FOLDER COMMAND...: runs a command in a Debian root, which is made if missing.
# Its mounts are in a namespace of their own, so FOLDER can be removed like any other.
set -eu
release=$1 root=$2
shift 2
PATH=/usr/sbin:/usr/bin:/sbin:/bin

if [ ! -e "$root/usr/sbin/policy-rc.d" ]; then
    echo "Installing Debian $release in $root"
    rm -rf "$root"
    debootstrap --variant=minbase --include=make "$release" "$root" >"$root.log" 2>&1 ||
        { tail "$root.log" >&2; exit 1; }
    # No package may start a service. Written last, this also marks the root as whole.
    printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$root/usr/sbin/policy-rc.d"
fi
cp /etc/resolv.conf /etc/hosts "$root/etc"

# Not chroot, under which the kernel refuses the user namespaces that some tests need.
exec unshare --mount sh -euc '
    mount --bind "$0" "$0"
    cd "$0"
    for folder in dev proc sys; do mount --rbind /$folder $folder; done
    pivot_root . mnt
    umount --lazy /mnt
    cd /
    exec env -i PATH="$PATH" HOME=/root LANG=C.UTF-8 ${http_proxy:+http_proxy="$http_proxy"} "$@"
' "$root" "$@"
