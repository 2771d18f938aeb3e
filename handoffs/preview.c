#include "handoffs/preview.h"

#include "handoffs/findings.h"
#include "handoffs/view.h"

cJSON *preview_view(struct arena *arena, const struct preview *preview)
{
    const struct evaluation *evaluation = preview->evaluation;
    struct landing landing = state_after_check(arena, evaluation, preview->round);
    cJSON *findings = findings_of_check(arena, evaluation, landing.limit);
    struct handoff_row row = {
        .round = preview->round,
        .version = preview->version,
        .attempt = evaluation->situation.attempt,
        .state_digest = evaluation->state_digest,
    };
    struct handoff handoff = {
        .row = &row,
        .contract = evaluation->contract,
        .subject = *preview->subject,
        .params = evaluation->situation.params,
        .state = landing.state,
        .findings = findings,
        .notice = findings,
    };

    return view_whole(arena, &handoff);
}
