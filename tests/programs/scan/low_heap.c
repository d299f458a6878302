/*
 * To be linked statically. Its thread-local variables, and what it takes by sbrk, lie among
 * malloc's chunks and hold numbers that would pass for sizes. After a byte of input it forks.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

struct session {
    struct session *next;
    long user;
    char token[96];
};

struct session *sessions;
_Thread_local _Alignas(16) uintptr_t decoy[2];
void *volatile kept;

/* Makes the words look like the header of a chunk that reaches to that of a block. */
static void lead_to(uintptr_t *words, const void *block)
{
    words[1] = (uintptr_t)block - 16 - (uintptr_t)words;
}

int main(void)
{
    for (long user = 0; user < 100000; user++) {
        struct session *session = calloc(1, sizeof *session);
        *session = (struct session){sessions, user, "token"};
        sessions = session;
        if (user == 20000)
            lead_to(decoy, session);
    }
    uintptr_t *own = sbrk(4096);
    for (int i = 0; i < 60000; i++) {
        kept = calloc(1, 208);
        if ((intptr_t)kept - (intptr_t)own < (intptr_t)main)
            lead_to(own, kept);
    }
    char byte;
    dprintf(1, "ready\n");
    if (read(0, &byte, 1) < 1 || fork()) {
        wait(NULL);
        return 0;
    }
    dprintf(1, "%d\n", getpid());
    return (int)read(0, &byte, 1);
}
