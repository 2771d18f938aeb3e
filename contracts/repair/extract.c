#include "contracts/repair/extract.h"

#include "base/encoding.h"
#include "base/json_read.h"
#include "contracts/repair/markup.h"

#include <string.h>

enum {
    MOST_VALUES = 10000, /* bracketed passages in one text, which all take memory */
    MOST_ENCODINGS = 3,  /* layers of quotes around a text */
};

/* A value, and where it starts in the text. */
struct sighting {
    cJSON *value;
    const char *start;
};

/* Arrays with no object in them that cannot be taken. They matter only if an array is. */
struct asides {
    struct sighting latest;
    const char *different; /* where an earlier one differs from it, or NULL */
};

struct scan {
    struct arena *arena;
    struct extract_options options;
    const char *text, *at;
    const char *refusal;

    bool starts_line;      /* only blanks stand before `at` on its line */
    char previous;         /* the last byte of prose, or 0 after anything else */
    size_t open_brackets;  /* in prose */
    struct fence fence;    /* the open one, if it has a start */
    bool fence_is_empty;   /* so far */
    const char *reasoning; /* an opening tag in prose that is not closed yet */
    bool reasoning_ended;  /* a closing tag stood in prose */
    size_t passages;       /* fences, and values and bytes outside them: all but one are prose */
    size_t values;

    struct sighting answer;      /* the latest of the values that must all be equal */
    struct sighting taken;       /* the first of them that stands alone */
    struct asides lists;         /* that could be no citation */
    struct asides citations;     /* that hold only numbers */
    unsigned liberties;          /* of the text as a whole */
    unsigned liberties_of_taken; /* of that value and its fence */
    const char *why_not, *where; /* the first reason for passing over a value */
};

static struct place place_of(const struct scan *scan, const char *at)
{
    return place_after(PLACE_START, (struct bytes){scan->text, (size_t)(at - scan->text)});
}

static void refuse(struct scan *scan, const char *at, const char *cause)
{
    const struct place place = place_of(scan, at);

    if (!scan->refusal)
        scan->refusal =
            arena_printf(scan->arena, "%s (line %d, column %d)", cause, place.line, place.column);
}

static void refuse_rivals(struct scan *scan, const char *one, const char *other)
{
    const struct place first = place_of(scan, one < other ? one : other);
    const struct place second = place_of(scan, one < other ? other : one);

    scan->refusal = arena_printf(
        scan->arena, "it holds two different values, on lines %d and %d (columns %d and %d)",
        first.line, second.line, first.column, second.column);
}

static void pass_over(struct scan *scan, const char *at, const char *why)
{
    if (!scan->why_not) {
        scan->why_not = why;
        scan->where = at;
    }
}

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

static bool could_be_citation(const cJSON *value)
{
    JSON_EACH (item, value)
        if (!json_is_number(item))
            return false;
    return json_is_array(value);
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

/* Each is compared with the one before, not with the first, which keeps the work linear. */
static void set_aside(struct asides *asides, struct sighting seen)
{
    if (asides->latest.value && !json_equal(asides->latest.value, seen.value))
        asides->different = asides->latest.start;
    asides->latest = seen;
}

static void weigh_value(struct scan *scan, struct lenient *read)
{
    const struct sighting seen = {read->value, scan->at};
    const char *why = why_not_alone(scan, read);
    const bool wanted = is_wanted(scan, seen.value);

    if (!why && !wanted)
        why = json_is_array(seen.value) ? "the JSON is an array, and an object is wanted"
                                        : "the JSON is an object, and an array is wanted";
    if (why && !read->holds_object) {
        if (json_count(seen.value) == 0)
            return;
        if (wanted || scan->starts_line)
            pass_over(scan, seen.start, why);
        set_aside(could_be_citation(seen.value) ? &scan->citations : &scan->lists, seen);
        return;
    }
    if (scan->answer.value && !json_equal(scan->answer.value, seen.value))
        refuse_rivals(scan, scan->answer.start, seen.start);
    else if (!scan->answer.value)
        scan->why_not = NULL; /* what stood before this matters less */
    scan->answer = seen;
    if (why) {
        pass_over(scan, seen.start, why);
    } else if (!scan->taken.value) {
        scan->taken = seen;
        scan->liberties_of_taken = read->liberties;
    }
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
        refuse(scan, scan->at, "it holds too many bracketed passages to tell which is meant");
        return;
    }
    struct lenient read = lenient_read(scan->arena, scan->at, scan->options.max_depth);
    if (read.value) {
        weigh_value(scan, &read);
        advance(scan, read.end, 0);
    } else if (read.committed ||
               (scan->options.array && scan->starts_line && line_is_bracketed(scan))) {
        refuse(scan, read.end, read.fault);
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
        refuse(scan, start, "it is not clear where the reasoning ends");
    if (scan->taken.value)
        pass_over(scan, scan->taken.start, "the only JSON stands before the end of the reasoning");
    advance(scan, end, 0);
    scan->taken.value = NULL;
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

static void check_asides(struct scan *scan, const struct asides *asides)
{
    const char *other = asides->different;

    if (asides->latest.value && !json_equal(asides->latest.value, scan->taken.value))
        other = asides->latest.start;
    if (other && !scan->refusal)
        refuse_rivals(scan, scan->taken.start, other);
}

static void check_taken_array(struct scan *scan)
{
    const cJSON *array = scan->taken.value;

    check_asides(scan, &scan->lists);
    if (!could_be_citation(array))
        return;
    check_asides(scan, &scan->citations);
    if (json_count(array) == 1 && scan->passages > 1 && !(scan->liberties_of_taken & LIBERTY_FENCE))
        refuse(scan, scan->taken.start, "the only array may be a citation");
}

static struct extraction conclude(struct scan *scan)
{
    if (scan->reasoning)
        refuse(scan, scan->reasoning,
               "the text ends inside a reasoning block, whose closing tag must end a line");
    if (scan->fence.start)
        refuse(scan, scan->fence.start, "it may be cut off: the text ends inside a code fence");
    if (json_is_array(scan->taken.value))
        check_taken_array(scan);
    if (!scan->taken.value && scan->why_not)
        refuse(scan, scan->where, scan->why_not);
    if (scan->refusal || !scan->taken.value)
        return (struct extraction){.refusal = scan->refusal};

    const unsigned liberties =
        scan->liberties | scan->liberties_of_taken | (scan->passages > 1 ? LIBERTY_PROSE : 0);
    return (struct extraction){scan->taken.value, liberties ? liberties : LIBERTY_ENCODED, NULL};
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
    skip_leading_reasoning(&scan);
    while (*scan.at && !scan.refusal)
        scan_next(&scan);
    return scan.refusal ? (struct extraction){.refusal = scan.refusal} : conclude(&scan);
}
