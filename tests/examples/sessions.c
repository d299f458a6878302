/*
 * A service that forgets to drop expired sessions, for redspy-tutorial(7).
 *
 *     sessions start    serve on ./sessions.socket in the background, and print the process ID
 *     sessions COUNT    have that many users log in and out
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { IDLE_SECONDS = 600 };

struct session {
    struct session *next;
    long user;
    char token[104];
};

static struct session *sessions;

static void require(int succeeded, const char *what)
{
    if (!succeeded) {
        perror(what);
        exit(1);
    }
}

static void log_in(long user)
{
    struct session *session = calloc(1, sizeof *session);
    require(session != NULL, "calloc");
    session->user = user;
    snprintf(session->token, sizeof session->token, "%lx", random());
    session->next = sessions;
    sessions = session;
}

static void serve(int listener)
{
    for (long users = 0, count;;) {
        alarm(IDLE_SECONDS);
        int client = accept(listener, NULL, NULL);
        require(client >= 0 && read(client, &count, sizeof count) == sizeof count, "request");
        while (count-- > 0)
            log_in(++users);
        close(client);
    }
}

int main(int argc, char **argv)
{
    const struct sockaddr_un address = {AF_UNIX, "sessions.socket"};
    const struct sockaddr *name = (const struct sockaddr *)&address;
    int end = socket(AF_UNIX, SOCK_STREAM, 0);
    if (argc != 2) {
        fputs("usage: sessions start | sessions COUNT\n", stderr);
        return 2;
    }
    if (strcmp(argv[1], "start") != 0) {
        long count = strtol(argv[1], NULL, 10);
        require(!connect(end, name, sizeof address) && write(end, &count, sizeof count) > 0 &&
                    read(end, &count, sizeof count) == 0,
                address.sun_path);
        return 0;
    }
    unlink(address.sun_path);
    require(!bind(end, name, sizeof address) && !listen(end, 1), address.sun_path);
    pid_t server = fork();
    require(server >= 0, "fork");
    if (!server)
        serve(end);
    printf("%d\n", server);
    return 0;
}
