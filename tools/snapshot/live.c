#include "snapshot/live.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/message.h"
#include "base/phrase.h"
#include "watch/remote.h"

static const char *read_whole(struct pool *pool, FILE *file)
{
    char *text = NULL;
    size_t capacity = 0;
    const char *copy =
        pool_copy(pool, file && getdelim(&text, &capacity, '\0', file) > 0 ? text : "");
    free(text);
    if (file)
        fclose(file);
    return copy;
}

static long number_after(const char *status, const char *label)
{
    const char *line = strstr(status, label);
    return line ? strtol(line + strlen(label), NULL, 10) : -1;
}

__attribute__((noreturn)) static void explain_refusal(struct pool *pool, pid_t pid,
                                                      const char *status)
{
    struct stat memory = {0};
    stat(phrase_format("/proc/%d/mem", pid).text, &memory);
    long owner = number_after(status, "\nUid:");
    long scope =
        strtol(read_whole(pool, fopen("/proc/sys/kernel/yama/ptrace_scope", "re")), NULL, 10);
    if (scope == 3)
        message_fail("cannot read process %d: Yama forbids it until the next boot "
                     "(kernel.yama.ptrace_scope is 3); read a core of it with --core",
                     pid);
    if (!geteuid())
        message_fail("cannot read process %d: root lacks CAP_SYS_PTRACE here, or a security module "
                     "refuses; in a container, add that capability or run redspy outside",
                     pid);
    if (owner != (long)geteuid())
        message_fail(
            "cannot read process %d: its owner is user %ld; run redspy as that user or with sudo",
            pid, owner);
    if (memory.st_uid != geteuid())
        message_fail("cannot read process %d: it is non-dumpable, as after a change of user; run "
                     "redspy with sudo",
                     pid);
    if (scope)
        message_fail("cannot read process %d: Yama allows that only to its ancestors or to root "
                     "(kernel.yama.ptrace_scope is %ld); run redspy with sudo, or set that to 0",
                     pid, scope);
    message_fail("cannot read process %d: it has another group or more capabilities than you, or a "
                 "security module refuses; run redspy with sudo",
                 pid);
}

static uintptr_t read_entry(pid_t pid)
{
    Elf64_auxv_t item = {0};
    FILE *file = remote_file(pid, "auxv");
    while (file && fread(&item, sizeof item, 1, file) == 1 && item.a_type != AT_ENTRY)
        continue;
    if (file)
        fclose(file);
    return item.a_type == AT_ENTRY ? item.a_un.a_val : 0;
}

void live_open(struct subject *subject, pid_t pid)
{
    struct pool *pool = &subject->pool;
    const char *status = read_whole(pool, remote_file(pid, "status"));
    if (!*status)
        message_fail("there is no process %d", pid);
    if (number_after(status, "\nTgid:") != pid)
        message_fail("%d is a thread; its process is %ld", pid, number_after(status, "\nTgid:"));
    if (number_after(status, "\nVmRSS:") < 0)
        message_fail("process %d has no memory to read: it has ended, its first thread has, or it "
                     "is the kernel's",
                     pid);
    int memory = open(phrase_format("/proc/%d/mem", pid).text, O_RDONLY | O_CLOEXEC);
    int pagemap =
        memory < 0 ? -1 : open(phrase_format("/proc/%d/pagemap", pid).text, O_RDONLY | O_CLOEXEC);
    if (pagemap < 0 && (errno == EACCES || errno == EPERM))
        explain_refusal(pool, pid, status);
    if (pagemap < 0)
        message_fail("cannot read process %d: %s", pid, strerror(errno));

    struct remote *remote = POOL_NEW(pool, struct remote);
    remote_adopt(remote, memory, pagemap, -1);
    subject->memory = &remote->source;
    subject->smaps = read_whole(pool, remote_file(pid, "smaps"));
    subject->root = pool_format(pool, "/proc/%d/root", pid);
    subject->executable = pool_format(pool, "/proc/%d/exe", pid);
    subject->entry = read_entry(pid);
    subject->pid = pid;
    subject->is_running = true;
    subject->parent_pid = (pid_t)number_after(status, "\nPPid:");
    subject->command = remote_command(pool, pid);
    /* A server may have written a title over its arguments. */
    size_t words = 0;
    LIST_EACH (word, subject->command)
        words += **word != '\0';
    char *title = words == 1 && access(subject->command.items[0], F_OK)
                      ? pool_copy(pool, subject->command.items[0])
                      : NULL;
    subject->command.count = title ? 0 : subject->command.count;
    for (char *word; title && (word = strsep(&title, " "));)
        if (*word)
            *LIST_ADD(pool, subject->command) = word;
    subject_begin(subject);
}

bool live_is_there(struct subject *subject)
{
    char byte;
    return source_copy(subject->memory, &byte, 0, 1) >= 0;
}
