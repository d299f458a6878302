/* truths STORY: programs with a known waste. -DFIXED makes the change that is called for. */
#include <malloc.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "programs/scan/story.h"

#ifdef FIXED
typedef uint8_t level;
enum { IS_FIXED = true };
#else
typedef uint32_t level;
enum { IS_FIXED = false };
#endif
enum { COUNT = 8 << 20, BYTES = COUNT * sizeof(level) };

static level *levels_in(void *memory, size_t count)
{
    level *levels = memory;
    FILL_BELOW(levels, count, 200);
    return levels;
}

NOINLINE static level *new_levels(size_t count)
{
    return levels_in(malloc(count * sizeof(level)), count);
}

static void plain(void)
{
    new_levels(COUNT);
}

static void after_a_peak(void)
{
    free(fill_noise(malloc(32 * MIB), 32 * MIB));
    free(new_levels(COUNT));
}

static void before_a_peak(void)
{
    free(new_levels(COUNT));
    free(fill_noise(malloc(32 * MIB), 32 * MIB));
}

static void before_a_lower_peak(void)
{
    free(new_levels(COUNT));
    free(fill_noise(malloc(16 * MIB), 16 * MIB));
}

static void freed_in_pieces(void)
{
    static level *rows[2048];
    free(fill_noise(malloc(12 * MIB), 12 * MIB));
    for (size_t i = 0; i < 2048; i++)
        rows[i] = new_levels(COUNT / 2048);
    for (size_t i = 0; i < 2048; i++)
        free(rows[i]);
}

static void widened_late(void)
{
    uint32_t *totals = malloc(4 * COUNT);
    FILL_BELOW(totals, COUNT, 100);
    free(fill_noise(malloc(8 * MIB), 8 * MIB));
    free(fill_noise(totals, 4 * COUNT));
}

NOINLINE static void branch(int depth)
{
    if (!depth) {
        new_levels(COUNT >> 11);
        return;
    }
    branch(depth - 1);
    branch(depth - 1);
    kept(NULL);
}

static void tree(void)
{
    branch(11);
}

#define TIMES_4(x) x x x x
#define TIMES_256(x) TIMES_4(TIMES_4(TIMES_4(TIMES_4(x))))

static void many_callers(void)
{
    TIMES_256(new_levels(COUNT / 256);)
}

static void many_lines(void)
{
    TIMES_256(TIMES_4(levels_in(malloc(BYTES / 1024), COUNT / 1024);))
}

static void *map_file(int file, int flags)
{
    if (file < 0 || ftruncate(file, BYTES))
        exit(3);
    return mmap(NULL, BYTES, PROT_READ | PROT_WRITE, flags, file, 0);
}

static void memory_file(void)
{
    levels_in(map_file(memfd_create("levels", 0), MAP_SHARED), COUNT);
}

static void private_file(void)
{
    levels_in(map_file(fileno(tmpfile()), MAP_PRIVATE), COUNT);
}

static void system_v(void)
{
    int segment = shmget(IPC_PRIVATE, BYTES, 0600);
    void *memory = shmat(segment, NULL, 0);
    shmctl(segment, IPC_RMID, NULL);
    levels_in(memory, COUNT);
}

static void raw_mapping(void)
{
    levels_in((void *)syscall(SYS_mmap, NULL, BYTES, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
              COUNT);
}

static void program_break(void)
{
    levels_in(sbrk(BYTES), COUNT);
}

static void reservation(void)
{
    char *space = mmap(NULL, (size_t)256 << 30, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    mprotect(space + ((size_t)100 << 30), BYTES, PROT_READ | PROT_WRITE);
    levels_in(space + ((size_t)100 << 30), COUNT);
}

static void unwritten_tail(void)
{
    double *weights = malloc(64 * MIB);
    for (size_t i = 0; i < (IS_FIXED ? 0 : 3 * MIB + 100); i++)
        weights[i] = 0.3;
    kept(weights);
}

static void slots(void)
{
    enum { CELLS = 30000, SLOTS = IS_FIXED ? 30 : 100 };
    double *cells = malloc(sizeof(double[CELLS][SLOTS]));
    for (size_t cell = 0; cell < CELLS; cell++)
        for (size_t slot = 0, used = 5 + next_random(&seed) % 26; slot < SLOTS; slot++)
            cells[cell * SLOTS + slot] = slot < used ? (double)next_random(&seed) * 0x1p-60 : 0;
    kept(cells);
}

static void retained(void)
{
    static void *buffers[600];
    for (size_t i = 0; i < 600; i++) {
        buffers[i] = fill_noise(malloc(60000), 60000);
        fill_noise(malloc(48), 48);
    }
    for (size_t i = 0; i < 600; i++)
        free(buffers[i]);
    if (IS_FIXED)
        malloc_trim(0);
    fill_noise(malloc(40 * MIB), 40 * MIB);
}

static void tiny_blocks(void)
{
    enum { BLOCKS = 800000 };
    char *pool = IS_FIXED ? malloc(8 * BLOCKS) : NULL;
    for (size_t i = 0; i < BLOCKS; i++)
        fill_noise(pool ? pool + 8 * i : malloc(8), 8);
}

/* The input may be used once more, in one place, long after the solution has been allocated. */
static void solve(bool needs_input)
{
    char *input = fill_noise(malloc(34 * MIB), 34 * MIB),
         *mesh = fill_noise(malloc(34 * MIB), 34 * MIB);
    if (IS_FIXED && !needs_input)
        free(input);
    void *solution = fill_noise(malloc(40 * MIB), 40 * MIB);
    usleep(300000);
    use(mesh, 34 * MIB);
    use(solution, 40 * MIB);
    if (needs_input)
        use(input + 3 * MIB, 1);
}

static void idle_input(void)
{
    solve(false);
}

static void needed_input(void)
{
    solve(true);
}

/* clang-format off */
#define STORIES(X) \
    X(plain) X(after_a_peak) X(before_a_peak) X(before_a_lower_peak) X(freed_in_pieces) \
    X(widened_late) X(tree) X(many_callers) X(many_lines) X(memory_file) X(private_file) \
    X(system_v) X(raw_mapping) X(program_break) X(reservation) X(unwritten_tail) X(slots) \
    X(retained) X(tiny_blocks) X(idle_input) X(needed_input)
TELL(STORIES)
