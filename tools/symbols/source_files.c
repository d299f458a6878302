#include "symbols/source_files.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { SECOND_NS = 1000000000 };
/* Reproducible builds date their files near the epoch, which says nothing of the build. */
static const uint64_t EARLIEST_BUILD_NS = (uint64_t)SECOND_NS * 86400 * 365 * 11;

struct source_file {
    uint64_t built_ns; /* when the oldest binary that names it was written; or MODEL_UNKNOWN */
    bool examined, readable, read;
    const char *changed_since;
    size_t bytes;
    char *unsplit, *end; /* of its text */
    LIST(char *) lines;
};

static struct source_file *file_at(struct source_files *files, const char *path)
{
    void **slot = table_slot(&files->pool, &files->by_path, path, strlen(path));
    if (!*slot) {
        struct source_file *file = *slot = POOL_NEW(&files->pool, struct source_file);
        file->built_ns = MODEL_UNKNOWN;
    }
    return *slot;
}

static void note_build(struct source_files *files, const char *path, const struct binary *binary)
{
    struct source_file *file = path ? file_at(files, path) : NULL;
    if (file && binary->modified_ns >= EARLIEST_BUILD_NS && binary->modified_ns < file->built_ns)
        file->built_ns = binary->modified_ns;
}

struct source_files source_files_open(const struct model *model)
{
    struct source_files files = {.run_ms = INFINITY};
    LIST_EACH (process, model->processes)
        files.run_ms = fmin(files.run_ms, (*process)->start_ms);
    LIST_EACH (binary, model->binaries) {
        LIST_EACH (location, (*binary)->locations)
            LIST_EACH (frame, (*location)->frames)
                note_build(&files, frame->file, *binary);
        LIST_EACH (variable, (*binary)->variables)
            note_build(&files, (*variable)->file, *binary);
    }
    return files;
}

/* Archives keep whole seconds. Finer dates move in ticks, and no build fits into one of those. */
static bool is_after_build(struct timespec modified, uint64_t built_ns)
{
    if (built_ns == MODEL_UNKNOWN)
        return false;
    struct timespec built = {(time_t)(built_ns / SECOND_NS), (long)(built_ns % SECOND_NS)};
    if (modified.tv_sec != built.tv_sec)
        return modified.tv_sec > built.tv_sec;
    return built.tv_nsec && modified.tv_nsec >= built.tv_nsec;
}

static struct source_file *examine(struct source_files *files, const char *path)
{
    struct source_file *file = file_at(files, path);
    struct stat status;
    /* The files of /proc are regular too, and claim to be empty. */
    if (!file->examined && *path == '/' && !stat(path, &status) && S_ISREG(status.st_mode) &&
        status.st_size > 0) {
        double modified_ms =
            (double)status.st_mtim.tv_sec * 1e3 + (double)status.st_mtim.tv_nsec / 1e6;
        if (modified_ms > files->run_ms)
            file->changed_since = "the run";
        if (is_after_build(status.st_mtim, file->built_ns))
            file->changed_since = "the build";
        file->bytes = (size_t)status.st_size;
        file->readable = status.st_size <= SOURCE_FILES_MAX_BYTES && !file->changed_since;
    }
    file->examined = true;
    return file;
}

const char *source_files_changed_since(struct source_files *files, const char *path)
{
    return examine(files, path)->changed_since;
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

static void read_text(struct pool *pool, struct source_file *file, const char *path)
{
    file->read = true;
    FILE *stream = fopen(path, "re");
    if (!stream)
        return;
    file->unsplit = pool_allocate(pool, file->bytes + 1, 1);
    file->end = file->unsplit + fread(file->unsplit, 1, file->bytes, stream);
    fclose(stream);
}

const char *source_files_line(struct source_files *files, const char *path, uint64_t line)
{
    struct source_file *file = examine(files, path);
    if (file->readable && !file->read)
        read_text(&files->pool, file, path);
    while (file->lines.count < line && file->unsplit != file->end) {
        char *newline = memchr(file->unsplit, '\n', (size_t)(file->end - file->unsplit));
        *LIST_ADD(&files->pool, file->lines) = file->unsplit;
        file->unsplit = newline ? newline + 1 : file->end;
    }
    return line && line <= file->lines.count ? trimmed(file->lines.items[line - 1]) : NULL;
}

void source_files_close(struct source_files *files)
{
    pool_release(&files->pool);
}
