#include "base/document.h"

#include "base/encoding.h"
#include "base/json_read.h"
#include "base/yaml.h"

#include <ctype.h>

static size_t skip_space(struct bytes text, size_t at)
{
    while (at < text.size && isspace((unsigned char)text.data[at]))
        at++;
    return at;
}

/* YAML would take much broken JSON and give it another meaning: `{"a": tru}` has a string, and a
 * // comment becomes part of a key. So what starts as only JSON would is held to JSON's rules. */
static bool is_meant_as_json(struct bytes text)
{
    size_t at = skip_space(text, 0), start = at;

    while (at < text.size && (text.data[at] == '[' || text.data[at] == '{'))
        at = skip_space(text, at + 1);
    return at < text.size && ((at > start && text.data[at] == '"') || text.data[at] == '/');
}

cJSON *document_read(struct arena *arena, struct bytes raw, struct error *err)
{
    struct bytes text;

    if (!encoding_decode(arena, raw, &text, err))
        return NULL;
    cJSON *value = json_read_with(arena, text, (struct json_options){.places = true}, err);
    if (value || err->code == ERR_TOO_DEEP || is_meant_as_json(text))
        return value;
    return yaml_read(arena, text, err);
}

const char *document_string(const cJSON *value)
{
    if (json_is_number(value) || json_is_bool(value))
        return json_origin(value).plain;
    return json_text(value);
}
