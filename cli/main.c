/* allot: the ledger from the command line. */
#include "cli/frame/command.h"

#define COMMAND(name) extern const Command name##_command;
#include "cli/commands.def"
#undef COMMAND

static const Command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "cli/commands.def"
    NULL,
};

int main(int argc, char **argv) {
    return command_dispatch(commands, argc, argv);
}
