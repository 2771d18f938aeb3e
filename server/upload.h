/* A request's body while it arrives. Past its limit, what comes is dropped. */
#pragma once

#include "base/text.h"

#include <stdatomic.h>

/* Threads share them. */
struct upload_limits {
    size_t each, all; /* bytes */
    atomic_size_t held;
};

struct upload {
    struct upload_limits *limits;
    char *data;
    size_t size, capacity;
    size_t announced;
    enum {
        UPLOAD_GOOD,
        UPLOAD_TOO_LARGE,
        UPLOAD_NO_MEMORY
    } state;
};

/* `content_length` is that header, or NULL. */
void upload_begin(struct upload *upload, const char *content_length, struct upload_limits *limits);
void upload_add(struct upload *upload, const char *bytes, size_t size);

/* Whether the body is good so far.
 *
 * ERR_TOO_LARGE, ERR_OVERLOADED */
MUST_USE bool upload_check(const struct upload *upload, struct error *err);

struct bytes upload_bytes(const struct upload *upload);
void upload_release(struct upload *upload);
