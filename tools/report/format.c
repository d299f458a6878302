#include "report/format.h"

#include "report/json.h"
#include "report/text.h"

const struct format format_table[] = {
    {"text", text_write},
    {"json", json_write},
    {NULL, NULL},
};
