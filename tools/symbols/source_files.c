#include "symbols/source_files.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef LIST(const char *) line_list;

struct source_files source_files_open(const struct model *model)
{
    struct source_files files = {.run_ms = INFINITY};
    LIST_EACH (process, model->processes)
        files.run_ms = fmin(files.run_ms, (*process)->start_ms);
    return files;
}

static bool is_as_it_ran(const struct source_files *files, const char *path)
{
    struct stat status;
    /* The files of /proc are regular too, and claim to be empty. */
    return *path == '/' && !stat(path, &status) && S_ISREG(status.st_mode) && status.st_size > 0 &&
           status.st_size <= SOURCE_FILES_MAX_BYTES &&
           (double)status.st_mtim.tv_sec * 1e3 + (double)status.st_mtim.tv_nsec / 1e6 <=
               files->run_ms;
}

static char *trimmed(char *line)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (!strncmp(line, byte_order_mark, strlen(byte_order_mark)))
        line += strlen(byte_order_mark);
    size_t length = strcspn(line, "\r\n");
    if (length > SOURCE_FILES_MAX_LINE) {
        length = SOURCE_FILES_MAX_LINE;
        while (length && (line[length] & 0xc0) == 0x80) /* inside a UTF-8 character */
            length--;
    }
    line[length] = '\0';
    return line;
}

static line_list *read_lines(struct source_files *files, const char *path)
{
    line_list *lines = POOL_NEW(&files->pool, line_list);
    FILE *file = is_as_it_ran(files, path) ? fopen(path, "re") : NULL;
    if (!file)
        return lines;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;)
        *LIST_ADD(&files->pool, *lines) = pool_copy(&files->pool, trimmed(line));
    free(line);
    fclose(file);
    return lines;
}

const char *source_files_line(struct source_files *files, const char *path, uint64_t line)
{
    void **slot = table_slot(&files->pool, &files->by_path, path, strlen(path));
    if (!*slot)
        *slot = read_lines(files, path);
    const line_list *lines = *slot;
    return line && line <= lines->count ? lines->items[line - 1] : NULL;
}

void source_files_close(struct source_files *files)
{
    pool_release(&files->pool);
}
