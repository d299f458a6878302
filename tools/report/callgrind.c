#include "report/callgrind.h"

#include <inttypes.h>
#include <string.h>

#include "base/phrase.h"
#include "findings/account.h"
#include "findings/work.h"
#include "report/path.h"

enum name_kind { NAME_BINARY, NAME_FILE, NAME_FUNCTION, NAME_KINDS };

struct writer {
    FILE *out;
    struct pool pool;
    struct table numbers[NAME_KINDS];
};

static size_t *counter_of(struct pool *pool, struct table *table, const char *name)
{
    void **slot = table_slot(pool, table, name, strlen(name));
    if (!*slot)
        *slot = POOL_NEW(pool, size_t);
    return *slot;
}

/* Every name gets a number, so that none which starts with "(1)" is taken for one. */
static void write_name(struct writer *writer, const char *key, enum name_kind kind,
                       const char *name)
{
    name = name && name[strspn(name, " ")] ? name : "???";
    size_t *number = counter_of(&writer->pool, &writer->numbers[kind], name);
    if (*number) {
        fprintf(writer->out, "%s=(%zu)\n", key, *number);
        return;
    }
    *number = writer->numbers[kind].count;
    fprintf(writer->out, "%s=(%zu) ", key, *number);
    phrase_write(writer->out, name);
    fputc('\n', writer->out);
}

static void write_function(struct writer *writer, const struct frame *frame, bool called)
{
    write_name(writer, called ? "cob" : "ob", NAME_BINARY,
               frame->binary ? frame->binary->path : NULL);
    write_name(writer, called ? "cfi" : "fl", NAME_FILE, frame->file);
    write_name(writer, called ? "cfn" : "fn", NAME_FUNCTION, frame->function);
}

/* As Callgrind does: f, f'2, f'3. A function's inclusive cost would otherwise count each level. */
static void separate_recursion(struct pool *pool, frame_list *path)
{
    struct table levels = {0};
    LIST_EACH (frame, *path) {
        size_t level = ++*counter_of(pool, &levels, frame->function);
        if (level > 1)
            frame->function = pool_format(pool, "%s'%zu", frame->function, level);
    }
}

static void write_finding(struct writer *writer, const struct report *report,
                          const struct object *object, uint64_t blocks, const char *costs)
{
    struct pool pool = {0};
    frame_list path = path_of_object(&pool, report, object);
    separate_recursion(&pool, &path);
    LIST_EACH (frame, path) {
        fputc('\n', writer->out);
        write_function(writer, frame, false);
        if (frame + 1 < path.items + path.count) {
            write_function(writer, frame + 1, true);
            /* Readers take the cost of no calls for the caller's own. */
            fprintf(writer->out, "calls=%" PRIu64 " %u\n", blocks ? blocks : 1, frame[1].line);
        }
        fprintf(writer->out, "%u %s\n", frame->line, costs);
    }
    pool_release(&pool);
}

void callgrind_write(FILE *out, const struct report *report)
{
    fputs("# callgrind format\nversion: 1\ncreator: redspy " REDSPY_VERSION "\ncmd: ", out);
    LIST_EACH (word, account_leading_process(report)->command) {
        phrase_write(out, *word);
        fputc(' ', out);
    }
    fputs("\npositions: line\nevent: Savable : Savable bytes\n", out);
    fputs(report->work->sampled
              ? "event: Wasted : Wasted microseconds, estimated\nevents: Savable Wasted\n"
              : "events: Savable\n",
          out);

    struct writer writer = {.out = out};
    uint64_t total = 0, wasted = 0;
    LIST_EACH (site, report->memory->findings) {
        write_finding(&writer, report, (*site)->object, (*site)->shown->claim.total.blocks,
                      phrase_format("%" PRIu64, (*site)->savable_bytes).text);
        total += (*site)->savable_bytes;
    }
    LIST_EACH (finding, report->work->shown) {
        uint64_t time = (uint64_t)((*finding)->cpu_ms * 1000);
        write_finding(&writer, report, &(struct object){.context = (*finding)->site.context},
                      (*finding)->site.samples, phrase_format("0 %" PRIu64, time).text);
        wasted += time;
    }
    fprintf(out, "\ntotals: %" PRIu64 "%s\n", total,
            report->work->sampled ? phrase_format(" %" PRIu64, wasted).text : "");
    pool_release(&writer.pool);
}
