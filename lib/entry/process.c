/* How a process image begins and ends. libc's functions call each other directly, so each is
 * hooked. */
#include <stdarg.h>

#include "entry/deepbind.h"
#include "entry/hooks.h"
#include "lifecycle/finish.h"

static void start_hooks(void)
{
    operators_start();
    sized_free_start();
    deepbind_start();
}

__attribute__((constructor)) static void construct(int count, char **arguments, char **environment)
{
    start_library(count, arguments, environment, start_hooks);
}

/* A tail call, so that the host's stacks stay as they were. */
EXPORT int __libc_start_main(program_main *main, int count, char **arguments,
                             void (*initialize)(void), void (*finalize)(void),
                             void (*finalize_loader)(void), void *stack_end)
{
    hook_needs_host();
    start_program();
    return host.__libc_start_main(main, count, arguments, initialize, finalize, finalize_loader,
                                  stack_end);
}

EXPORT void exit(int status)
{
    hook_needs_host();
    finish_begin_exit();
    host.exit(status);
    __builtin_unreachable();
}

EXPORT void _exit(int status)
{
    hook_needs_host();
    finish_image();
    host._exit(status);
    __builtin_unreachable();
}

EXPORT void _Exit(int status)
{
    _exit(status);
}

/* The parent leaves inside libc, past our _exit. */
EXPORT int daemon(int keep_directory, int keep_streams)
{
    hook_needs_host();
    finish_image();
    int result = host.daemon(keep_directory, keep_streams);
    finish_take_back();
    return result;
}

#define EXEC_HOOK(name, parameters, arguments, environment)                                        \
    EXPORT int name parameters                                                                     \
    {                                                                                              \
        hook_needs_host();                                                                         \
        finish_before_exec(environment);                                                           \
        int result = host.name arguments;                                                          \
        finish_take_back();                                                                        \
        return result;                                                                             \
    }

typedef char *const *strings;
EXEC_HOOK(execv, (const char *path, strings words), (path, words), environ)
EXEC_HOOK(execvp, (const char *name, strings words), (name, words), environ)
EXEC_HOOK(execve, (const char *path, strings words, strings variables), (path, words, variables),
          variables)
EXEC_HOOK(execvpe, (const char *name, strings words, strings variables), (name, words, variables),
          variables)
EXEC_HOOK(fexecve, (int file, strings words, strings variables), (file, words, variables),
          variables)
EXEC_HOOK(execveat, (int folder, const char *path, strings words, strings variables, int flags),
          (folder, path, words, variables, flags), variables)

enum listed_exec { EXECL, EXECLP, EXECLE };

static int exec_listed(enum listed_exec kind, const char *path, const char *first, va_list rest)
{
    size_t count = 1;
    va_list counted;
    va_copy(counted, rest);
    for (const char *word = first; word; word = va_arg(counted, const char *))
        count++;
    va_end(counted);

    char *words[count];
    words[0] = (char *)first;
    for (size_t i = 1; i < count; i++)
        words[i] = va_arg(rest, char *);
    strings variables = kind == EXECLE ? va_arg(rest, strings) : environ;

    hook_needs_host();
    finish_before_exec(variables);
    int result = (kind == EXECLP ? host.execvpe : host.execve)(path, words, variables);
    finish_take_back();
    return result;
}

#define LISTED_EXEC_HOOK(name, kind)                                                               \
    EXPORT int name(const char *path, const char *first, ...)                                      \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        int result = exec_listed(kind, path, first, rest);                                         \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

LISTED_EXEC_HOOK(execl, EXECL)
LISTED_EXEC_HOOK(execlp, EXECLP)
LISTED_EXEC_HOOK(execle, EXECLE)

/*
 * AddressSanitizer refuses to run behind another preloaded library. It asks here for its defaults,
 * unless the program has its own; our hooks forward to its allocator as to any other.
 */
const char *__asan_default_options(void);

EXPORT const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
