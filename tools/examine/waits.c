#include "examine/waits.h"

#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/phrase.h"
#include "watch/remote.h"

/* The line is "running"; or a number, its arguments if it has any, and the two registers. */
struct wait waits_read(pid_t pid, pid_t thread)
{
    struct wait wait = {.registers.known = 1 << REGISTER_SP | 1 << REGISTER_PC};
    uint64_t *values = wait.registers.values, word;
    FILE *file = remote_file(pid, phrase_format("task/%d/syscall", thread).text);
    if (!file)
        return wait;
    /* NOLINTBEGIN(cert-err34-c): the kernel wrote it */
    if (fscanf(file, "%ld %" SCNx64, &wait.number, &wait.first_argument) == 2)
        for (values[REGISTER_PC] = wait.first_argument; fscanf(file, "%" SCNx64, &word) == 1;) {
            values[REGISTER_SP] = values[REGISTER_PC];
            values[REGISTER_PC] = word;
        }
    /* NOLINTEND(cert-err34-c) */
    fclose(file);
    wait.sleeps = values[REGISTER_SP];
    return wait;
}

thread_list waits_list_threads(struct pool *pool, pid_t pid)
{
    thread_list threads = {0};
    glob_t tasks = {0};
    glob(phrase_format("/proc/%d/task/*", pid).text, GLOB_NOSORT, NULL, &tasks);
    for (size_t i = 0; i < tasks.gl_pathc; i++)
        *LIST_ADD(pool, threads) = (pid_t)strtol(basename(tasks.gl_pathv[i]), NULL, 10);
    globfree(&tasks);
    return threads;
}
