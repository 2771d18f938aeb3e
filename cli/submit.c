#include "cli/client.h"
#include "cli/commands.h"
#include "cli/input.h"
#include "cli/verdict.h"

static bool check_options(const struct arguments *arguments, struct error *err)
{
    if (!options_has(arguments, "token-only"))
        return true;
    if (options_has(arguments, "preflight"))
        return FAIL(err, ERR_INVALID_REQUEST, "--preflight gives no token for --token-only");
    return !options_has(arguments, "json") ||
           FAIL(err, ERR_INVALID_REQUEST, "give either --token-only or --json");
}

static cJSON *read_submission(const struct call *call, struct error *err)
{
    struct arena *arena = call->arena;
    const char *name = call->arguments.operands[0];
    cJSON *body = json_object(arena);

    if (!options_check_text(name, "NAME", err))
        return NULL;
    cJSON *evidence = input_evidence(arena, call->arguments.operands[1], err);
    if (!evidence)
        return NULL;
    json_set_string(arena, body, "contract", name);
    json_set_string(arena, body, "subject", options_value(&call->arguments, "subject"));
    json_set(arena, body, "evidence", evidence);
    return body;
}

static void print_answer(const struct call *call, const cJSON *handoff)
{
    bool token_only = options_has(&call->arguments, "token-only");
    const char *token = json_text(json_get(handoff, "token"));

    if (output_json(call, handoff))
        return;
    /* A script's log gets the feedback, and its variable gets the token or nothing. */
    verdict_print(call->arena, token_only ? stderr : stdout, handoff);
    if (token)
        output_line(call->arena, stdout, "%s%s", token_only ? "" : "  token ", token);
}

static bool submit(struct call *call, struct error *err)
{
    struct client_request request = {
        .method = "POST",
        .path =
            options_has(&call->arguments, "preflight") ? "/v1/handoffs/preflight" : "/v1/handoffs",
        .idempotency_key = options_value(&call->arguments, "idempotency-key"),
        .expects = "state",
    };
    struct client client;

    if (!check_options(&call->arguments, err) || !client_open(call, &client, err))
        return false;
    request.body = read_submission(call, err);
    const cJSON *handoff = request.body ? client_send(&client, &request, err) : NULL;
    if (!handoff)
        return false;
    call->status = verdict_status(handoff);
    print_answer(call, handoff);
    return true;
}

static const struct option options[] = {
    CLIENT_OPTION_SUBJECT,
    {.name = "preflight", .help = "a dry run: no attempt is used and no token given"},
    {.name = "idempotency-key", .value = "KEY", .help = "sent again, it gets the first answer"},
    {.name = "token-only", .help = "print just the token; the rest goes to standard error"},
    CLIENT_OPTIONS,
    {0},
};

const struct command command_submit = {
    .name = "submit",
    .summary = "Submit evidence, and get a token or feedback",
    .details = "NAME is the name of a published contract. EVIDENCE is a file, or - for standard\n"
               "input. Text that is not JSON counts as one JSON string.",
    .example = "submit research-to-writer answer.txt --subject post-42 --token-only",
    .syntax = {"NAME EVIDENCE", options},
    .run = submit,
};
