/* Its own allocator divides where no jump fits. The thread behind aio_read calls it. */
#include <aio.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "probes.h"

void *__libc_malloc(size_t bytes);
void __libc_free(void *block);

uint64_t cramped(void);
ASSEMBLY(cramped,
         "mov $84, %eax; mov $2, %ecx; xor %edx, %edx; jz 1f; jmp 2f; 1: div %ecx; 2: ret");
ASSEMBLY(neighbour, "ret");

void *malloc(size_t bytes)
{
    cramped();
    return __libc_malloc(bytes);
}

void free(void *block)
{
    cramped();
    __libc_free(block);
}

static sem_t done;

static void on_read(union sigval value)
{
    (void)value;
    sem_post(&done);
}

int main(void)
{
    int ends[2];
    char text[4];
    struct aiocb request = {.aio_buf = text, .aio_nbytes = sizeof text};
    if (pipe(ends) != 0)
        return 1;
    request.aio_fildes = ends[0];
    request.aio_sigevent =
        (struct sigevent){.sigev_notify = SIGEV_THREAD, .sigev_notify_function = on_read};
    sem_init(&done, 0, 0);
    if (aio_read(&request) != 0 || write(ends[1], "text", 4) != 4)
        return 1;
    sem_wait(&done);
    printf("read %zd\n", aio_return(&request));
}
