/* Good and bad calls of the API. Prints each one's label and what it returned. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include <redspy.h>

#define SHOW(label, call)                                                                          \
    do {                                                                                           \
        errno = EDOM;                                                                              \
        int status = (call);                                                                       \
        printf("%s=%s%s\n", label, status ? strerrorname_np(-status) : "0",                        \
               errno == EDOM ? "" : " errno changed");                                             \
    } while (0)

static const int exact[] = {0, 0, 0, 5, 5, 0, 7, 0, 0, 0};
static const double near[] = {100, 100.9, 101.8, 100.9, 0, -0.0};
static struct particle {
    double position, mass;
    int kind;
} particles[100];

static void good_calls(char *guarded)
{
    char name[] = "copied";
    SHOW("exact", redspy_analyze_array(name, &exact[4], 4, 0, false));
    name[0] = 'X';
    SHOW("near", redspy_analyze_array("near", near, 8, 8, true)); /* analysed here */
    for (int i = 0; i < 100; i++)
        particles[i] = (struct particle){i, 2.5, -1};
    SHOW("mass", redspy_analyze_array("mass", &particles[5].mass, 8, sizeof *particles, true));
    SHOW("kind", redspy_analyze_range("kind", &particles->kind, 100, 4, sizeof *particles,
                                      REDSPY_SIGNED, NULL));
    char *odd = calloc(1, 21);
    SHOW("whole", redspy_analyze_array("whole", odd + 18, 8, 0, false));
    SHOW("overrun", redspy_analyze_range("overrun", odd, 24, 1, 0, 0, NULL));
    free(odd);
    SHOW("empty", redspy_analyze_range("empty", NULL, 0, 8, 0, 0, NULL));
    SHOW("between guards", redspy_analyze_range("between guards", guarded, 2, 8, 8192, 0, NULL));

    struct redspy_result result = {.size = sizeof result};
    SHOW("result", redspy_analyze_range("result", exact, 10, 4, 0, 0, &result));
    printf("figures=%lu %lu %lu %lu %g\n", result.elements, result.distinct, result.adjacent,
           result.largest_group, result.redundancy);
    result = (struct redspy_result){offsetof(struct redspy_result, distinct), .distinct = 99};
    redspy_analyze_range("older struct", exact, 10, 4, 0, 0, &result);
    printf("older struct=%zu %lu %lu\n", result.size, result.elements, result.distinct);
    struct {
        struct redspy_result known;
        long future;
    } newer = {{.size = sizeof newer}, 42};
    redspy_analyze_range("newer struct", exact, 10, 4, 0, 0, &newer.known);
    printf("newer struct=%g %ld\n", newer.known.redundancy, newer.future);
}

static void bad_calls(char *guarded)
{
    int on_stack[4] = {0};
    static const struct redspy_result read_only = {.size = sizeof read_only};
    SHOW("size 3", redspy_analyze_array("a", exact, 3, 0, false));
    SHOW("size 0", redspy_analyze_array("a", exact, 0, 0, false));
    SHOW("approximate 2", redspy_analyze_array("a", exact, 2, 0, true));
    SHOW("short stride", redspy_analyze_array("a", exact, 4, 2, false));
    SHOW("null address", redspy_analyze_array("a", NULL, 4, 0, false));
    SHOW("null name", redspy_analyze_array(NULL, exact, 4, 0, false));
    SHOW("wild name", redspy_analyze_array(guarded + 4096, exact, 4, 0, false));
    SHOW("stack", redspy_analyze_array("\033[2J", on_stack, 4, 0, false));
    SHOW("wild address", redspy_analyze_array("a", (void *)0xdeadbeefdeadbeef, 4, 0, false));
    SHOW("guard page", redspy_analyze_array("a", guarded, 4, 0, false));
    SHOW("into guard", redspy_analyze_range("a", guarded + 4090, 1, 8, 0, 0, NULL));
    SHOW("far too long", redspy_analyze_range("a", on_stack, 1UL << 40, 4, 0, 0, NULL));
    SHOW("overflow", redspy_analyze_range("a", exact, SIZE_MAX / 2, 8, 0, 0, NULL));
    SHOW("flags", redspy_analyze_range("a", exact, 1, 4, 0, 8, NULL));
    SHOW("unset size", redspy_analyze_range("a", exact, 1, 4, 0, 0, &(struct redspy_result){0}));
    SHOW("read-only result", redspy_analyze_range("a", exact, 1, 4, 0, 0, (void *)&read_only));
}

int main(void)
{
    char *guarded = mmap(NULL, 3 * 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(guarded + 4096, 4096, PROT_NONE);
    good_calls(guarded);
    for (volatile int round = 0; round < 3; round++)
        bad_calls(guarded);
}
