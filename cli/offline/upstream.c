#include "cli/offline/upstream.h"

#include "cli/input/input.h"

#include <string.h>

void upstream_given_add(struct arena *arena, cJSON *upstream, const char *name,
                        const cJSON *handoff)
{
    cJSON *earlier = json_get(upstream, name), *all = json_get(earlier, "all");
    cJSON *entry = json_object(arena);

    if (all)
        json_remove(earlier, all);
    JSON_EACH (member, handoff)
        json_set(arena, entry, member->string, json_share(arena, member));
    all = json_set(arena, entry, "all", all ? all : json_array(arena));
    json_append(arena, all, json_share(arena, handoff));
    json_set(arena, upstream, name, entry);
}

cJSON *upstream_given_read(struct arena *arena, const cJSON *words, struct error *err)
{
    cJSON *upstream = json_object(arena);

    JSON_EACH (word, words) {
        const char *text = word->valuestring, *equals = strchr(text, '=');
        const char *name = arena_strndup(arena, text, strcspn(text, "="));
        if (!equals || !equals[1] || !contract_name_is_valid(name)) {
            error_set(err, ERR_INVALID_REQUEST, "--upstream takes a contract's NAME=FILE");
            return NULL;
        }
        cJSON *evidence = input_evidence(arena, equals + 1, err), *handoff = json_object(arena);
        if (!evidence)
            return NULL;
        json_set(arena, handoff, "evidence", evidence);
        upstream_given_add(arena, upstream, name, handoff);
    }
    return upstream;
}
