/* Parsing JSON is most of the work and needs no model. So each thread parses a profile, and then
 * waits for its turn to add it. */
#include "profile/batch.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "base/progress.h"

/* The turns take a quarter of the time, so more threads would only wait. A parsed profile takes
 * some twenty times its size; larger ones are streamed. */
enum { MOST_THREADS = 4, FILES_FOR_A_THREAD = 16, MOST_PARSED_BYTES = 4 << 20 };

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
    cpu_set_t cpus;
    size_t cores = sched_getaffinity(0, sizeof cpus, &cpus) ? 1 : (size_t)CPU_COUNT(&cpus);
    pthread_t helpers[MOST_THREADS - 1];
    size_t started = 0;
    json_object_seed(0); /* Jansson asks for this before threads use it */
    while (started < COUNT_OF(helpers) && started + 1 < cores &&
           started < files->count / FILES_FOR_A_THREAD &&
           !pthread_create(&helpers[started], NULL, work, &batch))
        started++;
    work(&batch);
    while (started)
        pthread_join(helpers[--started], NULL);
    return !batch.failed;
}
