#include "report/format.h"

#include "report/callgrind.h"
#include "report/cctlib.h"
#include "report/folded.h"
#include "report/html.h"
#include "report/json.h"
#include "report/text.h"

const struct format format_table[] = {
    {"text", text_write},
    {"json", json_write},
    {"html", html_write},
    {"folded", folded_write},
    {"folded-work", folded_write_work},
    {"callgrind", callgrind_write},
    {"cctlib", cctlib_write},
    {NULL, NULL},
};
