/* Hosts that do as they like with descriptors, folders and limits. */
#include <poll.h>
#include <sys/stat.h>
#include <sys/time.h>

#include "safety.h"

static int create(const char *path)
{
    int file = open(path, O_RDWR | O_CREAT | O_TRUNC, 0600);
    CHECK(file >= 0);
    return file;
}

static void record(void)
{
    witness("recorded");
    snapshot();
}

static void closing_all(void)
{
    for (int round = 0; round < 3; round++) {
        SAY("descriptor %d\n", create("own"));
        record();
        SAY("descriptor %d\n", create("own"));
        closefrom(3);
    }
}

/* The test finds the file empty afterwards. */
static void covering_all(void)
{
    int own = create("own");
    record();
    for (int number = own + 1; number < 5000 && dup2(own, number) == number; number++)
        continue;
    record();
    for (int number = own + 1; number < 100; number++)
        close(number);
}

static void covering_beside_threads(void)
{
    limit(RLIMIT_NOFILE, 64);
    int own = create("own");
    struct crowd *crowd = crowd_start(2, record);
    for (int round = 0; round < 2000; round++) {
        int number = 63 - round % 4;
        CHECK(dup2(own, number) == number && close(number) == 0);
    }
    crowd_stop(crowd);
}

/* Neither another thread's snapshots nor those of our own thread take a number, even briefly. */
static void numbering(void)
{
    int expected = create("own"), surprises = 0;
    close(expected);
    struct crowd *crowd = arguments[0] ? crowd_start(1, record) : NULL;
    for (int round = 0; round < 1000000; round++) {
        int number = dup(STDOUT_FILENO);
        surprises += number != expected;
        close(number);
    }
    if (crowd)
        crowd_stop(crowd);
    SAY("%d surprises\n", surprises);
}

static void replacing_stderr(void)
{
    close(STDERR_FILENO);
    CHECK(create("own") == STDERR_FILENO);
    analyse("refused, with a warning", &(char){0});
}

/* Whoever reads stderr may be waiting for its end. */
static void closing_stderr(void)
{
    fclose(stderr);
    free(filled(32 * MIB));
    struct pollfd answer = {.fd = open("answer", O_RDWR), .events = POLLIN};
    SAY("answered: %d\n", poll(&answer, 1, 10 * 1000));
}

static void moving(void)
{
    CHECK(chdir("/") == 0);
}

static void dropping_privileges(void)
{
    record();
    struct crowd *crowd = crowd_start(2, snapshot);
    CHECK(setgid(65534) == 0 && setuid(65534) == 0);
    crowd_stop(crowd);
}

static void changing_root(void)
{
    record();
    CHECK(chroot(".") == 0);
}

static void many_records(void)
{
    for (int round = 0; round < 300; round++)
        witness("one of many");
}

static void size_limit(void)
{
    limit(RLIMIT_FSIZE, 20000);
    many_records();
}

static void interrupt_again(int number)
{
    (void)number;
    ualarm(100, 0);
}

static void interruptions(void)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = interrupt_again}, NULL);
    ualarm(100, 0);
    many_records();
}

static void nothing(void)
{
}

CASES(CASE(closing_all), CASE(covering_all), CASE(covering_beside_threads), CASE(numbering),
      CASE(replacing_stderr), CASE(closing_stderr), CASE(moving), CASE(dropping_privileges),
      CASE(changing_root), CASE(many_records), CASE(size_limit), CASE(interruptions), CASE(nothing))
