#include "handoffs/preview.h"

#include "handoffs/findings.h"
#include "handoffs/view.h"

cJSON *preview_view(struct arena *arena, const struct preview *preview)
{
    const struct evaluation *evaluation = preview->evaluation;
    struct landing landing =
        preview->landing
            ? *preview->landing
            : landing_after_check(arena, evaluation, (struct allowance){.round = preview->round});
    cJSON *findings = findings_of_check(arena, evaluation, landing.notice);
    struct handoff_row row = {
        .round = preview->round,
        .version = preview->version,
        .attempt = evaluation->situation.attempt,
        .state_digest = evaluation->state_digest,
        .inbox = landing.return_to,
    };
    struct handoff handoff = {
        .row = &row,
        .contract = evaluation->contract,
        .subject = *preview->subject,
        .params = evaluation->situation.params,
        .state = landing.state,
        .upstream = json_share(arena, evaluation->situation.upstream_ids),
        .resources = landing.placement.resources,
        .findings = findings,
        .notice = findings,
    };

    return view_whole(arena, &handoff);
}
