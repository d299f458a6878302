#include "commands/command.h"

#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/phrase.h"
#include "base/progress.h"
#include "profile/paths.h"

enum { FIRST_LONG_CODE = 256 };

typedef LIST(struct flag) flag_list;

const char *command_make_new_folder(const struct arguments *arguments, const char *program)
{
    for (long number = getpid();; number++) {
        const char *folder =
            pool_format(arguments->pool, "redspy.%.64s.%ld", basename(program), number);
        if (mkdir(folder, 0777) == 0)
            return folder;
        if (errno != EEXIST)
            message_fail("cannot make a folder here: %s; name one with -o", strerror(errno));
    }
}

void command_print_version(void)
{
    puts("redspy " REDSPY_VERSION);
}

static flag_list all_flags(struct pool *pool, const struct command *command)
{
    flag_list flags = {0};
    for (const struct flag *flag = command->flags; flag && flag->name; flag++)
        *LIST_ADD(pool, flags) = *flag;
    *LIST_ADD(pool, flags) = (struct flag){"help", 'h', NULL, "show this help"};
    *LIST_ADD(pool, flags) = (struct flag){"version", 0, NULL, "show the version"};
    return flags;
}

static void print_help(const struct command *command, const flag_list *flags)
{
    printf("usage: redspy %s [flags] %s\n\n%s.\n\n", command->name, command->operands,
           command->summary);
    LIST_EACH (flag, *flags)
        printf("  %3s --%-20s %s\n", flag->letter ? phrase_format("-%c,", flag->letter).text : "",
               phrase_format("%s %s", flag->name, flag->value ? flag->value : "").text, flag->help);
    puts("\nThe manual is 'man redspy'.");
}

void command_refuse(const struct arguments *arguments, const char *format, ...)
{
    char cause[1024];
    va_list values;
    va_start(values, format);
    vsnprintf(cause, sizeof cause, format, values);
    va_end(values);
    message_fail("%s; see 'redspy %s --help'", cause, arguments->command->name);
}

static int code_of(const flag_list *flags, const struct flag *flag)
{
    return flag->letter ? flag->letter : FIRST_LONG_CODE + (int)(flag - flags->items);
}

static void parse(struct arguments *arguments, const flag_list *flags, int argc, char **argv)
{
    struct option *options = pool_allocate(arguments->pool, flags->count + 1, sizeof *options);
    const char *letters = arguments->command->wraps ? "+:" : ":";
    LIST_EACH (flag, *flags) {
        options[flag - flags->items] = (struct option){
            flag->name, flag->value ? required_argument : no_argument, NULL, code_of(flags, flag)};
        if (flag->letter)
            letters = pool_format(arguments->pool, "%s%c%s", letters, flag->letter,
                                  flag->value ? ":" : "");
    }
    for (int code; (code = getopt_long(argc, argv, letters, options, NULL)) != -1;) {
        if (code == ':')
            command_refuse(arguments, "%s needs a value", argv[optind - 1]);
        if (code == '?' && optopt && strncmp(argv[optind - 1], "--", 2) != 0)
            command_refuse(arguments, "unknown flag -%c", optopt);
        if (code == '?')
            command_refuse(arguments, "unknown flag %s", argv[optind - 1]);
        LIST_EACH (flag, *flags)
            if (code == code_of(flags, flag))
                *LIST_ADD(arguments->pool, arguments->flags) =
                    (struct given_flag){flag->name, flag->value ? optarg : ""};
    }
    arguments->operands = argv + optind;
    arguments->operand_count = (size_t)(argc - optind);
}

int command_execute(const struct command *command, int argc, char **argv)
{
    static struct pool pool;
    struct arguments arguments = {.command = command, .pool = &pool};
    flag_list flags = all_flags(&pool, command);
    parse(&arguments, &flags, argc, argv);
    int status = STATUS_OK;
    if (command_flag(&arguments, "help"))
        print_help(command, &flags);
    else if (command_flag(&arguments, "version"))
        command_print_version();
    else
        status = command->run(&arguments);
    progress_stop();
    pool_release(&pool);
    return status;
}

const char *command_flag(const struct arguments *arguments, const char *name)
{
    const char *value = NULL;
    LIST_EACH (flag, arguments->flags)
        if (!strcmp(flag->name, name))
            value = flag->value;
    return value;
}

static const char *output_name(const struct arguments *arguments)
{
    const char *name = command_flag(arguments, "output");
    return name && strcmp(name, "-") != 0 ? name : NULL;
}

bool command_output_has_suffix(const struct arguments *arguments, const char *suffix)
{
    const char *name = output_name(arguments), *dot = name ? strrchr(name, '.') : NULL;
    return dot && !strcasecmp(dot + 1, suffix);
}

/* Anything but a file may end up on the terminal, as a pager's input does. */
static FILE *with_progress(FILE *out)
{
    struct stat status;
    if (!fstat(fileno(out), &status) && S_ISREG(status.st_mode))
        progress_step("writing the report", 0, 0);
    return out;
}

FILE *command_open_output(const struct arguments *arguments)
{
    const char *name = output_name(arguments);
    if (!name)
        return with_progress(stdout);
    if (paths_is_profile(name))
        command_refuse(arguments, "%s is a profile's name; give --output another", name);
    /* Reports hold values from the program's memory, as profiles do. */
    int file = open(name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    FILE *out = file < 0 ? NULL : fdopen(file, "w");
    if (!out)
        message_fail("cannot write %s: %s", name, strerror(errno));
    return with_progress(out);
}

int command_close_output(const struct arguments *arguments, FILE *out)
{
    bool failed = fflush(out) || ferror(out);
    if (out != stdout && fclose(out))
        failed = true;
    if (!failed || errno == EPIPE)
        return STATUS_OK;
    const char *name = output_name(arguments);
    message_print("cannot write %s: %s", name ? name : "the output", strerror(errno));
    return STATUS_TROUBLE;
}

void command_make_folder(const struct arguments *arguments, const char *folder)
{
    if (!*folder)
        command_refuse(arguments, "the output folder's name is empty");
    char *path = pool_format(arguments->pool, "%s/", folder);
    int error = 0;
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        error = mkdir(path, 0777) && errno != EEXIST ? errno : 0;
    }
    if (access(path, W_OK | X_OK))
        message_fail("cannot write to the folder %s: %s; name another with -o", folder,
                     strerror(error ? error : errno));
}
