#include "report/format.h"

#include "report/callgrind.h"
#include "report/cctlib.h"
#include "report/folded.h"
#include "report/html.h"
#include "report/json.h"
#include "report/pprof.h"
#include "report/sarif.h"
#include "report/text.h"

const struct format format_table[] = {
    {"text", text_write, false},
    {"json", json_write, false},
    {"html", html_write, false},
    {"sarif", sarif_write, false},
    {"pprof", pprof_write, true},
    {"folded", folded_write, false},
    {"folded-work", folded_write_work, false},
    {"callgrind", callgrind_write, false},
    {"cctlib", cctlib_write, false},
    {0},
};
