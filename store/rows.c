#include "store/rows.h"

// clang-format off
#define COLUMN(type, field) {#field, COLUMN_##type, offsetof(ROW, field)}
#define ROLE_COLUMN(field) {#field "_role", COLUMN_TEXT, offsetof(ROW, field)}
// clang-format on

/* `left_out` of the last columns are not read. */
#define TABLE(name, columns, left_out, key_count, revised)                                         \
    {                                                                                              \
        name, sizeof(ROW), columns, COUNT(columns) - (left_out), key_count, revised                \
    }

#define ROW struct contract_row
static const struct column contract_columns[] = {
    COLUMN(TEXT, name),          COLUMN(INTEGER, version), COLUMN(TEXT, digest),
    COLUMN(TEXT, folder_digest), COLUMN(TIME, retired_at), COLUMN(INTEGER, has_handoffs),
    COLUMN(INTEGER, revision),
};
const struct table contracts_table = TABLE("contracts", contract_columns, 0, 1, true);
#undef ROW

#define ROW struct version_row
static const struct column version_columns[] = {
    COLUMN(TEXT, contract),
    COLUMN(INTEGER, version),
    COLUMN(TEXT, digest),
    ROLE_COLUMN(from),
    ROLE_COLUMN(to),
    COLUMN(TEXT, weakens),
    COLUMN(TEXT, reason),
    COLUMN(TEXT, published_by),
    COLUMN(TIME, published_at),
    COLUMN(TEXT, document),
};
const struct table versions_table = TABLE("contract_versions", version_columns, 0, 2, false);
const struct table versions_without_documents =
    TABLE("contract_versions", version_columns, 1, 2, false);
#undef ROW

#define ROW struct handoff_row
static const struct column handoff_columns[] = {
    COLUMN(TEXT, id),
    COLUMN(TEXT, contract),
    COLUMN(TEXT, subject),
    COLUMN(INTEGER, round),
    COLUMN(INTEGER, is_latest),
    COLUMN(INTEGER, opened_round),
    COLUMN(INTEGER, version),
    COLUMN(TEXT, contract_digest),
    ROLE_COLUMN(from),
    ROLE_COLUMN(to),
    COLUMN(TEXT, params),
    COLUMN(INTEGER, repinned_from),
    COLUMN(TEXT, state),
    COLUMN(TEXT, inbox),
    COLUMN(INTEGER, is_watched),
    COLUMN(TEXT, freshness),
    COLUMN(INTEGER, attempts_from),
    COLUMN(INTEGER, is_past_limit),
    COLUMN(TEXT, lifted_rank),
    COLUMN(INTEGER, attempt),
    COLUMN(TEXT, state_digest),
    COLUMN(TEXT, given_digest),
    COLUMN(TEXT, submitters),
    COLUMN(TEXT, upstream),
    COLUMN(TEXT, approvals),
    COLUMN(TEXT, waivers),
    COLUMN(TEXT, resources),
    COLUMN(TEXT, rank_kind),
    COLUMN(TEXT, rank),
    COLUMN(TEXT, token_id),
    COLUMN(TEXT, token_key),
    COLUMN(TIME, token_issued_at),
    COLUMN(TIME, token_expires_at),
    COLUMN(TEXT, check_receipt),
    COLUMN(TEXT, admission),
    COLUMN(INTEGER, events),
    COLUMN(INTEGER, check_event),
    COLUMN(INTEGER, pending_event),
    COLUMN(INTEGER, notice_event),
    COLUMN(INTEGER, quiet_events),
    COLUMN(TEXT, last_receipt),
    COLUMN(INTEGER, erasure),
    COLUMN(TIME, erased_at),
    COLUMN(TIME, created_at),
    COLUMN(TIME, updated_at),
    COLUMN(INTEGER, revision),
};
const struct table handoffs_table = TABLE("handoffs", handoff_columns, 0, 1, true);
#undef ROW

