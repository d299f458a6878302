/* What the command says on stderr, and its exit statuses. */
#ifndef REDSPY_BASE_MESSAGE_H
#define REDSPY_BASE_MESSAGE_H

enum status { STATUS_OK = 0, STATUS_CHECK_FAILED = 1, STATUS_TROUBLE = 2 };

/* One line that starts with "redspy: ". Control bytes are escaped, so arguments may be anything. */
__attribute__((format(printf, 1, 2))) void message_print(const char *format, ...);

/* The same, and then exits with STATUS_TROUBLE. */
__attribute__((format(printf, 1, 2), noreturn)) void message_fail(const char *format, ...);

#endif
