#include "cli/commands.h"

/* In the order of `handgate --help`. */
static const struct command *const commands[] = {
    &command_serve,       &command_check,     &command_publish,     &command_open, &command_submit,
    &command_keys_create, &command_keys_list, &command_keys_revoke, NULL,
};

int main(int count, char **words)
{
    return command_dispatch(commands, count - 1, words + 1);
}
