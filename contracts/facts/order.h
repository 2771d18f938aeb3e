/* An order for one fact: its declaration with every ${…} filled in, ready for a probe. */
#pragma once

#include "contracts/formats/format.h"

enum fact_kind {
    FACT_ARTIFACT,
    FACT_FILE,
    FACT_FILES,
    FACT_GIT,
    FACT_PATCH,
    FACT_HTTP,
    FACT_RUN
};

/* What the declaration leaves out is NULL or 0. Values that were filled in have stayed data: they
 * are escaped in a glob and in a URL, and are arguments of a shell, never its text. */
struct fact_order {
    enum fact_kind kind;
    const struct format *format; /* `as` */
    const char *name;            /* of artifacts; a pattern */
    const char *workspace, *dir;
    const char *path, *glob;
    const char *ref, *since;
    const char *base;
    const char *patch; /* an artifact's name: the key `patch`, or `artifact` of a patch fact */
    const char *url, *credential;
    const char *const *command; /* a program and its arguments, and then NULL */
    const char *report;         /* a glob within the checkout */
    int64_t timeout_ms;
};
