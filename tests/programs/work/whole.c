/*
 * whole LIBRARY KERNEL ROUNDS: follows all those rounds as one burst, so that nothing is sampled
 * and no pair is cut. Prints each site's kind, offset, fraction and share of the instructions.
 */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "work/burst.h"

static void follow(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    struct burst burst = {.context = context};
    burst_run(&burst);
    /* It must have got as far as the second breakpoint. */
    if (*(const uint8_t *)path.cpu->ip != 0xcc)
        _exit(1);
    for (uint32_t i = 1; i <= sites_count(); i++) {
        const struct work_site *site = sites_at(i);
        Dl_info place;
        if (dladdr((void *)site->ip, &place) && site->operations)
            dprintf(1, "%d %#lx %f %f\n", site->kind, site->ip - (uintptr_t)place.dli_fbase,
                    sites_fraction(site), site->ticks);
    }
    _exit(0);
}

int main(int count, char **arguments)
{
    void (*kernel)(void) = (void (*)(void))dlsym(dlopen(arguments[1], RTLD_NOW), arguments[2]);
    long rounds = strtol(arguments[count - 1], NULL, 10);
    settings.work = (1 << WORK_KINDS) - 1;
    settings.tolerance = 0.01;
    if (decoder_load() || !burst_start(1 << 13))
        return 1;
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = follow, .sa_flags = SA_SIGINFO}, NULL);
    kernel();
    __asm__ volatile("int3" ::: "memory");
    while (rounds--)
        kernel();
    __asm__ volatile("int3" ::: "memory");
    return 1;
}
