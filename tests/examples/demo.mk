# make demo: a finding in a small solver, the fix, and the memory that it saved.

DEMO := $(BUILD)/demo
DEMO_COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) -O2 -g -o $@ $<

$(DEMO)/heat-fixed: DEMO_FLAGS := -DMATERIAL_ID=uint8_t
$(DEMO)/heat $(DEMO)/heat-fixed: tests/examples/heat.c include/redspy.h
	@mkdir -p $(@D)
	$(call SAY,CC) $(DEMO_COMPILE) $(DEMO_FLAGS)

$(DEMO)/peak_rss: tests/examples/peak_rss.c
	@mkdir -p $(@D)
	$(call SAY,CC) $(DEMO_COMPILE)

demo: all $(DEMO)/heat $(DEMO)/heat-fixed $(DEMO)/peak_rss
	@perl tests/examples/demo.pl $(TOOL) $(DEMO)
