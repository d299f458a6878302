# make test-systems: the suite on other systems and compilers. SYSTEMS and TESTS name some of it.

SYSTEMS ?= debian-13 glibc-2.34 clang lto deb
SYSTEMS_DIR ?= /var/tmp/redspy-systems
PACKAGES_test-systems := debootstrap

.PHONY: test-systems
test-systems:
	@command -v /usr/sbin/debootstrap >/dev/null || $(MAKE) deps PACKAGES=debootstrap
	@$(AS_ROOT) env PATH="$$PATH" tests/systems/run.sh "$(SYSTEMS_DIR)" "$(SYSTEMS)" JOBS=$(JOBS) \
		$(if $(filter file,$(origin TESTS)),,TESTS='$(TESTS)')
