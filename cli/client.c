#include "cli/client.h"

#include "base/encoding.h"
#include "base/json_print.h"
#include "base/json_read.h"
#include "base/percent.h"
#include "cli/output.h"
#include "system/file.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    TIMEOUT_MS = 120 * 1000,
    MAX_ANSWER_SIZE = 512 * 1024 * 1024,
    MAX_KEY_FILE_SIZE = 4096,
    /* An answer holds values from outside some levels down. */
    MAX_ANSWER_DEPTH = 2 * JSON_MAX_DEPTH,
};

const char *client_escape(struct arena *arena, const char *text)
{
    struct text out = {.arena = arena};

    percent_encode(&out, text);
    return text_string(&out);
}

/* CI systems set a variable with no value to "". */
static const char *variable(const char *name)
{
    const char *value = getenv(name);

    return value && *value ? value : NULL;
}

static bool read_url(struct client *client, struct error *err)
{
    const char *given = options_value(&client->call->arguments, "url");
    const char *url = given ? given : variable("HANDGATE_URL");

    url = url ? url : CLIENT_DEFAULT_URL;
    bool is_http = strncasecmp(url, "http://", 7) == 0 || strncasecmp(url, "https://", 8) == 0;
    size_t size = strlen(url);
    if (!is_http || strpbrk(url, "?#") || text_ends_with(url, "://"))
        return FAIL(err, ERR_INVALID_REQUEST, "%s must be a URL such as %s, with no query",
                    given ? "--url" : "HANDGATE_URL", CLIENT_DEFAULT_URL);
    while (url[size - 1] == '/')
        size--;
    client->url = arena_strndup(client->call->arena, url, size);
    return true;
}

static bool use_key(struct client *client, struct bytes key, const char *source, struct error *err)
{
    while (key.size > 0 && isspace((unsigned char)key.data[key.size - 1]))
        key.size--;
    while (key.size > 0 && isspace((unsigned char)*key.data))
        key = (struct bytes){key.data + 1, key.size - 1};

    size_t good = 0;
    while (good < key.size && isgraph((unsigned char)key.data[good]))
        good++;
    if (good == 0 || good < key.size)
        return FAIL(err, ERR_INVALID_REQUEST, "%s must hold one API key and nothing else", source);
    client->authorization = arena_printf(client->call->arena, "Bearer %.*s", (int)good, key.data);
    return true;
}

static bool read_key(struct client *client, struct error *err)
{
    struct arena *arena = client->call->arena;
    const char *path = options_value(&client->call->arguments, "key-file");
    const char *key = variable("HANDGATE_KEY");
    struct bytes raw, text;

    if (!path)
        return !key || use_key(client, bytes_of(key), "HANDGATE_KEY", err);
    if (!file_read(arena, path, MAX_KEY_FILE_SIZE, &raw, err) ||
        !encoding_decode(arena, raw, &text, err))
        return FAIL(err, ERR_INVALID_REQUEST, "--key-file: %s", err->message);
    return use_key(client, text, path, err);
}

bool client_open(const struct call *call, struct client *client, struct error *err)
{
    *client = (struct client){.call = call, .http = http_client_new(call->arena, err)};
    return client->http && read_url(client, err) && read_key(client, err);
}

static cJSON *read_json(struct arena *arena, const struct http_client_response *response)
{
    struct error ignored;

    return json_read_with(arena, response->body,
                          (struct json_options){.max_depth = MAX_ANSWER_DEPTH}, &ignored);
}

static bool fail_as_stranger(const struct client *client, int status, struct error *err)
{
    return FAIL(err, ERR_COULD_NOT_CHECK,
                "%s answered with the status %d, but not as Handgate does%s", client->url, status,
                status / 100 == 3 ? "; redirects are not followed" : "");
}

