#include "base/utf8.h"
#include "cli/client.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "handoffs/keyring.h"
#include "server/admin_key.h"
#include "system/file.h"

#include <string.h>

enum {
    LARGEST_KEY_FILE = 4096
};

static const struct {
    const char *heading, *field;
} columns[] = {
    {"ID", "id"},         {"NAME", "name"},          {"ROLES", "roles"},
    {"RIGHTS", "rights"}, {"CREATED", "created_at"}, {"REVOKED", "revoked_at"},
};

static cJSON *list_of(const struct call *call, const char *option)
{
    const cJSON *values = options_values(&call->arguments, option);

    return values ? json_copy(call->arena, values) : json_array(call->arena);
}

static const cJSON *send_one(const struct call *call, const struct client_request *request,
                             struct error *err)
{
    struct client client;

    return client_open(call, &client, err) ? client_send(&client, request, err) : NULL;
}

static void show_new_key(const struct call *call, const cJSON *key)
{
    struct arena *arena = call->arena;

    if (output_json(call, key))
        return;
    output_line(arena, stderr, "created: %s, id %s; the key is shown only this once",
                output_field(arena, key, "name"), output_field(arena, key, "id"));
    output_line(arena, stdout, "%s", output_field(arena, key, "key"));
}

static bool create_key(struct call *call, struct error *err)
{
    struct arena *arena = call->arena;
    const char *name = call->arguments.operands[0];
    cJSON *body = json_object(arena);
    const struct client_request request = {
        .method = "POST", .path = "/v1/keys", .body = body, .expects = "key"};

    if (!options_check_text(name, "NAME", err))
        return false;
    json_set_string(arena, body, "name", name);
    json_set(arena, body, "roles", list_of(call, "role"));
    json_set(arena, body, "rights", list_of(call, "right"));
    const cJSON *key = send_one(call, &request, err);
    if (key)
        show_new_key(call, key);
    return key;
}

static bool revoke_key(struct call *call, struct error *err)
{
    struct arena *arena = call->arena;
    const struct client_request request = {
        .method = "DELETE",
        .path = arena_printf(arena, "/v1/keys/%s", client_escape(arena, *call->arguments.operands)),
        .expects = "revoked_at",
    };
    const cJSON *key = send_one(call, &request, err);

    if (key && !output_json(call, key))
        output_line(arena, stdout, "revoked: %s, id %s", output_field(arena, key, "name"),
                    output_field(arena, key, "id"));
    return key;
}

static bool rotate_signing_key(struct call *call, struct error *err)
{
    const struct client_request request = {
        .method = "POST", .path = "/v1/signing-keys/rotate", .expects = "keys"};
    const cJSON *set = send_one(call, &request, err), *keys = json_get(set, "keys");

    if (set && !output_json(call, set))
        output_line(call->arena, stdout, "rotated: %s signs from now on, and all %s verify",
                    output_field(call->arena, json_first(keys), "kid"),
                    output_count(call->arena, json_count(keys), "key"));
    return set;
}

static bool show_admin_key(struct call *call, struct error *err)
{
    struct arena *arena = call->arena;
    struct settings settings;
    struct bytes text;

    if (!client_read_server_settings(call, &settings, err))
        return false;
    const char *path = arena_printf(arena, "%s/admin.key", settings.data);
    if (!file_read(arena, path, LARGEST_KEY_FILE, &text, err))
        return FAIL(err, ERR_INVALID_REQUEST,
                    "%s; run this as the server's user, with its --data, after its first start",
                    err->message);
    const char *key = client_trim_secret(arena, text, path, "API key", err);
    if (!key)
        return false;
    cJSON *view = json_object(arena);
    json_set_string(arena, view, "key", key);
    if (!output_json(call, view))
        output_line(arena, stdout, "%s", key);
    return true;
}

static bool recover_admin_key(struct call *call, struct error *err)
{
    struct arena *arena = call->arena;
    struct settings settings;
    const cJSON *key = client_read_server_settings(call, &settings, err)
                           ? admin_key_recover(arena, &settings, err)
                           : NULL;

    if (key)
        show_new_key(call, key);
    return key;
}

static bool add_signing_key(struct call *call, struct error *err)
{
    struct arena *arena = call->arena;
    const char *path = call->arguments.operands[0];
    const struct keyring *keyring =
        keyring_add_to_file(arena, path, err) ? keyring_open(arena, path, err) : NULL;

    if (keyring && !output_json(call, keyring_public_view(arena, keyring)))
        output_line(arena, stdout, "added: %s", keyring_newest(keyring)->id);
    return keyring;
}

/* A NULL key stands for the row of headings. */
static const char *cell(struct arena *arena, const cJSON *key, size_t column)
{
    const char *text =
        key ? output_field(arena, key, columns[column].field) : columns[column].heading;

    return *text ? text_printable(arena, text, false) : "-";
}

static size_t width_of(const char *text)
{
    return utf8_count(text, strlen(text));
}

