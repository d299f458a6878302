#include "base/message.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/phrase.h"
#include "base/progress.h"

/* Uses no heap, since it also reports that there is none left. */
static void print(const char *format, va_list arguments)
{
    char line[8192];
    vsnprintf(line, sizeof line, format, arguments);
    progress_hide();
    fputs("redspy: ", stderr);
    phrase_write(stderr, line);
    fputc('\n', stderr);
}

void message_print(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print(format, arguments);
    va_end(arguments);
}

void message_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print(format, arguments);
    va_end(arguments);
    exit(STATUS_TROUBLE);
}
