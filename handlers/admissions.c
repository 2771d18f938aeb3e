#include "handlers/fields.h"
#include "handlers/resources.h"
#include "handoffs/admission.h"
#include "handoffs/delivered.h"
#include "handoffs/finish.h"
#include "handoffs/view.h"

struct reply handle_admission_redeem(struct request *req)
{
    struct redemption redemption = {0};
    const struct field fields[] = {
        field_text("token", &redemption.token),
        field_guard(field_text("contract", &redemption.contract)),
        field_guard(field_value("subject", &redemption.subject)),
    };
    struct redeemed redeemed;
    struct error err;

    if (!fields_read_body(req, fields, COUNT(fields), &err) ||
        !admission_redeem(&req->call, &redemption, &redeemed, &err))
        return reply_problem(req, &err);
    req->handoff = redeemed.handoff->row->id;
    if (!redeemed.delivery) /* a refusal whose change is kept */
        return reply_error(req->arena, &err, req->call.details);

    struct reply reply = reply_json(req, HTTP_CREATED, redeemed.delivery);
    reply.location = arena_printf(req->arena, "/v1/admissions/%s", redeemed.handoff->admission->id);
    return reply;
}

struct reply handle_admission_show(struct request *req)
{
    struct error err;
    return reply_result(req, delivered_show(&req->call, req->path[0], &err), &err);
}

struct reply handle_admission_artifact(struct request *req)
{
    struct bytes content;
    struct error err;

    if (!delivered_artifact(&req->call, req->path[0], req->path[1], &content, &err))
        return reply_problem(req, &err);
    return reply_file(content);
}

struct reply handle_admission_finish(struct request *req)
{
    struct finish finish = {.admission = req->path[0]};
    int outcome = 0;
    const struct field fields[] = {
        field_choice("outcome", finish_outcomes, &outcome),
        field_optional(field_text("reason", &finish.reason)),
        field_not_built("rediscovery", "is not supported by this version"),
    };
    struct error err;

    if (!fields_read_body(req, fields, COUNT(fields), &err))
        return reply_problem(req, &err);
    finish.outcome = outcome;
    struct handoff *handoff = finish_admission(&req->call, &finish, &err);
    if (!handoff)
        return reply_problem(req, &err);
    req->handoff = handoff->row->id;
    return reply_result(req, view_for_caller(&req->call, handoff, &err), &err);
}
