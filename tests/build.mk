# The demo, tests, benchmarks and lint.

.PHONY: test test-hosts sanitized units bench lint lint-format lint-perl lint-man \
	lint-types format

PACKAGES_test += g++ gfortran clang lld libclang-rt-dev libomp-dev libdwarf-dev libjemalloc2 \
	libtcmalloc-minimal4 pkg-config perl mandoc man-db dwz python3-dev python3-pandas \
	xz-utils bzip2 sqlite3 git gdb strace procps time valgrind openmpi-bin libopenmpi-dev mpich \
	libdevel-nytprof-perl golang-go jq
PACKAGES_test += $(if $(wildcard /usr/bin/ld.gold),,binutils-gold)
PACKAGES_test-hosts := $(PACKAGES_test) redis-server redis-tools nodejs default-jdk-headless \
	rustc libpython3-all-dev libpython3.11-testsuite
PACKAGES_bench += gdb strace openmpi-bin libopenmpi-dev \
	g++ gfortran liblapack-dev dpkg-dev perl python3 python3-pandas xz-utils bzip2 sqlite3 heaptrack time \
	redis-server redis-tools
PACKAGES_fuzz := clang libclang-rt-dev
PACKAGES_lint += $(PACKAGES_test) clang-format clang-tidy

include tests/examples/demo.mk

# ---- Unit tests: tests/unit/NAME.c prints TAP, and takes what it needs from the library's objects.

