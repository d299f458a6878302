/* peak_rss FILE COMMAND...: runs the command, and writes its peak RSS in bytes to the file. */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int count, char **arguments)
{
    pid_t child = count > 2 ? fork() : -1;
    if (!child) {
        execvp(arguments[2], arguments + 2);
        _exit(127);
    }
    int status;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) < 0 || status)
        return 1;
    FILE *file = fopen(arguments[1], "w");
    if (!file)
        return 1;
    fprintf(file, "%ld\n", usage.ru_maxrss * 1024);
    return fclose(file) != 0;
}
