#!/bin/sh
# In a bare root, with the package in /tmp: installs it, runs the demo, and removes it.
set -eu
cd /tmp
export DEBIAN_FRONTEND=noninteractive
apt-get update -qq
apt install -y -qq --no-install-recommends ./redspy_*.deb >install.log

# Before a compiler brings libraries of its own. A missing libunwind or Zydis would be warned of.
[ "$(redspy run -q --probe div -o probed -- /bin/echo hello 2>&1)" = hello ]
[ "$(REDSPY_QUIET=1 LD_PRELOAD=libredspy.so /bin/echo hello 2>&1)" = hello ]

apt-get install -y -qq --no-install-recommends gcc libc6-dev >>install.log
cc -O2 -g -o heat /usr/share/doc/redspy/examples/heat.c
redspy run -- ./heat 2>&1 | tee summary
grep -q 'narrow *plate.material *plate_init (heat.c:[0-9]*) < main' summary

apt-get purge -y -qq redspy >>install.log
[ -z "$(find /usr -name '*redspy*')" ]
