#include "server/serve.h"
#include "cli/commands.h"

const struct command command_serve = {
    .name = "serve",
    .summary = "Run the service",
    .main = serve_main,
};