static void print_row(struct arena *arena, const cJSON *key, const size_t *widths)
{
    struct text line = {.arena = arena};

    for (size_t i = 0; i < COUNT(columns); i++) {
        const char *text = cell(arena, key, i);
        size_t gap = i + 1 < COUNT(columns) ? widths[i] - width_of(text) + 2 : 0;
        text_printf(&line, "%s%*s", text, (int)gap, "");
    }
    output_line(arena, stdout, "%s", text_string(&line));
}

static void print_table(struct arena *arena, const cJSON *keys)
{
    size_t widths[COUNT(columns)];

    for (size_t i = 0; i < COUNT(columns); i++) {
        widths[i] = width_of(columns[i].heading);
        JSON_EACH (key, keys) {
            size_t width = width_of(cell(arena, key, i));
            widths[i] = width > widths[i] ? width : widths[i];
        }
    }
    print_row(arena, NULL, widths);
    JSON_EACH (key, keys)
        print_row(arena, key, widths);
}

static bool list_keys(struct call *call, struct error *err)
{
    const struct client_request request = {.method = "GET", .path = "/v1/keys", .expects = "items"};
    struct client client;

    if (!client_open(call, &client, err))
        return false;
    cJSON *keys = client_list(&client, &request, NULL, NULL, err);
    if (!keys)
        return false;
    cJSON *all = json_object(call->arena);
    json_set(call->arena, all, "items", keys);
    if (!output_json(call, all))
        print_table(call->arena, keys);
    return true;
}

static const struct option create_options[] = {
    {.name = "role", .value = "ROLE", .repeats = true, .help = "a contract's `from` or `to`"},
    {.name = "right", .value = "RIGHT", .repeats = true, .help = "open, approve, read or admin"},
    CLIENT_OPTIONS,
    {0},
};

static const struct option client_options[] = {CLIENT_OPTIONS, {0}};

const struct command command_keys_create = {
    .name = "keys create",
    .summary = "Make an API key",
    .details = "The key alone goes to standard output, and cannot be shown again. The first key\n"
               "that is made ends keyless mode. This takes an admin key.",
    .example = "keys create research-agent --role researcher --key-file handgate-data/admin.key",
    .syntax = {"NAME", create_options},
    .run = create_key,
};

const struct command command_keys_list = {
    .name = "keys list",
    .summary = "List the API keys",
    .example = "keys list --key-file handgate-data/admin.key",
    .syntax = {NULL, client_options},
    .run = list_keys,
};

const struct command command_keys_revoke = {
    .name = "keys revoke",
    .summary = "Revoke an API key",
    .details = "`handgate keys list` shows the ids.",
    .example = "keys revoke 01941f29-7c00-7a3e-9f10-5b8e2d6c4a71",
    .syntax = {"ID", client_options},
    .run = revoke_key,
};

// clang-format off
#define OPTION_DATA_FOLDER                                                                         \
    {.name = "data", .value = "DIR", .is_path = true,                                              \
     .help = "the data folder (default: $HANDGATE_DATA, or as for `serve`)"}
// clang-format on

static const struct option show_admin_options[] = {
    OPTION_DATA_FOLDER,
    CLIENT_OPTION_CONFIG,
    OPTION_JSON,
    {0},
};

const struct command command_keys_show_admin = {
    .name = "keys show-admin",
    .summary = "Print the first admin key",
    .details = "It reads admin.key in the data folder, and so runs where the server does.",
    .example = "keys show-admin --data /var/lib/handgate",
    .syntax = {NULL, show_admin_options},
    .run = show_admin_key,
};

const struct command command_keys_rotate_signing = {
    .name = "keys rotate-signing",
    .summary = "Sign tokens and the ledger with a new key",
    .details = "The older keys still verify, so no token and no history is lost. With --json it\n"
               "prints the public keys. This takes an admin key.",
    .example = "keys rotate-signing --key-file handgate-data/admin.key",
    .syntax = {NULL, client_options},
    .run = rotate_signing_key,
};

static const struct option recover_admin_options[] = {
    OPTION_DATA_FOLDER,
    {.name = "db", .value = "URL", .help = "the PostgreSQL database (default: $HANDGATE_DB)"},
    CLIENT_OPTION_CONFIG,
    OPTION_JSON,
    {0},
};

const struct command command_keys_recover_admin = {
    .name = "keys recover-admin",
    .summary = "Make an admin key when all are lost",
    .details =
        "It writes to the store itself, so it takes the data folder or the database, and no\n"
        "key. Servers may keep running. Then revoke the keys that were lost.",
    .example = "keys recover-admin --data /var/lib/handgate",
    .syntax = {NULL, recover_admin_options},
    .run = recover_admin_key,
};

static const struct option add_signing_options[] = {OPTION_JSON, {0}};

const struct command command_keys_add_signing = {
    .name = "keys add-signing",
    .summary = "Add a new key to a file of signing keys",
    .details = "For replicas that get --signing-keys read-only. The file is made if need be. Once\n"
               "every replica has it, `handgate keys rotate-signing` puts the new key in force.",
    .example = "keys add-signing signing-keys.json",
    .syntax = {"FILE", add_signing_options},
    .run = add_signing_key,
};
