#include "cli/client/client.h"
#include "cli/commands.h"
#include "cli/output/output.h"

static void print_each(struct arena *arena, const char *what, const cJSON *ids)
{
    JSON_EACH (id, ids)
        output_line(arena, stdout, "  %s %s", what, json_is_string(id) ? id->valuestring : "");
}

static bool erase(struct command_call *call, struct error *err)
{
    struct arena *arena = call->arena;
    const char *id = call->arguments.operands[0];
    cJSON *body = json_object(arena);

    if (!options_check_text(id, "ID", err))
        return false;
    json_set_string(arena, body, "reason", options_value(&call->arguments, "reason"));
    const struct client_request request = {
        .method = "POST",
        .path = arena_printf(arena, "/v1/handoffs/%s/erase", client_escape(arena, id)),
        .body = body,
        .expects = "erased_at",
    };
    const cJSON *erased = client_send_once(call, &request, err);
    if (!erased || output_json(call, erased))
        return erased;
    output_line(arena, stdout, "erased: handoff %s, which is %s",
                output_field(arena, erased, "handoff"), output_field(arena, erased, "state"));
    print_each(arena, "erased its copy, the rollback", json_get(erased, "copies"));
    print_each(arena, "removed quotations from", json_get(erased, "downstream"));
    return true;
}

static const struct option options[] = {
    {.name = "reason", .value = "TEXT", .required = true, .help = "why; it is kept in the record"},
    CLIENT_OPTIONS,
    {0},
};

const struct command command_erase = {
    .name = "erase",
    .summary = "Erase a handoff's evidence, with every copy and quotation",
    .details = "It takes an admin key, and cannot be undone. A handoff that is undecided is\n"
               "cancelled. The receipts stay, and the ledger still verifies.",
    .example = "erase 01941f29-7c00-7a3e-9f10-5b8e2d6c4a71 --reason 'It held a password'",
    .syntax = {"ID", options},
    .run = erase,
};
