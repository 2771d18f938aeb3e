#include "handoffs/history.h"
#include "handlers/fields.h"
#include "handlers/resources.h"
#include "handoffs/chain.h"

struct reply handle_history_attempts(struct request *req)
{
    struct page page;
    struct error err;

    if (!fields_read_page(req, &page, &err))
        return reply_problem(req, &err);
    return reply_result(req, history_attempts(&req->call, req->path[0], page, &err), &err);
}

struct reply handle_history_drift(struct request *req)
{
    struct page page;
    struct error err;

    if (!fields_read_page(req, &page, &err))
        return reply_problem(req, &err);
    return reply_result(req, history_looks(&req->call, req->path[0], page, &err), &err);
}

struct reply handle_history_chain(struct request *req)
{
    struct error err;
    return reply_result(req, chain_show(&req->call, req->path[0], &err), &err);
}
