#include "contracts/repair/extract.h"

#include "base/json_read.h"
#include "contracts/repair/candidates.h"
#include "contracts/repair/markup.h"

#include <string.h>

enum {
    MOST_VALUES = 10000, /* bracketed passages in one text, which all take memory */
    MOST_ENCODINGS = 3,  /* layers of quotes around a text */
};

struct scan {
    struct arena *arena;
    struct extract_options options;
    const char *text, *at;

    bool starts_line;      /* only blanks stand before `at` on its line */
    char previous;         /* the last byte of prose, or 0 after anything else */
    size_t open_brackets;  /* in prose */
    struct fence fence;    /* the open one, if it has a start */
    bool fence_is_empty;   /* so far */
    const char *reasoning; /* an opening tag in prose that is not closed yet */
    bool reasoning_ended;  /* a closing tag stood in prose */
    size_t passages;       /* fences, and values and bytes outside them: all but one are prose */
    size_t values;

    unsigned liberties; /* of the text as a whole */
    struct candidates candidates;
};

/* Moves past something that is neither space nor a mark. */
static void advance(struct scan *scan, const char *end, char previous)
{
    scan->at = end;
    scan->previous = previous;
    scan->starts_line = scan->fence_is_empty = false;
    scan->passages += !scan->fence.start;
}

static void skip_prose(struct scan *scan)
{
    const char byte = *scan->at;
    const char run[] = {byte, '\0'};

    if (byte == '{' || byte == '[')
        scan->open_brackets++;
    else if ((byte == '}' || byte == ']') && scan->open_brackets > 0)
        scan->open_brackets--;
    advance(scan, scan->at + (byte == '`' || byte == '~' ? strspn(scan->at, run) : 1), byte);
}

static bool is_wanted(const struct scan *scan, const cJSON *value)
{
    return json_is_object(value) ? scan->options.object : scan->options.array;
}

/* Past the blanks and the comment that may follow a value on its line. */
static const char *skip_remark(const char *at, unsigned *liberties)
{
    const char *end = lenient_comment_end(lenient_skip_blanks(at), true);

    if (end)
        *liberties |= LIBERTY_COMMENT;
    return end ? end : at;
}

/* Why the value at the cursor does not stand alone, or NULL if it does. */
static const char *why_not_alone(const struct scan *scan, struct lenient *read)
{
    static const char in_sentence[] = "the only JSON stands inside a sentence";

    if (!scan->starts_line)
        return in_sentence;
    unsigned liberties = 0;
    const char *end = skip_remark(read->end, &liberties), *next = lenient_skip_space(end);
    if (scan->fence.start) {
        if (!scan->fence_is_empty || !markup_fence_close(next, &scan->fence))
            return "the JSON is not all that its code fence holds";
        liberties |= LIBERTY_FENCE;
    } else if ((*next && strchr(",]}\"", *next)) ||
               (scan->previous && strchr(scan->open_brackets ? "{[(," : "(", scan->previous))) {
        return "the JSON seems to be part of a larger, broken value";
    } else if (!markup_ends_line(end)) {
        return in_sentence;
    }
    read->end = end;
    read->liberties |= liberties;
    return NULL;
}

static void add_candidate(struct scan *scan, struct lenient *read)
{
    const char *why = why_not_alone(scan, read);
    const bool wanted = is_wanted(scan, read->value);

    if (!why && !wanted)
        why = json_is_array(read->value) ? "the JSON is an array, and an object is wanted"
                                         : "the JSON is an object, and an array is wanted";
    candidates_add(&scan->candidates, (struct candidate){
                                          .value = read->value,
                                          .start = scan->at,
                                          .liberties = read->liberties,
                                          .holds_object = read->holds_object,
                                          .may_be_meant = wanted || scan->starts_line,
                                          .why_not = why,
                                      });
}

/* Source code has comments after a brace too, but no key after those. The search stops at the
 * next brace, so that no byte is searched twice. */
static bool key_follows_comments(const char *at)
{
    while (*at == '/' || *at == '#') {
        const bool is_block = text_starts_with(at, "/*");
        at++;
        while (*at && *at != '{' && (is_block ? at[-1] != '*' || *at != '/' : !strchr("\r\n", *at)))
            at++;
        if (!*at || *at == '{' || lenient_opens_object(at))
            return true;
        at = lenient_skip_space(at + 1);
    }
    return false;
}

static bool brace_is_meant_as_json(const struct scan *scan)
{
    const char *at = scan->at, *next = lenient_skip_space(at + 1);

    /* A sentence about the character itself: '{'. */
    if (at > scan->text && (at[1] == '"' || at[1] == '\'') && at[-1] == at[1] && at[2] &&
        strchr(" ,.;)\r\n", at[2]))
        return false;
    if (lenient_opens_object(at))
        return true;
    /* A block of source code may start a line too, but only further down in a fence. */
    if (scan->starts_line && (!scan->fence.start || scan->fence_is_empty))
        return true;
    return key_follows_comments(next);
}

/* Whether the line at the cursor would be an array if it were well formed, unlike "[1] Smith". */
static bool line_is_bracketed(const struct scan *scan)
{
    const char *end = scan->at + strcspn(scan->at, "\r\n");

    while (end[-1] == ' ' || end[-1] == '\t')
        end--;
    return end[-1] == ']' || end[-1] == ',';
}

