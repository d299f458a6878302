#include "commands/seccomp.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/phrase.h"
#include "measure/pagemap_scan.h"
#include "watch/remote.h"

static unsigned long count_filters(void)
{
    static const char label[] = "Seccomp_filters:";
    unsigned long count = 0;
    FILE *status = remote_file(getpid(), "status");
    for (char line[256]; status && fgets(line, sizeof line, status);)
        count =
            strncmp(line, label, strlen(label)) ? count : strtoul(line + strlen(label), NULL, 10);
    if (status)
        fclose(status);
    return count;
}

void seccomp_try_filters(void)
{
    unsigned long count = count_filters();
    int answer[2];
    if (!count || pipe2(answer, O_CLOEXEC))
        return;
    pid_t child = fork();
    if (!child) {
        prctl(PR_SET_DUMPABLE, 0); /* it may be killed, and is to leave no core */
        ioctl(answer[1], PAGEMAP_SCAN_REQUEST, &(struct pagemap_scan){0});
        _exit(write(answer[1], "", 1) != 1);
    }
    close(answer[1]);
    char byte;
    if (read(answer[0], &byte, 1) == 1)
        setenv("REDSPY_TRIED_FILTERS", phrase_format("%lu", count).text, 1);
    close(answer[0]);
    if (child > 0)
        waitpid(child, NULL, 0);
}
