#include "report/text.h"

#include "report/page.h"

/* In order. Each prints nothing when it has nothing to say. */
static void (*const sections[])(const struct page *page) = {};

static void write_sections(const struct page *page)
{
    for (size_t i = 0; i != COUNT_OF(sections); i++)
        sections[i](page);
}

void text_write(FILE *out, const struct report *report)
{
    struct page page = page_open(out, report, false);
    write_sections(&page);
}
