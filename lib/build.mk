# The library. Files named *_avx2.c may use AVX2; everything else runs on any x86-64.

LIB_SOURCES := $(wildcard lib/*/*.c lib/*/*.S)
LIB_OBJECTS := $(call objects_of,$(LIB_SOURCES))
LIB_FLAGS := -Ilib -fPIC -fvisibility=hidden -ftls-model=initial-exec -fno-plt \
	-fasynchronous-unwind-tables -ffp-contract=off

$(BUILD)/obj/lib/%.o: lib/%.c
	@mkdir -p $(@D)
	$(call SAY,CC) $(COMPILE) $(LIB_FLAGS) $(if $(filter %_avx2.c,$<),$(AVX2_FLAGS)) -c -o $@ $<

$(BUILD)/obj/lib/%.o: lib/%.S
	@mkdir -p $(@D)
	$(call SAY,AS) $(COMPILE) $(LIB_FLAGS) -c -o $@ $<
