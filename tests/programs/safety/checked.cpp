// For sanitizers and valgrind: a correct program, unless the argument asks for a fault.
#include <thread>
#include <vector>

#include "safety.h"

static void correct()
{
    std::thread([] { churn(), std::vector<int>(LARGE, 7); }).join();
    munmap(mapped(MIB), MIB);
    signal(SIGINT, SIG_DFL);
    // The loader's own blocks are excused by who called malloc.
    void *plugin = load(arguments[0], 0);
    free(((void *(*)(size_t))find(plugin, "plugin_allocate"))(100));
    pid_t child = fork();
    if (!child)
        _exit(0);
    CHECK(status_of(child) == 0);
}

static void overflow()
{
    SAY("overflowing\n");
    ((volatile char *)filled(100))[100] = 1;
}

static void race()
{
    static volatile int shared;
    std::thread other([] { shared = 1; });
    usleep(100 * 1000);
    shared = 2;
    other.join();
}

CASES(CASE(correct), CASE(overflow), CASE(race))
