/* Parsing JSON is most of the work and needs no model. So each thread parses a profile, and then
 * waits for its turn to add it. */
#include "profile/batch.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "base/crew.h"
#include "base/progress.h"

/* A parsed profile takes some twenty times its size; larger ones are streamed. */
enum { FILES_FOR_A_THREAD = 16, MOST_PARSED_BYTES = 4 << 20 };

struct batch {
    struct model *model;
    const path_list *files;
    enum reader_depth depth;
    bool go_on;
    _Atomic bool failed;
    _Atomic size_t taken;
    size_t added; /* whose turn it is */
    pthread_mutex_t lock;
    pthread_cond_t turn_passed;
};

static bool has_given_up(const struct batch *batch)
{
    return batch->failed && !batch->go_on;
}

static bool add(struct batch *batch, size_t index, const struct parsed_lines *parsed)
{
    const char *name = batch->files->items[index];
    progress_step("reading profiles", index, batch->files->count);
    return parsed ? reader_read_parsed(batch->model, parsed, name, batch->depth)
                  : reader_read_file(batch->model, name, batch->depth);
}

static void read_one(struct batch *batch, size_t index)
{
    const char *name = batch->files->items[index];
    struct stat status;
    struct parsed_lines parsed = {0};
    bool is_parsed = batch->files->count >= FILES_FOR_A_THREAD && !stat(name, &status) &&
                     S_ISREG(status.st_mode) && status.st_size <= MOST_PARSED_BYTES &&
                     lines_parse(name, &parsed);
    pthread_mutex_lock(&batch->lock);
    while (batch->added != index)
        pthread_cond_wait(&batch->turn_passed, &batch->lock);
    if (!has_given_up(batch) && !add(batch, index, is_parsed ? &parsed : NULL))
        batch->failed = true;
    batch->added++;
    pthread_cond_broadcast(&batch->turn_passed);
    pthread_mutex_unlock(&batch->lock);
    pool_release(&parsed.pool);
}

static void *work(void *argument)
{
    struct batch *batch = argument;
    while (!has_given_up(batch)) {
        size_t index = batch->taken++;
        if (index >= batch->files->count)
            break;
        read_one(batch, index);
    }
    return NULL;
}

bool batch_read(struct model *model, const path_list *files, enum reader_depth depth, bool go_on)
{
    struct batch batch = {.model = model,
                          .files = files,
                          .depth = depth,
                          .go_on = go_on,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .turn_passed = PTHREAD_COND_INITIALIZER};
    json_object_seed(0); /* Jansson asks for this before threads use it */
    crew_run(work, &batch, crew_size(1 + files->count / FILES_FOR_A_THREAD), 0);
    return !batch.failed;
}
