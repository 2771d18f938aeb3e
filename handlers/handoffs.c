#include "handlers/fields.h"
#include "handlers/resources.h"
#include "handlers/submission_fields.h"
#include "handoffs/admission/recheck.h"
#include "handoffs/attempt.h"
#include "handoffs/inspection/inspection.h"
#include "handoffs/opening.h"
#include "handoffs/submission.h"
#include "handoffs/view.h"

static struct reply reply_handoff(struct request *req, int status, struct handoff *handoff,
                                  const char *token)
{
    struct error err;
    cJSON *view = view_for_caller(&req->call, handoff, &err);

    if (!view)
        return reply_problem(req, &err);
    if (token) {
        json_set_string(req->arena, view, "token", token);
        json_set(req->arena, view, "expires_at",
                 time_view(req->arena, handoff->row->token_expires_at));
    }
    req->handoff = handoff->row->id;
    struct reply reply = reply_json(req, status, view);
    reply.location = arena_printf(req->arena, "/v1/handoffs/%s", handoff->row->id);
    return reply;
}

struct reply handle_handoff_open(struct request *req)
{
    struct opening opening = {0};
    const struct field fields[] = {
        field_text("contract", &opening.contract),
        field_value("subject", &opening.subject),
        field_optional(field_value("params", &opening.params)),
    };
    struct error err;

    struct handoff *handoff = fields_read_body(req, fields, COUNT(fields), &err)
                                  ? opening_open(&req->call, &opening, &err)
                                  : NULL;
    if (!handoff)
        return reply_problem(req, &err);
    return reply_handoff(req, handoff->is_new ? HTTP_CREATED : HTTP_OK, handoff, NULL);
}

static int status_of(enum state state)
{
    return state == STATE_CLEARED                                        ? HTTP_CREATED
           : state == STATE_CHECKING || state == STATE_AWAITING_APPROVAL ? HTTP_ACCEPTED
                                                                         : HTTP_UNPROCESSABLE;
}

struct reply handle_handoff_submit(struct request *req)
{
    struct submission submission;
    struct submitted submitted;
    struct error err;

    if (!submission_fields_read(req, &submission, &err) ||
        !submission_submit(&req->call, &submission, &submitted, &err))
        return reply_problem(req, &err);
    return reply_handoff(req, status_of(submitted.handoff->state), submitted.handoff,
                         submitted.token);
}

struct reply handle_handoff_preflight(struct request *req)
{
    struct submission submission;
    struct error err;

    const cJSON *view = submission_fields_read(req, &submission, &err)
                            ? submission_preflight(&req->call, &submission, &err)
                            : NULL;
    if (!view)
        return reply_problem(req, &err);
    enum state state = STATE_REJECTED;
    bool passes = state_read(json_text(json_get(view, "state")), &state) &&
                  status_of(state) != HTTP_UNPROCESSABLE;
    return reply_json(req, passes ? HTTP_OK : HTTP_UNPROCESSABLE, view);
}

struct reply handle_handoff_list(struct request *req)
{
    struct inquiry inquiry = {0};
    struct page page;
    const struct field fields[] = {
        field_optional(field_text("contract", &inquiry.contract)),
        field_optional(field_text("subject", &inquiry.subject)),
        field_optional(field_text("state", &inquiry.state)),
        field_optional(field_text("role", &inquiry.role)),
        field_optional(field_text("search", &inquiry.search)),
        field_cursor(&page),
        field_limit(&page),
    };
    struct error err;

    if (!fields_read_query(req, fields, COUNT(fields), &err))
        return reply_problem(req, &err);
    return reply_result(req, inspection_list(&req->call, &inquiry, page, &err), &err);
}

struct reply handle_handoff_show(struct request *req)
{
    struct error err;
    struct handoff *handoff = handoff_load_visible(&req->call, req->path[0], &err);

    return reply_result(req, handoff ? view_for_caller(&req->call, handoff, &err) : NULL, &err);
}

struct reply handle_handoff_receipts(struct request *req)
{
    struct page page;
    struct error err;

    if (!fields_read_page(req, &page, &err))
        return reply_problem(req, &err);
    return reply_result(req, inspection_receipts(&req->call, req->path[0], page, &err), &err);
}

struct reply handle_handoff_evidence(struct request *req)
{
    int64_t attempt = 0;
    const struct field fields[] = {field_optional(field_count("attempt", INT32_MAX, &attempt))};
    struct error err;

    if (!fields_read_query(req, fields, COUNT(fields), &err))
        return reply_problem(req, &err);
    return reply_result(req, inspection_evidence(&req->call, req->path[0], attempt, &err), &err);
}

struct reply handle_handoff_artifact(struct request *req)
{
    static const char *const truths[] = {"false", "true", NULL};
    int64_t attempt = 0;
    int as_repaired = 0;
    const struct field fields[] = {
        field_optional(field_count("attempt", INT32_MAX, &attempt)),
        field_optional(field_choice("repaired", truths, &as_repaired)),
    };
    struct bytes content;
    struct error err;

    if (!fields_read_query(req, fields, COUNT(fields), &err) ||
        !inspection_artifact(&req->call, req->path[0], attempt, req->path[1], as_repaired, &content,
                             &err))
        return reply_problem(req, &err);
    return reply_file(content);
}

struct reply handle_handoff_token(struct request *req)
{
    struct error err;
    return reply_result(req, attempt_show_token(&req->call, req->path[0], &err), &err);
}

struct reply handle_handoff_recheck(struct request *req)
{
    struct error err;

    req->handoff = req->path[0];
    return reply_result(
        req,
        fields_read_nothing(req, &err) ? recheck_for_caller(&req->call, req->path[0], &err) : NULL,
        &err);
}
