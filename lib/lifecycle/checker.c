#include "lifecycle/checker.h"

#include <sys/auxv.h>

#include "base/host.h"
#include "base/loaded.h"
#include "base/log.h"
#include "base/system.h"
#include "state/settings.h"

/* Part of the public interface of every sanitizer that has an allocator. */
extern size_t __sanitizer_get_allocated_size(const void *block) __attribute__((weak));

/* RUNNING_ON_VALGRIND. To a real CPU the rotations add up to nothing. */
static bool is_under_valgrind(void)
{
    const uint64_t request[6] = {0x1001};
    uint64_t layers = 0;
    __asm__ volatile("rol $3, %%rdi; rol $13, %%rdi; rol $61, %%rdi; rol $51, %%rdi\n"
                     "xchg %%rbx, %%rbx"
                     : "+d"(layers)
                     : "a"(request)
                     : "cc", "memory");
    return layers;
}

static bool is_in_executable(void *function)
{
    struct loaded executable, found;
    return loaded_find(getauxval(AT_ENTRY), &executable) &&
           loaded_find((uintptr_t)function, &found) && found.link_map == executable.link_map;
}

bool checker_is_present(void)
{
    /* gcc's static runtimes export only what they intercept. An allocator would not have both. */
    return __sanitizer_get_allocated_size || is_under_valgrind() ||
           (is_in_executable((void *)memalign) && is_in_executable((void *)pthread_create));
}

static bool is_own_pid(const char *text)
{
    return text && strtol(text, NULL, 10) == system_process_id();
}

/* No buffer of ours goes to libc here: MemorySanitizer would take it for uninitialized. */
void checker_explain(void)
{
    static const char line[] = "redspy: this program runs under a sanitizer or valgrind, "
                               "so nothing will be recorded\n";
    const char *run = settings_look_up(environ, "REDSPY_RUN");
    while (run && *run && *run++ != ':')
        continue;
    if (run && !is_own_pid(run) && !is_own_pid(settings_look_up(environ, "REDSPY_MAIN_PID")))
        return;
    signal_mask host_mask = system_block_signals();
    log_start();
    log_write_line(line, sizeof line - 1);
    system_restore_signals(host_mask);
}
