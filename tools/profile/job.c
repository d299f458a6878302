#include "profile/job.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "profile/hydra.h"

enum { RUN_DIGITS = 16, RANK_DIGITS = 9, PATIENCE_MS = 2000, FIRST_PAUSE_MS = 8 };

/* A line of the roll. Its fixed size lets most ranks see from the file's that they are not last. */
struct signature {
    char rank[RANK_DIGITS], space, run[RUN_DIGITS], newline;
};

typedef LIST(struct signature) roll;

static bool read_count(const char *name, uint32_t *count)
{
    const char *text = getenv(name);
    if (!text || !*text || text[strspn(text, "0123456789")] || strlen(text) > RANK_DIGITS)
        return false;
    *count = (uint32_t)strtoul(text, NULL, 10);
    return true;
}

/* To Slurm, the shell of `srun --pty` is task 0. The steps that are started from it inherit the
 * variable, but not the terminal. */
static bool is_under_slurm_terminal(void)
{
    int terminal = getenv("SLURM_PTY_PORT") ? open("/dev/tty", O_RDONLY | O_NONBLOCK) : -1;
    if (terminal >= 0)
        close(terminal);
    return terminal >= 0;
}

/* The names together tell one job from another. The first is needed. */
static bool describe(struct job *job, const char *ranks, const char *name, const char *other_name)
{
    if (!read_count(ranks, &job->ranks) || job->ranks < 2 || job->rank >= job->ranks || !name)
        return false;
    uint64_t hash = XXH64(name, strlen(name), 0);
    hash = other_name ? XXH64(other_name, strlen(other_name), hash) : hash;
    snprintf(job->id, sizeof job->id, "%012" PRIx64, hash >> 16);
    return true;
}

/* The innermost launcher counts, as for the library: mpirun may itself run in a step of Slurm's. */
bool job_find(struct job *job)
{
    if (read_count("OMPI_COMM_WORLD_RANK", &job->rank))
        return describe(job, "OMPI_COMM_WORLD_SIZE", getenv("PMIX_NAMESPACE"),
                        getenv("OMPI_MCA_orte_hnp_uri"));
    const char *step = getenv("SLURM_STEP_ID"), *allocation = getenv("SLURM_JOB_ID");
    if (getenv("MPI_LOCALRANKID") && read_count("PMI_RANK", &job->rank)) {
        struct pool pool = {0};
        const char *name = hydra_job_name(&pool);
        bool found = describe(job, "PMI_SIZE", name ? name : step, allocation);
        pool_release(&pool);
        return found;
    }
    if (is_under_slurm_terminal())
        return false;
    if (read_count("PMI_RANK", &job->rank))
        return describe(job, "PMI_SIZE", step, allocation);
    return read_count("SLURM_PROCID", &job->rank) &&
           describe(job, "SLURM_STEP_NUM_TASKS", step, allocation);
}

/* Locked until it is closed. The lock also makes an NFS client see what the others wrote. */
static int open_roll(const char *name, bool to_sign)
{
    int access = to_sign ? O_RDWR | O_CREAT : O_RDONLY;
    int file = open(name, access | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    if (file >= 0 &&
        fcntl(file, F_SETLKW, &(struct flock){.l_type = to_sign ? F_WRLCK : F_RDLCK})) {
        close(file);
        return -1;
    }
    return file;
}

static size_t count_signatures(int file)
{
    struct stat status;
    return fstat(file, &status) ? 0 : (size_t)status.st_size / sizeof(struct signature);
}

static roll read_roll(struct pool *pool, int file)
{
    roll all = {.capacity = count_signatures(file)};
    all.items = pool_allocate(pool, all.capacity, sizeof *all.items);
    ssize_t bytes = pread(file, all.items, all.capacity * sizeof *all.items, 0);
    all.count = bytes < 0 ? 0 : (size_t)bytes / sizeof *all.items;
    return all;
}

/* A rank that is a script may sign more than once. */
static bool is_full(const struct job *job, int file)
{
    if (count_signatures(file) < job->ranks)
        return false;
    struct pool pool = {0};
    struct table ranks = {0};
    roll all = read_roll(&pool, file);
    LIST_EACH (signature, all)
        table_slot(&pool, &ranks, signature->rank, sizeof signature->rank);
    pool_release(&pool);
    return ranks.count >= job->ranks;
}

static void add_runs(struct pool *pool, const roll *all, struct table *runs)
{
    LIST_EACH (signature, *all)
        *table_slot(pool, runs, signature->run, sizeof signature->run) = runs;
}

static enum job_turn sign(const struct job *job, struct job_signing *signing)
{
    int file = signing->roll;
    /* The ranks have gone on to another command. */
    if (is_full(job, file) && ftruncate(file, 0))
        return JOB_ALONE;
    char line[2 * sizeof(struct signature)];
    snprintf(line, sizeof line, "%*" PRIu32 " %*.*s\n", RANK_DIGITS, job->rank, RUN_DIGITS,
             RUN_DIGITS, signing->run);
    signing->place = count_signatures(file);
    size_t size = sizeof(struct signature);
    if (pwrite(file, line, size, (off_t)(signing->place * size)) != (ssize_t)size)
        return JOB_ALONE;
    if (is_full(job, file))
        return JOB_LAST;
    return signing->place ? JOB_BETWEEN : JOB_FIRST;
}

struct job_signing job_sign(struct pool *pool, const struct job *job, const char *folder,
                            const char *run)
{
    const char *name = pool_format(pool, "%s/" JOB_ROLL_PREFIX "%s", folder, job->id);
    struct job_signing signing = {JOB_ALONE, name, run, .roll = open_roll(name, true)};
    if (signing.roll < 0)
        return signing;
    signing.turn = sign(job, &signing);
    if (signing.turn == JOB_LAST) {
        roll all = read_roll(pool, signing.roll);
        add_runs(pool, &all, &signing.runs);
    } else {
        close(signing.roll);
    }
    return signing;
}

void job_dismiss(const struct job_signing *signing)
{
    close(signing->roll);
}

static bool has_started_afresh(const struct job_signing *signing, int file)
{
    struct signature ours;
    return pread(file, &ours, sizeof ours, (off_t)(signing->place * sizeof ours)) != sizeof ours ||
           strncmp(ours.run, signing->run, sizeof ours.run) != 0;
}

/* The pauses grow, since thousands of ranks may be asking one file server. */
bool job_await(const struct job *job, const struct job_signing *signing)
{
    bool came = false;
    for (unsigned pause = FIRST_PAUSE_MS; !came && pause < PATIENCE_MS; pause *= 2) {
        usleep(pause * 1000);
        int file = open_roll(signing->roll_name, false);
        if (file < 0)
            break;
        came = is_full(job, file) || has_started_afresh(signing, file);
        close(file);
    }
    return came;
}

void job_add_fellows(struct pool *pool, const char *roll_name, const char *run, struct table *runs)
{
    int file = open_roll(roll_name, false);
    if (file < 0)
        return;
    roll all = read_roll(pool, file);
    close(file);
    LIST_EACH (signature, all)
        if (!strncmp(signature->run, run, sizeof signature->run)) {
            add_runs(pool, &all, runs);
            break;
        }
}
