# make fuzz runs each tests/fuzz/NAME.c under libFuzzer, ASan and UBSan, for FUZZ_SECONDS (60).
# FUZZ=NAME runs one. Those of TOOL_FUZZERS take the tool's objects; the others, the library's.

.PHONY: fuzz

FUZZ ?= $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZERS := $(addprefix $(BUILD)/fuzz/fuzzers/,$(FUZZ))

TOOL_FUZZERS := arenas core profile

$(TOOL_FUZZERS:%=$(BUILD)/obj/tests/fuzz/%.o) $(TOOL_FUZZERS:%=$(BUILD)/tidy/tests/fuzz/%.c.ok): \
	TEST_FLAGS := $(TOOL_FLAGS)

$(TOOL_FUZZERS:%=$(BUILD)/fuzzers/%): $(BUILD)/fuzzers/%: $(BUILD)/obj/tests/fuzz/%.o \
		$(filter-out %/main.o,$(TOOL_OBJECTS))
	@mkdir -p $(@D)
	$(call SAY,LD) $(CC) $(SANITIZE) -fsanitize=fuzzer -o $@ $^ $(TOOL_LIBRARIES)

$(BUILD)/fuzzers/%: $(BUILD)/obj/tests/fuzz/%.o $(UNIT_ARCHIVE)
	@mkdir -p $(@D)
	$(call SAY,LD) $(CC) $(SANITIZE) -fsanitize=fuzzer -o $@ $^ -lm

fuzz: all
	@$(MAKE) BUILD=$(BUILD)/fuzz CC=clang CFLAGS='-O1 -g' \
		SANITIZE='-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all' $(FUZZERS)
	perl -Itests/lib tests/fuzz/run.pl $(FUZZERS)
