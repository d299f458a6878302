#include "profile/parsers.h"

#include <string.h>

#include "profile/arrays.h"
#include "profile/ledger.h"
#include "profile/probes.h"
#include "profile/process.h"
#include "profile/python.h"
#include "profile/registers.h"
#include "profile/scan.h"
#include "profile/stored.h"
#include "profile/typed.h"
#include "profile/work.h"

#define PROBE_PARSER(number, name, type, list) {#type, probes_parse_##type},

static const struct {
    const char *type;
    void (*parse)(struct record record);
} parsers[] = {{"header", process_parse_header},
               {"module", process_parse_module},
               {"context", process_parse_context},
               {"notice", process_parse_notice},
               {"end", process_parse_end},
               {"resume", process_parse_resume},
               {"array", arrays_parse},
               {"ranges", arrays_parse_ranges},
               {"registers", registers_parse},
               {"snapshot", scan_parse_snapshot},
               {"contents", scan_parse_contents},
               {"site", scan_parse_site},
               {"examination", typed_parse_examination},
               {"type", typed_parse_type},
               {"python_data", python_parse_data},
               {"site_type", typed_parse_site},
               {"idle", scan_parse_idle},
               {"activity", scan_parse_activity},
               {"probe_sites", probes_parse_sites},
               {"work", work_parse},
               {"ledger", ledger_parse},
               {"location", stored_parse_location},
               {"variable", stored_parse_variable},
               {"death", stored_parse_death},
               {"gap", stored_parse_gap},
               PROBE_ROWS(PROBE_PARSER)};

void parsers_apply(const char *type, struct record record)
{
    for (size_t i = 0; i < COUNT_OF(parsers); i++)
        if (!strcmp(type, parsers[i].type))
            parsers[i].parse(record);
}
