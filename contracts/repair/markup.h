/* The marks that models put around an answer: code fences and reasoning tags.
 *
 * Each function looks at one place in a string in memory, and returns the end of the mark that
 * starts there, or NULL if none does. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct fence {
    const char *start; /* its opening run of ` or ~ */
    size_t length;     /* of that run */
};

/* Whether only blanks stand between `at` and the end of its line. */
bool markup_ends_line(const char *at);

/* Three or more ` or ~ and a language. Within a line, the language must be named and end it. */
const char *markup_fence_open(const char *at, bool starts_line, struct fence *fence);

/* A run like the opening one, at least as long, that ends its line. */
const char *markup_fence_close(const char *at, const struct fence *fence);

/* <think>, <thinking>, <thought> or <reasoning>, in any case; or the closing tag of one. */
const char *markup_reasoning_tag(const char *at, bool closing);

/* The whole block whose opening tag is at `at`. It ends with the first closing tag of that name
 * that ends its line or stands before a bracket or a fence: any other is only being talked about.
 */
const char *markup_reasoning_block(const char *at);
