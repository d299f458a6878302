/* The subcommands, each in a file of its own. */
#ifndef REDSPY_COMMANDS_COMMANDS_H
#define REDSPY_COMMANDS_COMMANDS_H

#include "commands/command.h"

extern const struct command report_command;

#endif
