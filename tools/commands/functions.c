/* redspy functions */
#include "findings/functions.h"
#include "base/phrase.h"
#include "commands/commands.h"
#include "commands/load.h"

static int functions(const struct arguments *arguments)
{
    struct model model = {0};
    path_list files = load_paths(arguments, arguments->operands, arguments->operand_count);
    load_model(arguments, &files, READER_CALL_PATHS, &model);
    function_list names = functions_list(&model);
    for (size_t i = 0; i < names.count; i++) {
        printf("%zu\t", i + 1);
        phrase_write(stdout, names.items[i]);
        putchar('\n');
    }
    model_release(&model);
    return command_close_output(arguments, stdout);
}

static const struct flag flags[] = {LOAD_FLAG_RAW_NAMES, {0}};

const struct command functions_command = {
    .name = "functions",
    .operands = "[PATH...]",
    .summary = "List the functions in profiles, with the IDs that filter takes",
    .flags = flags,
    .run = functions,
};
