/* Subcommands: what each declares, and the parsing and help that all share. */
#ifndef REDSPY_COMMANDS_COMMAND_H
#define REDSPY_COMMANDS_COMMAND_H

#include <stdbool.h>
#include <stdio.h>

#include "base/message.h"
#include "base/pool.h"

struct flag {
    const char *name;  /* without the dashes */
    char letter;       /* or 0 */
    const char *value; /* what help calls its value; NULL if it takes none */
    const char *help;
};

struct given_flag {
    const char *name, *value;
};

struct arguments {
    const struct command *command;
    struct pool *pool;             /* lasts until the command returns */
    LIST(struct given_flag) flags; /* in the order given, repeats too */
    char **operands;               /* end with NULL */
    size_t operand_count;
};

struct command {
    const char *name, *operands, *summary;
    const struct flag *flags; /* end with a NULL name; --help and --version are added */
    bool wraps;               /* flags end at the first operand, which starts another command */
    int (*run)(const struct arguments *arguments); /* returns the exit status */
};

/* Parses argv, whose first word is the command's name, and runs the command. */
int command_execute(const struct command *command, int argc, char **argv);

/* The value last given for a flag ("" if it takes none), or NULL. */
const char *command_flag(const struct arguments *arguments, const char *name);

/* Says what is wrong and where help is, and exits with STATUS_TROUBLE. */
__attribute__((format(printf, 2, 3), noreturn)) void
command_refuse(const struct arguments *arguments, const char *format, ...);

/* Whether --output ends in a dot and this, in either case. */
bool command_output_has_suffix(const struct arguments *arguments, const char *suffix);

/* The file that --output names, or else stdout. Exits if it cannot be made. */
FILE *command_open_output(const struct arguments *arguments);
/* Returns the exit status, having said so if anything was lost. */
int command_close_output(const struct arguments *arguments, FILE *out);

/* Makes a folder and its parents. Exits unless it can then be written to. */
void command_make_folder(const struct arguments *arguments, const char *folder);

/* Makes one here that is named after the program. */
const char *command_make_new_folder(const struct arguments *arguments, const char *program);

void command_print_version(void);

#endif
