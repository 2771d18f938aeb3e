/* What is wrong or doubtful in a contract's text, collected while it is read. */
#pragma once

#include "base/json.h"

enum severity {
    SEVERITY_ERROR,
    SEVERITY_WARNING
};

struct diagnostic {
    enum severity severity;
    struct place place;
    const char *message;
};

struct diagnostics {
    struct arena *arena;
    struct diagnostic *items; /* at most a hundred of each severity */
    size_t count;
    size_t errors, warnings; /* how many were reported, kept or not */
};

/* The places of a node's value and of its key. The key's falls back on the value's. */
struct place place_of_value(const cJSON *node);
struct place place_of_key(const cJSON *node);

PRINTF_LIKE(3, 4)
void diagnostics_error(struct diagnostics *found, struct place place, const char *format, ...);
PRINTF_LIKE(3, 4)
void diagnostics_warn(struct diagnostics *found, struct place place, const char *format, ...);

/* Adds those of `other` that `found` lacks, and puts all in the order of their places. */
void diagnostics_merge(struct diagnostics *found, const struct diagnostics *other);

/* Those of one severity, as a list of {line, column, message}. */
NEVER_NULL cJSON *diagnostics_view(struct arena *arena, const struct diagnostics *found,
                                   enum severity severity);

/* Fills `err` with the first error, as ERR_INVALID_CONTRACT. There must be one. */
void diagnostics_first_error(const struct diagnostics *found, struct error *err);
