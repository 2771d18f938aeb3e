#include "cli/client/client.h"
#include "cli/commands.h"
#include "cli/input/input.h"
#include "cli/output/verdict.h"

#include <inttypes.h>
#include <unistd.h>

enum {
    PAGE_SIZE = 100
};

struct progress {
    bool is_shown;
    int64_t judged, erased, total;
    const cJSON *weakens;
};

static int64_t count_in(const cJSON *page, const char *key)
{
    int64_t count;

    return json_to_int64(json_get(page, key), &count) && count >= 0 && count <= INT32_MAX ? count
                                                                                          : 0;
}

static void note_page(void *context, const cJSON *page)
{
    struct progress *progress = context;

    progress->judged += count_in(page, "judged");
    progress->erased += count_in(page, "erased");
    progress->total = count_in(page, "total");
    progress->weakens = json_get(page, "weakens");
    if (progress->is_shown)
        fprintf(stderr, "\rreplayed %" PRId64 " of %" PRId64 " attempts", progress->judged,
                progress->total);
}

static const char *result_of(struct arena *arena, const cJSON *change, const char *when)
{
    const cJSON *result = json_get(change, when);

    return arena_printf(arena, "%s (%s)", output_field(arena, result, "verdict"),
                        output_field(arena, result, "outcome"));
}

static void print_report(struct arena *arena, const char *path, const cJSON *report)
{
    const cJSON *changes = json_get(report, "items");

    JSON_EACH (change, changes) {
        output_line(arena, stdout, "%s, round %s, attempt %s: was %s, would be %s",
                    output_subject(arena, change), output_field(arena, change, "round"),
                    output_field(arena, change, "attempt"), result_of(arena, change, "was"),
                    result_of(arena, change, "now"));
        output_line(arena, stdout, "  handoff %s, version %s, at %s",
                    output_field(arena, change, "handoff"), output_field(arena, change, "version"),
                    output_field(arena, change, "at"));
        verdict_print_failures(arena, stdout, "  ", json_get(change, "failures"));
    }
    output_line(arena, stdout, "%s: %zu of %s would change", path, json_count(changes),
                output_count(arena, (size_t)count_in(report, "judged"), "attempt"));
    if (count_in(report, "erased") > 0)
        output_line(arena, stdout,
                    "  not judged: %s whose evidence, or whose upstream's, is erased",
                    output_count(arena, (size_t)count_in(report, "erased"), "attempt"));
    output_weakens(arena, stdout, report);
}

static cJSON *fetch_report(struct client *client, const struct contract *draft, struct error *err)
{
    struct arena *arena = client->call->arena;
    const struct client_request request = {
        .method = "POST",
        .path = arena_printf(arena, "/v1/contracts/%s/replay?limit=%d",
                             client_escape(arena, draft->name), PAGE_SIZE),
        .body = draft->document,
        .expects = "judged",
    };
    struct progress progress = {.is_shown = isatty(STDERR_FILENO)};
    cJSON *changes = client_list(client, &request, note_page, &progress, err);
    cJSON *report = json_object(arena);

    if (progress.is_shown)
        fputs("\r\033[K", stderr);
    if (!changes)
        return NULL;
    json_set_int(arena, report, "total", progress.total);
    json_set_int(arena, report, "judged", progress.judged);
    json_set_int(arena, report, "erased", progress.erased);
    json_set(arena, report, "weakens", json_share(arena, progress.weakens));
    json_set(arena, report, "items", changes);
    return report;
}

static bool replay(struct command_call *call, struct error *err)
{
    const char *path = call->arguments.operands[0];
    const struct contract *draft = input_contract(call->arena, path, err);
    struct client client;

    if (!draft || !client_open(call, &client, err))
        return false;
    const cJSON *report = fetch_report(&client, draft, err);
    if (!report)
        return false;
    if (json_count(json_get(report, "items")) > 0)
        call->status = STATUS_REFUSED;
    if (!output_json(call, report))
        print_report(call->arena, path, report);
    return true;
}

static const struct option options[] = {CLIENT_OPTIONS, {0}};

const struct command command_replay = {
    .name = "replay",
    .summary = "Judge stored attempts by a draft, and list those that would change",
    .details = "DRAFT is a contract file with the name of a published contract. Nothing is\n"
               "published or changed. The exit status is 1 if any attempt would change.",
    .example = "replay research-to-writer.yaml",
    .syntax = {"DRAFT", options},
    .run = replay,
};