static bool fail_with_problem(struct client *client, const struct http_client_response *response,
                              struct error *err)
{
    struct arena *arena = client->call->arena;
    const cJSON *problem = read_json(arena, response);
    const char *code = json_text(json_get(problem, "code"));
    int status = response->status;

    if (!code)
        return fail_as_stranger(client, status, err);
    client->problem = problem;
    output_json(client->call, problem);

    enum error_code kind = status >= 500                   ? ERR_COULD_NOT_CHECK
                           : status == 400                 ? ERR_INVALID_REQUEST
                           : text_equal(code, "escalated") ? ERR_ESCALATED
                                                           : ERR_FORBIDDEN;
    bool lacks_key = (status == 401 || status == 403) && !client->authorization;
    return FAIL(err, kind, "%s (%s)%s", output_field(arena, problem, "detail"), code,
                lacks_key ? "; set HANDGATE_KEY or use --key-file" : "");
}

/* Succeeds with any response that is no problem. */
static bool exchange(struct client *client, const struct client_request *request,
                     struct http_client_response *response, struct error *err)
{
    struct arena *arena = client->call->arena;
    const struct http_client_header headers[] = {
        {"Authorization", client->authorization},
        {"Content-Type", request->body ? "application/json" : NULL},
        {"Idempotency-Key", request->idempotency_key},
        {"Prefer", request->prefers_async ? "respond-async" : NULL},
    };
    struct http_client_request sent = {
        .method = request->method,
        .url = arena_printf(arena, "%s%s", client->url, request->path),
        .headers = headers,
        .header_count = COUNT(headers),
        .timeout_ms = TIMEOUT_MS,
        .max_size = MAX_ANSWER_SIZE,
    };

    client->problem = NULL;
    if (request->body)
        sent.body = bytes_of(json_print(arena, request->body, JSON_COMPACT));
    if (!http_client_send(client->http, arena, &sent, response, err))
        return err->code == ERR_COULD_NOT_CHECK &&
               FAIL(err, err->code, "no answer from the server at %s: %s", client->url,
                    err->message);
    client->status = response->status;
    if (text_starts_with(response->content_type, "application/problem+json"))
        return fail_with_problem(client, response, err);
    return true;
}

const cJSON *client_send(struct client *client, const struct client_request *request,
                         struct error *err)
{
    struct http_client_response response;

    if (!exchange(client, request, &response, err))
        return NULL;
    const cJSON *answer = read_json(client->call->arena, &response);
    if ((response.status / 100 == 2 || response.status == 422) &&
        json_get(answer, request->expects))
        return answer;
    fail_as_stranger(client, response.status, err);
    return NULL;
}

const char *client_get_markdown(struct client *client, const char *path, struct error *err)
{
    struct http_client_response response;

    if (!exchange(client, &(struct client_request){.method = "GET", .path = path}, &response, err))
        return NULL;
    if (response.status == 200 && text_starts_with(response.content_type, "text/markdown"))
        return encoding_to_string(client->call->arena, response.body);
    fail_as_stranger(client, response.status, err);
    return NULL;
}

cJSON *client_list(struct client *client, const struct client_request *request,
                   void (*watch)(void *context, const cJSON *page), void *context,
                   struct error *err)
{
    struct arena *arena = client->call->arena;
    struct client_request next = *request;
    cJSON *items = json_array(arena);

    for (const cJSON *page; (page = client_send(client, &next, err));) {
        const char *cursor = output_field(arena, page, "next"), *last = next.path;
        JSON_EACH (item, json_get(page, "items"))
            json_append(arena, items, json_share(arena, item));
        if (watch)
            watch(context, page);
        if (!*cursor)
            return items;
        next.path =
            arena_printf(arena, "%s%ccursor=%s", request->path,
                         strchr(request->path, '?') ? '&' : '?', client_escape(arena, cursor));
        if (text_equal(next.path, last)) {
            error_set(err, ERR_COULD_NOT_CHECK, "%s gave the same page twice", client->url);
            break;
        }
    }
    return NULL;
}
