/* Writes "probe_sites" records. */
#include "probes/coverage.h"

static const char *const placement_names[PLACEMENTS] = {
    [PLACED_JUMP] = "jump",
    [PLACED_BREAKPOINT] = "breakpoint",
    [SKIPPED_DOUBTFUL] = "doubtful",
    [SKIPPED_UNMOVABLE] = "unmovable",
    [SKIPPED_NO_ROOM] = "no_room",
    [SKIPPED_UNWRITABLE] = "unwritable",
    [SKIPPED_UNTRAPPABLE] = "untrappable",
};

#define PROBE_MEMBER(number, name, module) #module,
static const char *const members[PROBE_KINDS] = {PROBE_ROWS(PROBE_MEMBER)};

/* An object with a list of offsets for each placement that has any. */
static void add_sites(struct record *record, const char *key, const struct image *image,
                      const struct client *client)
{
    if (!client) {
        record_null(record, key);
        return;
    }
    record_open_object(record, key);
    for (enum placement placement = 0; placement < PLACEMENTS; placement++) {
        bool open = false;
        for (uint32_t i = 0; i < image->site_count; i++) {
            const struct site *site = site_at(image->first_site + i);
            if (site->client != client || site->placement != placement)
                continue;
            if (!open)
                record_open_array(record, placement_names[placement]);
            open = true;
            record_count(record, NULL, site->address - image->bias);
        }
        if (open)
            record_close_array(record);
    }
    record_close_object(record);
}

void coverage_write(const struct image *image, const struct wishes *wishes)
{
    struct record record;
    record_begin(&record, "probe_sites");
    record_text(&record, "path", image->path);
    record_count(&record, "code_bytes", image->code_bytes);
    record_milliseconds(&record, "search_ms", image->search_ns);
    for (enum probe_kind kind = 0; kind < PROBE_KINDS; kind++)
        add_sites(&record, members[kind], image, wishes->clients[kind]);
    record_commit(&record);
}
