#include "report/text_data.h"

#include "findings/datacentric.h"
#include "symbols/names.h"

enum { SITES_SHOWN = 10 };

static void write_node(const struct page *page, int depth, uint64_t bytes, const char *label)
{
    fprintf(page->out, "%12s  %*s%s\n", phrase_size(bytes).text, 2 * depth, "", label);
}

static struct phrase label_of(const struct data_site *site)
{
    if (site->object->context)
        return page_context(site->object->context);
    return site->object->variable ? page_object(site->object) : phrase_cut(site->name, 60);
}

static void write_branch(const struct page *page, const struct data_branch *branch)
{
    size_t count = branch->sites.count;
    size_t shown = page->report->options.all || count < SITES_SHOWN ? count : SITES_SHOWN;
    uint64_t rest = branch->bytes;
    for (size_t i = 0; i < shown; i++) {
        const struct data_site *site = branch->sites.items[i];
        write_node(page, 2, site->bytes, label_of(site).text);
        rest -= site->bytes;
    }
    if (shown < count)
        write_node(page, 2, rest, phrase_plural(count - shown, "other").text);
}

void text_datacentric(const struct page *page)
{
    const struct data_view *view = page->report->data;
    bool raw = page->report->options.raw_names;
    if (page->summary || !view->bytes)
        return;
    page_heading(page, "Redundant bytes by data object");
    write_node(page, 0, view->bytes, names_datacentric_root(raw));
    for (enum object_kind kind = 0; kind <= OBJECT_UNKNOWN; kind++) {
        const struct data_branch *branch = &view->branches[kind];
        if (branch->bytes) {
            write_node(page, 1, branch->bytes, names_of_kind(kind, raw));
            write_branch(page, branch);
        }
    }
}
