#include "contracts/repair/markup.h"

#include "contracts/repair/lenient.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum {
    SHORTEST_FENCE = 3
};

bool markup_ends_line(const char *at)
{
    at = lenient_skip_blanks(at);
    return *at == '\0' || *at == '\n' || *at == '\r';
}

static size_t fence_length(const char *at)
{
    const size_t length = strspn(at, *at == '~' ? "~" : "`");
    return length >= SHORTEST_FENCE ? length : 0;
}

const char *markup_fence_open(const char *at, bool starts_line, struct fence *fence)
{
    const size_t length = fence_length(at);

    if (length == 0)
        return NULL;
    const char *language = lenient_skip_blanks(at + length), *end = language;
    while (isalnum((unsigned char)*end))
        end++;
    if (!starts_line && (end == language || !markup_ends_line(end)))
        return NULL;
    end = lenient_skip_blanks(end);
    if (*end != '{' && *end != '[') {
        /* A title may follow. With a backtick in it, the line is a sentence with inline code. */
        end += strcspn(end, "`{[\r\n");
        if (*end == '`')
            return NULL;
    }
    *fence = (struct fence){at, length};
    return end;
}

const char *markup_fence_close(const char *at, const struct fence *fence)
{
    const size_t length = *at == *fence->start ? fence_length(at) : 0;
    return length >= fence->length && markup_ends_line(at + length) ? at + length : NULL;
}

const char *markup_reasoning_tag(const char *at, bool closing)
{
    static const char *const names[] = {"think>", "thinking>", "thought>", "reasoning>"};
    const char *bracket = closing ? "</" : "<";

    if (!text_starts_with(at, bracket))
        return NULL;
    at += strlen(bracket);
    for (size_t i = 0; i < COUNT(names); i++)
        if (strncasecmp(at, names[i], strlen(names[i])) == 0)
            return at + strlen(names[i]);
    return NULL;
}

const char *markup_reasoning_block(const char *at)
{
    const char *name = at + 1, *inside = markup_reasoning_tag(at, false);

    for (at = inside; at && *at; at++) {
        if (at[0] != '<' || at[1] != '/' || strncasecmp(at + 2, name, (size_t)(inside - name)) != 0)
            continue;
        const char *end = at + 2 + (inside - name), *next = lenient_skip_blanks(end);
        if (markup_ends_line(next) || *next == '{' || *next == '[' || fence_length(next))
            return end;
    }
    return NULL;
}
