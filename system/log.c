#include "system/log.h"

#include "base/utf8.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    LONGEST_LINE = 1500,
    ESCAPE_SIZE = sizeof "\\xff" - 1
};

/* It uses no arena, so that it can report that memory ran out. */
void log_line(const char *format, ...)
{
    char message[LONGEST_LINE], line[ESCAPE_SIZE * LONGEST_LINE], *out = line;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    for (const char *at = message, *end = at + strlen(at); at < end;) {
        const char *next = at;
        size_t size = utf8_char_size(at, (size_t)(end - at));
        if (size == 0 || utf8_is_control(utf8_next(&next))) {
            out += snprintf(out, ESCAPE_SIZE + 1, "\\x%02x", (unsigned char)*at++);
        } else {
            out = mempcpy(out, at, size);
            at = next;
        }
    }
    fprintf(stderr, "handgate: %.*s\n", (int)(out - line), line);
}
