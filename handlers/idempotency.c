#include "handlers/idempotency.h"

#include "base/digest.h"
#include "handlers/body.h"

enum {
    LONGEST_KEY = 255
};

static bool check_key(const char *key, struct error *err)
{
    size_t size = 0;

    while (key[size] >= ' ' && key[size] <= '~')
        size++;
    return (size > 0 && size <= LONGEST_KEY && !key[size]) ||
           FAIL(err, ERR_INVALID_REQUEST,
                "an Idempotency-Key has 1 to %d printable ASCII characters", LONGEST_KEY);
}

/* Bad input stores nothing, so that the mended request may use the same key. */
static bool is_kept(const struct reply *reply)
{
    bool is_bad_input = reply->status >= HTTP_BAD_REQUEST && reply->status != HTTP_CONFLICT &&
                        reply->status != HTTP_UNPROCESSABLE;
    return !is_bad_input && !reply->is_passing;
}

static struct reply replay(struct request *req, const struct answer_row *first,
                           const char *request_digest)
{
    struct error err;

    if (!text_equal(first->request_digest, request_digest)) {
        error_set(&err, ERR_IDEMPOTENCY_MISMATCH,
                  "this Idempotency-Key was used at %s for another route or body; give each new "
                  "request a new key",
                  instant_format(req->arena, first->at));
        return reply_problem(req, &err);
    }
    struct reply reply = reply_text((int)first->status, first->content_type, bytes_of(first->body));
    reply.location = first->location;
    reply.is_replayed = true;
    return reply;
}

struct reply idempotency_run(struct request *req, const char *key,
                             struct reply (*handle)(struct request *req))
{
    struct arena *arena = req->arena;
    const struct caller *caller = &req->call.caller;
    const char *owner = caller->key_id ? caller->key_id : caller->name;
    struct answer_row *answer;
    struct error err;

    if (!check_key(key, &err) || !read_answer(call_reading(&req->call, &err), owner, key, &answer))
        return reply_problem(req, &err);
    const char *request_digest = digest_of_bytes(
        arena, bytes_of(arena_printf(arena, "%s\n%s", req->target, body_digest(req))));
    if (answer)
        return replay(req, answer, request_digest);

    struct reply reply = handle(req);
    if (!is_kept(&reply))
        return reply;
    answer = arena_alloc(arena, sizeof *answer);
    *answer = (struct answer_row){
        .caller = owner,
        .key = key,
        .request_digest = request_digest,
        .handoff = req->handoff,
        .at = req->call.now,
        .status = reply.status,
        .location = reply.location,
        .content_type = reply.content_type,
        .body = reply.body.data,
    };
    change_insert(&req->call.change, &answers_table, answer);
    return reply;
}
