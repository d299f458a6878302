# The HTML report's page: its styles and scripts are inlined into index.html, and the result is
# linked into the command.

PAGE := tools/report/page
PAGE_BUILD := $(BUILD)/obj/$(PAGE)
PAGE_STYLES := $(wildcard $(PAGE)/*.css)
PAGE_SCRIPTS := $(wildcard $(PAGE)/*.js)

$(PAGE_BUILD)/page.html: $(PAGE)/index.html $(PAGE_STYLES) $(PAGE_SCRIPTS)
	@mkdir -p $(@D)
	$(call SAY,PAGE) (cd $(PAGE) && sed -E \
		-e 's|^ *<link rel="stylesheet" href="(.*)">$$|echo "<style>"; cat \1; echo "</style>"|e' \
		-e 's|^ *<script src="(.*)"></script>$$|echo "<script>"; cat \1; echo "</script>"|e' \
		index.html) >$@

$(PAGE_BUILD)/embed.o: $(PAGE)/embed.S $(PAGE_BUILD)/page.html
	$(call SAY,AS) $(CC) $(CFLAGS) -I$(PAGE_BUILD) -Wa,-I$(PAGE_BUILD) -c -o $@ $<

TOOL_OBJECTS += $(PAGE_BUILD)/embed.o
$(TOOL): $(PAGE_BUILD)/embed.o

PACKAGES_lint += eslint node-typescript node-css-tree tidy
PACKAGES_test += chromium chromium-driver chromium-sandbox firefox-esr
PACKAGES_bench += chromium chromium-driver chromium-sandbox firefox-esr

.PHONY: lint-page
lint: lint-page
lint-page:
	tidy -quiet -errors --drop-empty-elements no $(PAGE)/index.html
	NODE_PATH=/usr/share/nodejs node tests/lint-css.js $(PAGE_STYLES)
	NODE_PATH=/usr/share/nodejs eslint --format unix -c $(PAGE)/eslint.json $(PAGE_SCRIPTS) \
		tests/lint-css.js
	tsc --noEmit --allowJs --checkJs --strict --target es2020 --lib es2020,dom,dom.iterable \
		--typeRoots $(PAGE) $(PAGE)/report.d.ts $(PAGE_SCRIPTS)
