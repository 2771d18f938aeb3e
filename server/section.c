#include "server/section.h"

#include "base/json_print.h"
#include "base/suggest.h"

bool section_blame(const char *file, const cJSON *node, struct error *err)
{
    struct json_origin origin = json_origin(node);
    struct place place = origin.key.line ? origin.key : origin.value;

    return FAIL(err, ERR_INVALID_CONFIGURATION, "%s:%d:%d: %s", file, place.line, place.column,
                err->message);
}

bool section_check_keys(struct arena *arena, const char *file, const cJSON *object,
                        const char *const *keys, struct error *err)
{
    JSON_EACH (member, object) {
        struct suggestion near = {.word = member->string};
        const char *const *key = keys;

        for (; *key && !text_equal(*key, member->string); key++)
            suggest_consider(&near, *key);
        if (!*key)
            return SECTION_FAIL(file, member, err, "unknown key %s%s",
                                json_quote(arena, member->string), suggest_phrase(arena, &near));
    }
    return true;
}