static void scan_value(struct scan *scan)
{
    if (++scan->values > MOST_VALUES) {
        candidates_refuse(&scan->candidates, scan->at,
                          "it holds too many bracketed passages to tell which is meant");
        return;
    }
    struct lenient read = lenient_read(scan->arena, scan->at, scan->options.max_depth);
    if (read.value) {
        add_candidate(scan, &read);
        advance(scan, read.end, 0);
    } else if (read.committed ||
               (scan->options.array && scan->starts_line && line_is_bracketed(scan))) {
        candidates_refuse(&scan->candidates, read.end, read.fault);
    } else {
        /* Only brackets, numbers and words were read, so no value is skipped here. */
        scan->open_brackets++;
        advance(scan, read.end, '[');
    }
}

static bool scan_fence(struct scan *scan)
{
    const bool closing = scan->fence.start;
    const char *end = closing ? NULL : markup_fence_open(scan->at, scan->starts_line, &scan->fence);

    if (closing && (scan->starts_line || !scan->previous))
        end = markup_fence_close(scan->at, &scan->fence);
    if (!end)
        return false;
    if (closing)
        scan->fence.start = NULL;
    scan->passages += closing;
    scan->starts_line = scan->fence_is_empty = !closing;
    scan->previous = 0;
    scan->at = end;
    return true;
}

/* A comment line that leads a fence, such as the name of a file. */
static bool scan_comment(struct scan *scan)
{
    const char *end = scan->fence_is_empty ? lenient_comment_end(scan->at, true) : NULL;

    if (end) {
        scan->liberties |= LIBERTY_COMMENT;
        scan->at = end;
    }
    return end;
}

static bool scan_reasoning_tag(struct scan *scan)
{
    const char *start = scan->at, *end = markup_reasoning_tag(start, true);

    if (scan->previous == '`' && start[-1] == '`')
        return false;
    if (!end) {
        if (!scan->reasoning && markup_reasoning_tag(start, false))
            scan->reasoning = start;
        return false;
    }
    if (scan->reasoning_ended)
        candidates_refuse(&scan->candidates, start, "it is not clear where the reasoning ends");
    candidates_end_reasoning(&scan->candidates);
    advance(scan, end, 0);
    scan->reasoning = NULL;
    scan->reasoning_ended = scan->starts_line = true;
    scan->liberties |= LIBERTY_REASONING;
    return true;
}

static void scan_next(struct scan *scan)
{
    const char byte = *scan->at;

    if (byte == ' ' || byte == '\t' || byte == '\n' || byte == '\r') {
        scan->starts_line |= byte == '\n' || byte == '\r';
        scan->at++;
    } else if (byte == '[' || (byte == '{' && brace_is_meant_as_json(scan))) {
        scan_value(scan);
    } else if (!((byte == '`' || byte == '~') && scan_fence(scan)) &&
               !(byte == '<' && scan_reasoning_tag(scan)) && !(byte == '/' && scan_comment(scan))) {
        skip_prose(scan);
    }
}

static void skip_leading_reasoning(struct scan *scan)
{
    const char *start = lenient_skip_space(scan->at);

    if (!markup_reasoning_tag(start, false))
        return;
    const char *end = markup_reasoning_block(start);
    if (end) {
        scan->at = end;
        scan->liberties |= LIBERTY_REASONING;
    } else {
        scan->reasoning = start;
        scan->at += strlen(scan->at);
    }
}

static struct extraction conclude(struct scan *scan)
{
    if (scan->reasoning)
        candidates_refuse(
            &scan->candidates, scan->reasoning,
            "the text ends inside a reasoning block, whose closing tag must end a line");
    if (scan->fence.start)
        candidates_refuse(&scan->candidates, scan->fence.start,
                          "it may be cut off: the text ends inside a code fence");

    const struct candidate taken = candidates_choose(&scan->candidates, scan->passages > 1);

    if (!taken.value)
        return (struct extraction){.refusal = scan->candidates.refusal};

    const unsigned liberties =
        scan->liberties | taken.liberties | (scan->passages > 1 ? LIBERTY_PROSE : 0);
    return (struct extraction){taken.value, liberties ? liberties : LIBERTY_ENCODED, NULL};
}

/* The text within `text`, if that is one JSON string and nothing else. */
static const char *decode(struct arena *arena, const char *text)
{
    struct error err;
    return *lenient_skip_space(text) == '"' ? json_text(json_read(arena, bytes_of(text), &err))
                                            : NULL;
}

struct extraction extract_json(struct arena *arena, const char *text,
                               struct extract_options options)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    struct scan scan = {.arena = arena, .options = options, .starts_line = true};
    const char *inner;

    for (int i = 0; i < MOST_ENCODINGS && (inner = decode(arena, text)); i++) {
        text = inner;
        scan.liberties = LIBERTY_ENCODED;
    }
    if (text_starts_with(text, byte_order_mark))
        text += strlen(byte_order_mark);
    scan.text = scan.at = text;
    scan.candidates = (struct candidates){.arena = arena, .text = text};
    skip_leading_reasoning(&scan);
    while (*scan.at && !scan.candidates.refusal)
        scan_next(&scan);
    return conclude(&scan);
}
