# The redspy command.

# The pure piece of the library that measures, with the kernels that it needs.
MEASURING_SOURCES := $(wildcard lib/measure/*.c) \
	$(patsubst %,lib/values/%.c,dictionary guess passes passes_avx2 passes_avx512 \
		slots statistics)
TOOL_SOURCES := $(wildcard tools/*.c tools/*/*.c tools/*/*/*.c)
TOOL_OBJECTS := $(call objects_of,$(TOOL_SOURCES) $(MEASURING_SOURCES))
TOOL_FLAGS := -Itools -Ilib
TOOL_LIBRARIES := -ldw -lelf -ljansson -liberty -lxxhash -lZydis -lz -lm

$(BUILD)/obj/tools/%.o: tools/%.c
	@mkdir -p $(@D)
	$(call SAY,CC) $(COMPILE) $(TOOL_FLAGS) -c -o $@ $<

$(TOOL): $(TOOL_OBJECTS)
	@mkdir -p $(@D)
	$(call SAY,LD) $(CC) $(SANITIZE) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(TOOL_LIBRARIES)