UNITS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/*.c))
UNIT_ARCHIVE := $(BUILD)/obj/units.a
TEST_FLAGS := -Ilib -Itests

$(UNIT_ARCHIVE): $(filter-out $(BUILD)/obj/lib/entry/%,$(LIB_OBJECTS)) $(PRIVATE_OBJECTS)
	$(call SAY,AR) rm -f $@ && $(AR) qcsT $@ $^

$(BUILD)/obj/tests/%.o: tests/%.c
	@mkdir -p $(@D)
	$(call SAY,CC) $(COMPILE) $(TEST_FLAGS) -ffp-contract=off -c -o $@ $<

$(BUILD)/unit/%: $(BUILD)/obj/tests/unit/%.o $(UNIT_ARCHIVE)
	@mkdir -p $(@D)
	$(call SAY,LD) $(CC) $(SANITIZE) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lm

# Those named command_* take the command's objects instead.
$(BUILD)/obj/tests/unit/command_%.o: TEST_FLAGS = $(TOOL_FLAGS) -Itests
$(BUILD)/tidy/tests/unit/command_%.c.ok: TEST_FLAGS = $(TOOL_FLAGS) -Itests

$(BUILD)/unit/command_%: $(BUILD)/obj/tests/unit/command_%.o $(filter-out %/main.o,$(TOOL_OBJECTS))
	@mkdir -p $(@D)
	$(call SAY,LD) $(CC) $(SANITIZE) $(LDFLAGS) -o $@ $^ $(TOOL_LIBRARIES)

units: $(UNITS)

# Units named threads_* run under ThreadSanitizer; the rest, and the tool, under ASan and UBSan.
THREAD_UNITS := $(filter $(BUILD)/unit/threads_%,$(UNITS))
ASAN_UNITS := $(patsubst $(BUILD)/%,$(BUILD)/asan/%,$(filter-out $(THREAD_UNITS),$(UNITS)))
TSAN_UNITS := $(patsubst $(BUILD)/%,$(BUILD)/tsan/%,$(THREAD_UNITS))
ASAN_BUILD := BUILD=$(BUILD)/asan CFLAGS='-O1 -g' \
	SANITIZE='-fsanitize=address,undefined -fno-sanitize-recover=all'

.PHONY: sanitized-tool
sanitized-tool:
	@$(MAKE) $(ASAN_BUILD) $(BUILD)/asan/bin/redspy

sanitized: sanitized-tool
	@$(MAKE) $(ASAN_BUILD) $(ASAN_UNITS)
	$(if $(TSAN_UNITS),@$(MAKE) BUILD=$(BUILD)/tsan CFLAGS='-O1 -g' SANITIZE=-fsanitize=thread \
		$(TSAN_UNITS))

# The library with its allocations and writes led through tests/programs/stress/faults.c.
FAULTY_LIBRARY := $(BUILD)/faulty/$(SONAME)
FALLIBLE := private_mallocx private_rallocx system_map system_write descriptor_open

$(BUILD)/obj/tests/programs/stress/faults.o: TEST_FLAGS += -fPIC
$(FAULTY_LIBRARY): $(LIB_OBJECTS) $(PRIVATE_OBJECTS) $(BUILD)/obj/tests/programs/stress/faults.o
	@mkdir -p $(@D)
	$(call SAY,LD) $(CC) $(CFLAGS) $(LIB_LINK_FLAGS) $(LDFLAGS) $(FALLIBLE:%=-Wl,--wrap=%) -o $@ $^

# ---- Suites. TESTS=tests/NAME.t runs one.

TESTS ?= $(wildcard tests/*.t) $(UNITS) $(ASAN_UNITS) $(TSAN_UNITS)

# What failed is told last, where the end of a log still has it.
prove = @MAKEFLAGS= MAKELEVEL= prove -j$(JOBS) -Itests/lib $1 2>$(BUILD)/$@.log; \
	status=$$?; cat $(BUILD)/$@.log >&2; exit $$status

test: all sanitized-tool $(FAULTY_LIBRARY) $(if $(findstring /unit/,$(TESTS)),units sanitized)
	$(call prove,$(TESTS))

test-hosts: all sanitized-tool
	$(call prove,tests/hosts/*.t)

# ---- Benchmarks: each tests/bench/NAME.pl prints its figures beside their targets.

BENCH ?= $(basename $(notdir $(wildcard tests/bench/*.pl)))

bench: all sanitized-tool $(UNIT_ARCHIVE)
	@set -e; for name in $(BENCH); do MAKEFLAGS= perl -Itests/lib tests/bench/$$name.pl; echo; done

# ---- Lint. FILES='a.c b.h' narrows the C checks.

FILES ?= $(shell find include lib tools tests -name node_modules -prune -o \
	\( -name '*.[ch]' -o -name '*.cpp' \) -print)
PERL_FILES = $(shell find tests -name node_modules -prune -o \
	\( -name '*.t' -o -name '*.p[lm]' \) -print)
TIDY_STAMPS = $(patsubst %,$(BUILD)/tidy/%.ok,$(filter %.c,$(FILES)))
TIDY_FLAGS = $(LANGUAGE) $(AVX512_FLAGS) -fopenmp -I/usr/lib/x86_64-linux-gnu/openmpi/include \
	$(if $(filter tools/%,$<),$(TOOL_FLAGS),$(TEST_FLAGS) -I.)

$(BUILD)/tidy/%.ok: % .clang-tidy $(wildcard include/*.h lib/*/*.h tools/*/*.h tools/*/*/*.h)
	@mkdir -p $(@D)
	$(call SAY,TIDY) clang-tidy --quiet $< -- $(TIDY_FLAGS) 2>$@.log || { cat $@.log; exit 1; }
	@touch $@

.PHONY: lint-tidy
lint-tidy: $(TIDY_STAMPS)

lint-format:
	@clang-format --dry-run --Werror $(FILES)

lint-perl:
	@for file in $(PERL_FILES); do \
		said=$$(perl -Itests/lib -wc $$file 2>&1); \
		[ "$$said" = "$$file syntax OK" ] || { echo "$$said"; exit 1; }; \
	done

lint-man:
	mandoc -Tlint -Wwarning man/*.[1-8]

lint-types:
	@$(MAKE) BUILD=$(BUILD)/strict WERROR=-Werror all units

lint: lint-format lint-tidy lint-perl lint-man lint-types

format:
	@clang-format -i $(FILES)
