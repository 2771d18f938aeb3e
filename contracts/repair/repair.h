/* Repairs of evidence: they normalise and never invent. */
#pragma once

#include "contracts/judge.h"

/* Reads one item of a contract's `repairs`, whose conditions are read already: its kind, `for`,
 * `at` and the kind's own keys. The caller checks `id` and `description`, and has set `id` and
 * `written`. Adds what is wrong, unknown keys included, to `found`. */
void repair_read(struct arena *arena, const struct contract *contract, cJSON *written,
                 struct repair *repair, struct diagnostics *found);

/* Why a repair did not act where it might have, or which undeclared one would have helped. */
struct repair_note {
    const struct condition *condition;
    const char *at; /* a JSON Pointer into the evidence, or NULL */
    const char *message;
};

struct repair_outcome {
    const cJSON *evidence; /* shares what is unchanged with the situation's, which is not touched */
    cJSON *changes;        /* an RFC 6902 patch, each step with its `repair`; may be empty */
    struct repair_note *notes;
    size_t note_count;
};

/* Runs each of the contract's repairs once, in order, on what the one before left, if one of its
 * conditions still fails. `first` is the judgement of the situation as it stands. If the changes
 * would pass max_repair_changes there are none, and a note says so. The caller judges again. */
struct repair_outcome repair_evidence(struct arena *arena, const struct contract *contract,
                                      const struct situation *situation,
                                      const struct judgement *first);
