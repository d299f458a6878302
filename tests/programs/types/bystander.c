/* Looks for any trace of having been examined. */
#include <fcntl.h>
#include <redspy.h>
#include <signal.h>
#include <sys/wait.h>

#include "types.h"

static volatile sig_atomic_t signals;
uint64_t *values;

static void count_signal(int number)
{
    signals += number == SIGCHLD;
}

int main(void)
{
    signal(SIGCHLD, count_signal);
    values = malloc(32 << 20);
    for (size_t i = 0; i < (32 << 20) / sizeof *values; i++)
        values[i] = random_bits();
    redspy_snapshot("now");
    printf("%d signals, %s child, descriptor %d\n", signals,
           waitpid(-1, NULL, WNOHANG | __WALL) < 0 ? "no" : "a", open("/dev/null", O_RDONLY));
}
