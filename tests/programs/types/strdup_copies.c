/* More strings than there is time to walk, from a site that has no type of its own. */
#include "types.h"

enum { COUNT = 1500000, VALUES = 200 };

static struct hit {
    char *url;
    double time;
} * hits;

int main(void)
{
    hits = calloc(COUNT, sizeof *hits);
    for (int i = 0; hits && i < COUNT; i++) {
        char url[64];
        snprintf(url, sizeof url, "/shop/catalogue/of/the/year/item/%d", 1000 + i % VALUES);
        hits[i] = (struct hit){strdup(url), i / 7.0};
    }
    return !hits || !hits[COUNT - 1].url;
}
