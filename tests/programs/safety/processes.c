/* The ways in which processes begin and end. Each witness has a name of its own. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <spawn.h>
#include <sys/prctl.h>

#include "safety.h"

static char self[] = "/proc/self/exe";
static char *as_image[] = {self, "image", NULL};

static void image(void)
{
    witness("image");
    exit(0);
}

static void threaded_fork(void)
{
    witness("before");
    struct crowd *allocating = crowd_start(2, churn), *scanning = crowd_start(1, snapshot);
    for (int round = 0; round < 20; round++) {
        pid_t child = fork();
        if (!child) {
            churn();
            witness("child");
            exit(0);
        }
        CHECK(status_of(child) == 0);
    }
    crowd_stop(allocating);
    crowd_stop(scanning);
}

static void idle_child(void)
{
    filled(32 * MIB);
    snapshot();
    pid_t child = fork();
    if (!child)
        exit(0);
    CHECK(status_of(child) == 0);
}

static void spawning(void)
{
    witness("before");
    for (int fails = 0; fails < 2; fails++) {
        pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
        if (!child) {
            execv(fails ? "absent" : self, as_image);
            _exit(9);
        }
        SAY("%#x\n", status_of(child));
    }
    pid_t child;
    CHECK(posix_spawn(&child, self, NULL, NULL, as_image, environ) == 0 && status_of(child) == 0);
    CHECK(system("exit 3") == 3 << 8);
}

/* Neither runs the fork handlers. */
static void raw_forks(void)
{
    witness("before");
    for (int round = 0; round < 2; round++) {
        pid_t child = round ? _Fork() : (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
        if (!child) {
            churn();
            witness("unrecorded");
            exit(0);
        }
        CHECK(status_of(child) == 0);
    }
}

static void replacing(void)
{
    witness("before");
    CHECK(execl("absent", "absent", NULL) == -1 && errno == ENOENT);
    CHECK(execvp("absent", as_image) == -1 && errno == ENOENT);
    witness("between");
    SAY("replacing\n");
    execle(self, self, "image", NULL, environ);
}

/* The original process stays, so that the test knows when the daemons have ended. */
static void daemons(void)
{
    witness("before");
    CHECK(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
    for (int by_hand = 0; by_hand < 2; by_hand++) {
        if (fork())
            continue;
        if (by_hand ? setsid() < 0 || fork() : daemon(0, 0) != 0)
            _exit(0);
        CHECK(chdir("/") == 0);
        closefrom(0);
        witness("daemon");
        exit(0);
    }
    for (int status; wait(&status) > 0;)
        SAY("%#x\n", status);
}

static void *outlive(void *main_thread)
{
    pthread_join((pthread_t)main_thread, NULL);
    snapshot();
    witness("last");
    SAY("last thread\n");
    return NULL;
}

static void main_thread_exits(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, outlive, (void *)pthread_self());
    pthread_exit(NULL);
}

static void *exit_with_five(void *unused)
{
    (void)unused;
    exit(5);
}

static void ending(void)
{
    witness("last");
    printf("buffered\n");
    SAY("ending\n");
    limit(RLIMIT_CORE, 0);
    if (arguments[1]) {
        crowd_start(2, churn);
        crowd_start(1, snapshot);
    }
    const char *how = arguments[0];
    if (strcmp(how, "exit") == 0)
        exit(5);
    if (strcmp(how, "exit_in_thread") == 0)
        in_thread(exit_with_five, NULL);
    if (strcmp(how, "_exit") == 0)
        _exit(5);
    if (strcmp(how, "quick_exit") == 0)
        quick_exit(5);
    if (strcmp(how, "exit_group") == 0)
        syscall(SYS_exit_group, 5);
    if (strcmp(how, "abort") == 0)
        abort();
    if (strcmp(how, "crash") == 0)
        *(volatile int *)opaque(NULL) = 1;
    raise(SIGKILL);
}

static void say_child_ended(int number)
{
    SAY("signal %d\n", number);
}

static void wait_for_any_child(void)
{
    for (;;)
        if (waitpid(-1, NULL, WNOHANG) >= 0)
            SAY("there is a child\n");
}

/* The handler and the waiting thread are still there when the command starts. */
static void watching_children(void)
{
    signal(SIGCHLD, say_child_ended);
    crowd_start(1, wait_for_any_child);
}

static void ignoring_children(void)
{
    signal(SIGCHLD, SIG_IGN);
}

static void becoming_user_in_child(void)
{
    pid_t child = fork();
    if (!child)
        _exit(setuid(getuid()));
    SAY("status %d\n", status_of(child));
}

/* With a new size, no stack is reused, and a thread started in the child must allocate. */
static void forking_without_spare_stack(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 16 * MIB);
    CHECK(pthread_setattr_default_np(&attributes) == 0);
    becoming_user_in_child();
}

static void forking_in_vfork_child(void)
{
    /* NOLINTBEGIN(clang-analyzer-*): it is the subject */
    pid_t child = vfork();
    if (!child)
        _exit(fork() < 0);
    /* NOLINTEND(clang-analyzer-*) */
    CHECK(status_of(child) == 0);
}

/* Forbids a call that only redspy makes, in every thread, and then waits for all to end. */
static void confining_all_threads(void)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K,
                 strcmp(arguments[0], "clone3") ? SYS_getrusage : SYS_clone3, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    witness("before");
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,
                  &(struct sock_fprog){sizeof steps / sizeof *steps, steps}) == 0);
    usleep(50 * 1000);
    becoming_user_in_child();
    pthread_exit(NULL);
}

CASES(CASE(becoming_user_in_child), CASE(forking_without_spare_stack), CASE(forking_in_vfork_child),
      CASE(confining_all_threads), CASE(image), CASE(threaded_fork), CASE(idle_child),
      CASE(spawning), CASE(raw_forks), CASE(replacing), CASE(daemons), CASE(main_thread_exits),
      CASE(ending), CASE(watching_children), CASE(ignoring_children))
