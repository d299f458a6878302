#include "report/html.h"

#include <string.h>

#include "report/html_accounts.h"
#include "report/html_contexts.h"
#include "report/html_details.h"
#include "report/html_run.h"
#include "report/json.h"

extern const char html_template[]; /* page/embed.S */

static const char placeholder[] = "\"@REPORT@\"";

/* Inside a script element, HTML gives a meaning only to what starts with '<'. In JSON that
 * character can only be part of a string, where it has an escape. */
static int write_inside_script(const char *text, size_t size, void *out)
{
    for (const char *bracket; (bracket = memchr(text, '<', size)); text = bracket + 1) {
        fwrite(text, 1, (size_t)(bracket - text), out);
        fputs("\\u003c", out);
        size -= (size_t)(bracket - text) + 1;
    }
    fwrite(text, 1, size, out);
    return 0;
}

void html_write(FILE *out, const struct report *report)
{
    json_t *json = json_of_report(report, JSON_INDEXES);
    html_run_add(json, report);
    html_accounts_add(json, report);
    html_details_add(json, report);
    html_contexts_add(json, report);

    const char *place = strstr(html_template, placeholder);
    fwrite(html_template, 1, (size_t)(place - html_template), out);
    json_dump_callback(json, write_inside_script, out, JSON_COMPACT);
    fputs(place + strlen(placeholder), out);
    json_decref(json);
}
