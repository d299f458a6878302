/* Uses each part of the library once, and prints how many of its two analyses were accepted. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <redspy.h>

static long table[4000];

static void *work(void *block)
{
    REDSPY_REGS();
    return realloc(block, 2000000);
}

int main(void)
{
    char *small = strdup("small"), *large = malloc(1000000);
    char *pages = mmap(NULL, 65536, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(large, 7, 1000000);
    munmap(pages + 4096, 4096);
    pthread_t thread;
    pthread_create(&thread, NULL, work, large);
    pthread_join(thread, (void **)&large);
    for (int i = 0; i < 4000; i++)
        table[i] = i % 3 ? 0 : i;
    int accepted = !redspy_analyze_range("large", large, 1000000, 1, 0, 0, NULL) +
                   !redspy_analyze_array("table", table, 8, 0, false);
    redspy_snapshot("tour");

    int status = 0;
    if (fork() == 0)
        _exit(3);
    wait(&status);
    printf("%s %d %d\naccepted %d\n", small, large[999999], WEXITSTATUS(status), accepted);
    free(small);
    free(large);
    return 0;
}
