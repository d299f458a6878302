/* Calls the API from two threads until it is killed, and prints a byte after each call returns. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <redspy.h>

static void say(const char *letter)
{
    if (write(STDOUT_FILENO, letter, 1) != 1)
        abort();
}

static void *call_forever(void *name)
{
    for (int round = 0;; round++) {
        size_t bytes = 20000 + (size_t)round % 7 * 30000;
        char *block = memset(malloc(bytes), round, bytes);
        if (redspy_analyze_array(name, block, 1, 0, false) == 0)
            say(name);
        if (*(char *)name == 'a' && round < 100) {
            REDSPY_REGS();
            say("r");
        }
        if (*(char *)name == 'b' && round % 8 == 0 && redspy_snapshot("asked") == 0)
            say("s");
        free(block);
    }
}

int main(void)
{
    pthread_t thread;
    say("-");
    pthread_create(&thread, NULL, call_forever, "b");
    call_forever("a");
}
