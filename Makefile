# make            the library and the command, in build/ as they are installed
# make deps GOAL  first install the Debian packages that GOAL needs
# Goals: demo, test, test-hosts, test-systems, bench, fuzz, lint, format, deb, install, uninstall,
# clean.

VERSION := 0.1.0
SONAME := libredspy.so.0
PREFIX ?= /usr/local
BUILD ?= build
JOBS ?= $(shell nproc)
CFLAGS ?= -O2 -g
OBJCOPY ?= objcopy

MAKEFLAGS += $(if $(filter 0,$(MAKELEVEL)),-j$(JOBS)) --no-print-directory
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all deps demo install uninstall clean

WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -DREDSPY_VERSION='"$(VERSION)"' -Iinclude
# valgrind 3.19 gives up on a program that loads a library with clang's DWARF 5. Unlike gcc, clang
# warns of members that a nested initializer leaves zero.
FOR_CLANG := $(if $(findstring clang,$(shell $(CC) --version 2>/dev/null)), \
	-fdebug-default-version=4 -Wno-missing-field-initializers)
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(FOR_CLANG) $(WERROR) $(SANITIZE) $(CPPFLAGS) $(CFLAGS) \
	-MMD -MP
AVX2_FLAGS := -mavx2 -mbmi -mbmi2 -mlzcnt -mpopcnt
AVX512_FLAGS := $(AVX2_FLAGS) -mavx512f -mavx512bw -mavx512dq -mavx512vl
VECTOR_FLAGS = $(if $(filter %_avx2.c,$<),$(AVX2_FLAGS))$(if $(filter %_avx512.c,$<),$(AVX512_FLAGS))
SAY = $(if $(V),,@printf '  %-4s %s\n' $1 $@;)

LIBRARY := $(BUILD)/lib/libredspy.so
TOOL := $(BUILD)/bin/redspy
objects_of = $(patsubst %,$(BUILD)/obj/%.o,$(basename $1))

all: $(LIBRARY) $(TOOL)

include lib/build.mk tools/build.mk tools/report/page/build.mk
include tests/build.mk tests/fuzz/build.mk tests/systems/build.mk packaging/build.mk

# ---- Packages

BUILD_PACKAGES := gcc libc6-dev binutils libunwind-dev libjemalloc-dev libdw-dev libelf-dev \
	libjansson-dev libiberty-dev libxxhash-dev libzydis-dev zlib1g-dev
PACKAGES := $(BUILD_PACKAGES) $(foreach goal,$(MAKECMDGOALS),$(PACKAGES_$(goal)))
AS_ROOT := $(if $(filter 0,$(shell id -u)),,sudo)

# Debian 13 adds t64 to some names. What only provides a name will not do: LLVM has a libunwind-dev.
deps:
	@command -v apt-get >/dev/null || \
		{ echo "make deps needs apt; Systems in README.md names the packages" >&2; exit 1; }
	@missing=$$(for package in $(sort $(PACKAGES)); do \
		dpkg-query -W -f '$${Status}' $$package $${package}t64 2>/dev/null | \
		grep -q 'ok installed' || echo $$package; done); \
	if [ -n "$$missing" ]; then \
		echo Installing $$missing; \
		$(AS_ROOT) apt-get update -qq && $(AS_ROOT) env DEBIAN_FRONTEND=noninteractive \
			apt-get install -y -qq -o DPkg::Lock::Timeout=600 --no-install-recommends $$missing; \
	fi

# Named together with other goals, deps runs before any of them: included files are made first.
ifneq ($(filter deps,$(MAKECMDGOALS)),)
include $(BUILD)/packages.mk
$(BUILD)/packages.mk: $(if $(MAKE_RESTARTS),,deps)
	@mkdir -p $(@D) && touch $@
endif

# ---- Installation

DEST = $(DESTDIR)$(PREFIX)
MAN_PAGES := $(notdir $(wildcard man/*.[1-8]))
API_PAGES := $(addsuffix .3,redspy_analyze_array redspy_analyze_range redspy_analyze_regs \
	redspy_snapshot)
HEADERS := $(wildcard include/*)
man_path = share/man/man$(subst .,,$(suffix $1))/$1
INSTALLED := bin/redspy lib/libredspy.so lib/$(SONAME) lib/pkgconfig/redspy.pc $(HEADERS) \
	share/bash-completion/completions/redspy \
	$(foreach page,$(MAN_PAGES) $(API_PAGES),$(call man_path,$(page)))

install: all
	install -D $(TOOL) "$(DEST)/bin/redspy"
	install -D $(BUILD)/lib/$(SONAME) "$(DEST)/lib/$(SONAME)"
	ln -sf $(SONAME) "$(DEST)/lib/libredspy.so"
	install -D -m 644 -t "$(DEST)/include" $(HEADERS)
	install -D -m 644 tools/completion.bash "$(DEST)/share/bash-completion/completions/redspy"
	$(foreach page,$(MAN_PAGES),install -D -m 644 man/$(page) "$(DEST)/$(call man_path,$(page))";)
	$(foreach page,$(API_PAGES),ln -sf redspy.3 "$(DEST)/$(call man_path,$(page))";)
	install -d "$(DEST)/lib/pkgconfig"
	{ printf 'prefix=%s\n' "$(PREFIX)" | sed 's/ /\\ /g'; \
		sed 's/@VERSION@/$(VERSION)/' lib/redspy.pc.in; } >"$(DEST)/lib/pkgconfig/redspy.pc"
	$(if $(DESTDIR)$(AS_ROOT)$(filter-out /usr /usr/local,$(PREFIX)),,ldconfig)

uninstall:
	rm -f $(foreach file,$(INSTALLED),"$(DEST)/$(file)")

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
