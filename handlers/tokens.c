#include "handlers/fields.h"
#include "handlers/resources.h"
#include "handoffs/admission.h"
#include "handoffs/keyring.h"

struct reply handle_token_introspect(struct request *req)
{
    const char *token;
    const struct field fields[] = {field_text("token", &token)};
    struct error err;

    if (!fields_read_body(req, fields, COUNT(fields), &err))
        return reply_problem(req, &err);
    return reply_result(req, admission_introspect(&req->call, token, &err), &err);
}

struct reply handle_token_keys(struct request *req)
{
    return reply_json(req, HTTP_OK, keyring_public_view(req->arena, req->call.gate->keyring));
}
