/* The redspy command: finds the subcommand. */
#include <jansson.h>
#include <string.h>

#include "base/arena.h"
#include "commands/commands.h"
#include "examine/host.h"

static const struct command *const commands[] = {
    &run_command,   &snapshot_command,  &report_command, &diff_command,
    &check_command, &functions_command, &filter_command, &finish_command,
};

static void print_help(FILE *out)
{
    fputs("usage: redspy COMMAND [flags] ...\n\n"
          "Finds redundant values in the memory of a running program.\n\n",
          out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\nStart with 'redspy run -- ./program'. 'redspy COMMAND --help' lists a command's "
          "flags,\nand 'redspy --version' shows the version. The manual is 'man redspy'.\n",
          out);
}

static const struct command *find_command(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (!strcmp(name, commands[i]->name))
            return commands[i];
    message_fail("unknown command '%s'; see 'redspy --help', or profile a program with "
                 "'redspy run -- PROGRAM'",
                 name);
}

int main(int argc, char **argv)
{
    /* Unbuffered, a message would be a write for each character. */
    setvbuf(stderr, NULL, _IOLBF, 0);
    json_set_alloc_funcs(arena_allocate, arena_free);
    if (argc < 2) {
        print_help(stderr);
        return STATUS_TROUBLE;
    }
    if (!strcmp(argv[1], "--version")) {
        command_print_version();
        return STATUS_OK;
    }
    if (!strcmp(argv[1], "--examine") && argc == 3)
        return host_examine(argv[2]);
    if (!strcmp(argv[1], "help") && argc > 2)
        return command_execute(find_command(argv[2]), 2, (char *[]){argv[2], "--help", NULL});
    if (!strcmp(argv[1], "help") || !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h")) {
        print_help(stdout);
        return STATUS_OK;
    }
    return command_execute(find_command(argv[1]), argc - 1, argv + 1);
}
