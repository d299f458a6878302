/*
 * A timer's signal draws the line, so it also shows while one large file or binary is being read.
 */
#include "base/progress.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define CLEAR_LINE "\r\033[K"

enum { REDRAW_NS = 200 * 1000 * 1000 };

static timer_t timer;
static bool started;
static char line[80];
static _Atomic size_t line_length; /* 0 while the line is hidden or being changed */
static _Atomic bool drawn;

static void draw(int number)
{
    (void)number;
    int saved = errno;
    if (line_length && tcgetpgrp(STDERR_FILENO) == getpgrp() &&
        write(STDERR_FILENO, line, line_length) > 0)
        drawn = true;
    errno = saved;
}

void progress_start(void)
{
    const char *terminal = getenv("TERM");
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN};
    if (started || !isatty(STDERR_FILENO) || (terminal && !strcmp(terminal, "dumb")) ||
        timer_create(CLOCK_MONOTONIC, &event, &timer))
        return;
    started = true;
    sigaction(SIGRTMIN, &(struct sigaction){.sa_handler = draw, .sa_flags = SA_RESTART}, NULL);
    /* The library starts the command with most signals blocked. */
    sigset_t ours;
    sigemptyset(&ours);
    sigaddset(&ours, SIGRTMIN);
    sigprocmask(SIG_UNBLOCK, &ours, NULL);
    const struct itimerspec times = {.it_value.tv_sec = 1, .it_interval.tv_nsec = REDRAW_NS};
    timer_settime(timer, 0, &times, NULL);
}

void progress_step(const char *activity, size_t done, size_t total)
{
    if (!started)
        return;
    line_length = 0;
    if (total)
        snprintf(line, sizeof line, CLEAR_LINE "redspy: %s, %zu of %zu", activity, done + 1, total);
    else
        snprintf(line, sizeof line, CLEAR_LINE "redspy: %s", activity);
    line_length = strlen(line);
}

void progress_hide(void)
{
    line_length = 0;
    if (atomic_exchange(&drawn, false)) {
        fputs(CLEAR_LINE, stderr);
        fflush(stderr);
    }
}

void progress_stop(void)
{
    progress_hide();
    if (started)
        timer_delete(timer);
    started = false;
}
