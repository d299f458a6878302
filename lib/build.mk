# The library. Files named *_avx2.c and *_avx512.c may use those; the rest runs on any x86-64.

LIB_SOURCES := $(wildcard lib/*/*.c lib/*/*.S)
LIB_OBJECTS := $(call objects_of,$(LIB_SOURCES))
LIB_FLAGS := -Ilib -fPIC -fvisibility=hidden -ftls-model=initial-exec -fno-plt \
	-fasynchronous-unwind-tables -fcf-protection -ffp-contract=off

$(BUILD)/obj/lib/%.o: lib/%.c
	@mkdir -p $(@D)
	$(call SAY,CC) $(COMPILE) $(LIB_FLAGS) $(VECTOR_FLAGS) -c -o $@ $<

$(BUILD)/obj/lib/%.o: lib/%.S
	@mkdir -p $(@D)
	$(call SAY,AS) $(COMPILE) $(LIB_FLAGS) -c -o $@ $<

# The hooks define malloc and its kin, which the compiler must not take for the ones that it knows.
# Some must end in tail calls, whatever CFLAGS says, and some are named by assembly.
$(BUILD)/obj/lib/entry/%.o: LIB_FLAGS += -O2 -fno-lto -fno-builtin-malloc -fno-builtin-calloc \
	-fno-builtin-realloc -fno-builtin-free

$(BUILD)/obj/lib/analysis/machine_image.o: LIB_FLAGS += -O2 -fno-lto -mgeneral-regs-only

# A private jemalloc: only what these names need, with every other symbol made local, and with the
# imports that reach into the host led to lib/base/private_jemalloc.c.
JEMALLOC_KEPT := mallocx rallocx sallocx dallocx
JEMALLOC_RENAMED := malloc_conf secure_getenv mmap munmap pthread_key_create pthread_setspecific \
	pthread_atfork readlink syscall sbrk _Unwind_Backtrace _Unwind_GetIP exp log round
JEMALLOC ?= $(shell $(CC) -print-file-name=libjemalloc_pic.a)
PRIVATE_OBJECTS := $(BUILD)/obj/jemalloc.o

$(PRIVATE_OBJECTS): lib/build.mk
	@mkdir -p $(@D)
	@[ -f "$(JEMALLOC)" ] || { echo "$(JEMALLOC) is missing: see Systems in README.md" >&2; exit 1; }
	$(call SAY,LD) $(LD) -r -S -o $@.all $(JEMALLOC_KEPT:%=-u %) "$(JEMALLOC)"
	@$(OBJCOPY) -R .init_array -R .rela.init_array \
		$(foreach name,$(JEMALLOC_KEPT) $(JEMALLOC_RENAMED),--redefine-sym $(name)=private_$(name)) \
		$(foreach name,$(JEMALLOC_KEPT) malloc_conf,-G private_$(name)) $@.all $@

# initfirst: see lifecycle/start.h. now: no lazy binding on a host's small stack or in its signal
# handlers. hash-style: context/dynamic.c counts our symbols by the old table. entry: see scan/publish.h.
LIB_LINK_FLAGS := -shared -Wl,-soname,$(SONAME),--version-script=lib/versions.map \
	-Wl,-z,initfirst,-z,now,-z,nodelete,-z,defs,-z,separate-code,--hash-style=both \
	-Wl,--entry=published_tables

$(BUILD)/lib/$(SONAME): $(LIB_OBJECTS) $(PRIVATE_OBJECTS) lib/versions.map
	@mkdir -p $(@D)
	$(call SAY,LD) $(CC) $(CFLAGS) $(LIB_LINK_FLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^)

$(LIBRARY): $(BUILD)/lib/$(SONAME)
	@ln -sf $(SONAME) $@
