#include "contracts/diagnostics.h"

#include "base/utf8.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    MOST_KEPT = 100,
    LONGEST_MESSAGE = 600
};

struct place place_of_value(const cJSON *node)
{
    return json_origin(node).value;
}

struct place place_of_key(const cJSON *node)
{
    struct json_origin origin = json_origin(node);
    return origin.key.line ? origin.key : origin.value;
}

/* Takes a message that was formatted into a buffer a little longer than LONGEST_MESSAGE. */
static void add(struct diagnostics *found, enum severity severity, struct place place,
                const char *message)
{
    size_t *reported = severity == SEVERITY_ERROR ? &found->errors : &found->warnings;

    if (++*reported > MOST_KEPT)
        return;
    message = arena_strdup(found->arena, text_clip(found->arena, message, LONGEST_MESSAGE));
    *ARENA_PUSH(found->arena, found->items, found->count) =
        (struct diagnostic){severity, place, message};
}

void diagnostics_error(struct diagnostics *found, struct place place, const char *format, ...)
{
    char message[LONGEST_MESSAGE + 2 * UTF8_MAX];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    add(found, SEVERITY_ERROR, place, message);
}

void diagnostics_warn(struct diagnostics *found, struct place place, const char *format, ...)
{
    char message[LONGEST_MESSAGE + 2 * UTF8_MAX];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    add(found, SEVERITY_WARNING, place, message);
}

cJSON *diagnostics_view(struct arena *arena, const struct diagnostics *found,
                        enum severity severity)
{
    cJSON *list = json_array(arena);

    for (size_t i = 0; i < found->count; i++) {
        const struct diagnostic *item = &found->items[i];
        if (item->severity != severity)
            continue;
        cJSON *view = json_append(arena, list, json_object(arena));
        json_set_int(arena, view, "line", item->place.line);
        json_set_int(arena, view, "column", item->place.column);
        json_set_string(arena, view, "message", arena_strdup(arena, item->message));
    }
    return list;
}

void diagnostics_first_error(const struct diagnostics *found, struct error *err)
{
    const struct diagnostic *first = found->items;

    assert(found->errors > 0);
    while (first->severity != SEVERITY_ERROR)
        first++;
    error_set(err, ERR_INVALID_CONTRACT, "%s", first->message);
    err->place = first->place;
}
