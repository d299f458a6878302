#include "lifecycle/environment.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/heap.h"
#include "base/memory.h"
#include "state/session.h"
#include "state/settings.h"

static const char variable[] = "REDSPY_RUN=";

/* The words of the auxiliary vector that follows the environment which the kernel laid out. */
static size_t count_auxiliary_words(char *const *after_environment)
{
    extern void *__libc_stack_end;
    enum { MAX_WORDS = 256 };
    size_t words = 0;
    if ((void *)after_environment < __libc_stack_end)
        return 0;
    while (words < MAX_WORDS && after_environment[words])
        words += 2;
    return words + 2;
}

/* Not by setenv, which allocates on the host's heap, and which shells replace with their own. */
static void announce(void *unused)
{
    (void)unused;
    static char entry[sizeof variable + RUN_ID_DIGITS + 16 + PATH_MAX];
    snprintf(entry, sizeof entry, "%s%s:%d:%s", variable, settings.run, settings.printer_pid,
             settings.output);

    size_t count = 0, kept = 0;
    while (environ && environ[count])
        count++;
    /* Some programs look for the auxiliary vector behind the environment, so it comes along. */
    size_t auxiliary = environ ? count_auxiliary_words(environ + count + 1) : 0;
    char **copy = heap_allocate(HEAP_CONTEXTS, (count + 2 + auxiliary) * sizeof *copy);
    if (!copy)
        return;
    for (size_t i = 0; i < count; i++)
        if (strncmp(environ[i], variable, strlen(variable)) != 0)
            copy[kept++] = environ[i];
    copy[kept] = entry;
    if (auxiliary)
        memcpy(copy + kept + 2, environ + count + 1, auxiliary * sizeof *copy);
    environ = copy;
}

/* In place of the first digit of the run's ID. */
enum { RUN_IS_OFF = '-' };

static char *find_mark(void)
{
    return (char *)settings_look_up(environ, "REDSPY_RUN");
}

bool environment_preloads_us(char *const *environment)
{
    const char *libraries = settings_look_up(environment, "LD_PRELOAD");
    return libraries && strstr(libraries, "libredspy");
}

void environment_call_off_run(void)
{
    char *mark = find_mark();
    if (mark && memory_is_writable((uintptr_t)mark, 1))
        *mark = RUN_IS_OFF;
}

bool environment_says_run_is_off(void)
{
    const char *mark = find_mark();
    return mark && *mark == RUN_IS_OFF;
}

void environment_announce_run(void)
{
    if (settings.founded_run && *settings.output)
        session_run(LEDGER_SETUP, announce, NULL);
}
