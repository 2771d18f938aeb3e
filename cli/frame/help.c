#include "cli/frame/help.h"

void help_list(FILE *stream, const struct command *const *commands, const char *prefix)
{
    fprintf(stream, "Usage: handgate %sCOMMAND [ARGUMENT]...\n\n", prefix);
    if (!*prefix)
        fputs("Handgate checks what one worker left behind before the next one starts.\n\n",
              stream);
    fputs("Commands:\n", stream);
    for (; *commands; commands++)
        if (text_starts_with((*commands)->name, prefix))
            fprintf(stream, "  %-19s %s\n", (*commands)->name, (*commands)->summary);
    fputs("\n`handgate COMMAND --help` has a command's options and an example, and\n"
          "`handgate --version` the version.\n\n"
          "Exit status: 0 passed, 1 rejected or refused, 2 wrong usage or invalid contract,\n"
          "3 could not check or no server, 4 waiting on a person.\n",
          stream);
}

static const char *spelling(struct arena *arena, const struct option *option)
{
    return arena_printf(arena, "--%s%s%s", option->name, option->value ? " " : "",
                        option->value ? option->value : "");
}

void help_command(struct arena *arena, const struct command *command)
{
    const struct syntax *syntax = &command->syntax;

    printf("Usage: handgate %s", command->name);
    if (syntax->operands && !syntax->takes_command)
        printf(" %s", syntax->operands);
    for (const struct option *option = syntax->options; option->name; option++)
        if (option->required)
            printf(" %s", spelling(arena, option));
    printf(" [OPTION]...");
    if (syntax->takes_command)
        printf(" -- %s", syntax->operands);
    printf("\n\n%s.\n", command->summary);
    if (command->details)
        printf("\n%s\n", command->details);
    puts("\nOptions:");
    for (const struct option *option = syntax->options; option->name; option++)
        printf("  %-22s %s%s\n", spelling(arena, option), option->help,
               option->repeats ? " (repeatable)" : "");
    printf("\nExample:\n  handgate %s\n", command->example);
}
