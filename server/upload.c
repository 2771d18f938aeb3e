#include "server/upload.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

void upload_begin(struct upload *upload, const char *content_length, struct upload_limits *limits)
{
    size_t announced = content_length ? strtoull(content_length, NULL, 10) : 0;

    *upload = (struct upload){
        .announced = announced,
        .limits = limits,
        .state = announced > limits->each ? UPLOAD_TOO_LARGE : UPLOAD_GOOD,
    };
}

/* Memory follows the bytes that came, not those that were announced. */
static bool make_room(struct upload *upload, size_t size)
{
    if (size <= upload->capacity)
        return true;

    size_t capacity = MAX(size, MIN(2 * upload->capacity,
                                    upload->announced ? upload->announced : upload->limits->each));
    size_t more = capacity - upload->capacity;
    bool fits = atomic_fetch_add(&upload->limits->held, more) + more <= upload->limits->all;
    char *data = fits ? realloc(upload->data, capacity) : NULL;
    if (!data) {
        upload->limits->held -= more;
        return false;
    }
    upload->data = data;
    upload->capacity = capacity;
    return true;
}

void upload_add(struct upload *upload, const char *bytes, size_t size)
{
    if (upload->state == UPLOAD_GOOD && size > upload->limits->each - upload->size)
        upload->state = UPLOAD_TOO_LARGE;
    if (upload->state == UPLOAD_GOOD && !make_room(upload, upload->size + size))
        upload->state = UPLOAD_NO_MEMORY;
    if (upload->state != UPLOAD_GOOD) {
        upload_release(upload);
        return;
    }
    memcpy(upload->data + upload->size, bytes, size);
    upload->size += size;
}

bool upload_check(const struct upload *upload, struct error *err)
{
    if (upload->state == UPLOAD_TOO_LARGE)
        return FAIL(err, ERR_TOO_LARGE,
                    "the body is over the limit of %zu bytes, which --max-body sets",
                    upload->limits->each);
    return upload->state == UPLOAD_GOOD ||
           FAIL(err, ERR_OVERLOADED, "too many large bodies are arriving at once; try again");
}

struct bytes upload_bytes(const struct upload *upload)
{
    return (struct bytes){upload->data ? upload->data : "", upload->size};
}

void upload_release(struct upload *upload)
{
    if (upload->data)
        upload->limits->held -= upload->capacity;
    free(upload->data);
    upload->data = NULL;
    upload->size = upload->capacity = 0;
}