#define ROW struct event_row
static const struct column event_columns[] = {
    COLUMN(TEXT, handoff),    COLUMN(INTEGER, sequence), COLUMN(TEXT, kind),
    COLUMN(INTEGER, attempt), COLUMN(TIME, at),          COLUMN(TEXT, receipts),
    COLUMN(TEXT, upstream),   COLUMN(TEXT, hook),        COLUMN(TEXT, note),
    COLUMN(TEXT, findings),   COLUMN(TEXT, artifacts),   COLUMN(TEXT, repaired_artifacts),
    COLUMN(TEXT, facts),      COLUMN(TEXT, evidence),    COLUMN(TEXT, repaired),
};
const struct table events_table = TABLE("events", event_columns, 0, 2, false);
const struct table events_without_evidence = TABLE("events", event_columns, 3, 2, false);
#undef ROW

#define ROW struct blob_row
static const struct column blob_columns[] = {
    COLUMN(TEXT, digest),
    COLUMN(BYTES, content),
};
const struct table blobs_table = TABLE("blobs", blob_columns, 0, 1, false);
#undef ROW

#define ROW struct journal_row
static const struct column journal_columns[] = {
    COLUMN(TEXT, id),
    COLUMN(TEXT, handoff),
};
const struct table journals_table = TABLE("journals", journal_columns, 0, 1, false);
#undef ROW

#define ROW struct admission_row
static const struct column admission_columns[] = {
    COLUMN(TEXT, id),
    COLUMN(TEXT, token_id),
    COLUMN(TEXT, handoff),
    COLUMN(TEXT, contract),
    COLUMN(TEXT, subject),
    COLUMN(INTEGER, round),
    COLUMN(INTEGER, check_event),
    COLUMN(INTEGER, version),
    COLUMN(TEXT, contract_digest),
    COLUMN(TEXT, state_digest),
    COLUMN(TEXT, key_id),
    COLUMN(TEXT, key_name),
    COLUMN(TIME, at),
    COLUMN(TEXT, receipt),
    COLUMN(TEXT, compatibility_receipt),
    COLUMN(TEXT, repair_receipt),
    COLUMN(TEXT, facts),
    COLUMN(TEXT, drift),
    COLUMN(TEXT, resources),
    COLUMN(INTEGER, fence),
    COLUMN(TIME, lease_expires_at),
    COLUMN(TEXT, outcome),
    COLUMN(TEXT, reason),
    COLUMN(TIME, finished_at),
    COLUMN(INTEGER, has_rediscovery),
    COLUMN(INTEGER, revision),
};
const struct table admissions_table = TABLE("admissions", admission_columns, 0, 1, true);
#undef ROW

#define ROW struct key_row
static const struct column key_columns[] = {
    COLUMN(TEXT, id),         COLUMN(TEXT, digest),      COLUMN(TEXT, name),
    COLUMN(TEXT, roles),      COLUMN(TEXT, rights),      COLUMN(TIME, created_at),
    COLUMN(TIME, revoked_at), COLUMN(INTEGER, revision),
};
const struct table keys_table = TABLE("api_keys", key_columns, 0, 1, true);
#undef ROW

#define ROW struct answer_row
static const struct column answer_columns[] = {
    COLUMN(TEXT, caller),   COLUMN(TEXT, key),          COLUMN(TEXT, request_digest),
    COLUMN(TEXT, handoff),  COLUMN(TIME, at),           COLUMN(INTEGER, status),
    COLUMN(TEXT, location), COLUMN(TEXT, content_type), COLUMN(TEXT, body),
};
const struct table answers_table = TABLE("answers", answer_columns, 0, 2, false);
#undef ROW

#define ROW struct resource_row
static const struct column resource_columns[] = {
    COLUMN(TEXT, name),
    COLUMN(TEXT, holder),
    COLUMN(INTEGER, fence),
    COLUMN(INTEGER, revision),
};
const struct table resources_table = TABLE("resources", resource_columns, 0, 1, true);
#undef ROW

#define ROW struct rank_row
static const struct column rank_columns[] = {
    COLUMN(TEXT, resource),
    COLUMN(TEXT, kind),
    COLUMN(TEXT, rank),
    COLUMN(INTEGER, revision),
};
const struct table ranks_table = TABLE("ranks", rank_columns, 0, 2, true);
#undef ROW
