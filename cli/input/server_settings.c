#include "cli/input/server_settings.h"

bool server_settings_read(const struct command_call *call, struct settings *settings,
                          struct error *err)
{
    static const char *const shared[] = {"config", "data", "db"};
    char *words[COUNT(shared)];
    struct settings_input input = {.arguments = words, .variable = options_variable};

    for (size_t i = 0; i < COUNT(shared); i++) {
        const char *value = options_value(&call->arguments, shared[i]);
        if (value)
            words[input.count++] = arena_printf(call->arena, "--%s=%s", shared[i], value);
    }
    return settings_read(call->arena, &input, settings, err);
}
