#include "report/text_data.h"

#include "findings/datacentric.h"
#include "symbols/names.h"

enum { SITES_SHOWN = 10 };

static void write_node(const struct terminal *terminal, int depth, uint64_t bytes,
                       const char *label)
{
    fprintf(terminal->out, "%12s  %*s%s\n", phrase_size(bytes).text, 2 * depth, "", label);
}

static struct phrase label_of(const struct data_site *site)
{
    const struct object *object = site->object;
    return object->context || object->variable || object->merged ? terminal_title(object)
                                                                 : phrase_cut(site->name, 60);
}

static void write_branch(const struct terminal *terminal, const struct data_branch *branch)
{
    size_t count = branch->sites.count;
    size_t shown = terminal_shown(terminal, count, 0, SITES_SHOWN);
    uint64_t rest = branch->bytes;
    for (size_t i = 0; i < shown; i++) {
        const struct data_site *site = branch->sites.items[i];
        write_node(terminal, 2, site->bytes, label_of(site).text);
        rest -= site->bytes;
    }
    if (shown < count)
        write_node(terminal, 2, rest, phrase_plural(count - shown, "other").text);
}

void text_datacentric(const struct terminal *terminal)
{
    const struct data_view *view = terminal->report->data;
    bool raw = terminal->report->options.raw_names;
    if (terminal->summary || !view->bytes)
        return;
    terminal_heading(terminal, "Redundant bytes by data object");
    write_node(terminal, 0, view->bytes, names_datacentric_root(raw));
    for (enum object_kind kind = 0; kind <= OBJECT_UNKNOWN; kind++) {
        const struct data_branch *branch = &view->branches[kind];
        if (branch->bytes) {
            write_node(terminal, 1, branch->bytes, names_of_kind(kind, raw));
            write_branch(terminal, branch);
        }
    }
}
