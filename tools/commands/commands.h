/* The subcommands, each in a file of its own. */
#ifndef REDSPY_COMMANDS_COMMANDS_H
#define REDSPY_COMMANDS_COMMANDS_H

#include "commands/command.h"

extern const struct command run_command;
extern const struct command snapshot_command;
extern const struct command report_command;
extern const struct command functions_command;
extern const struct command filter_command;
extern const struct command diff_command;
extern const struct command check_command;
extern const struct command finish_command;

#endif
