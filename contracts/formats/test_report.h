/* The test cases of one or more JUnit or TAP files. */
#pragma once

#include "base/json.h"

/* From best to worst: a case with several marks has the last of them. */
enum case_status {
    CASE_PASSED,
    CASE_FLAKY,
    CASE_SKIPPED,
    CASE_FAILED,
    CASE_STATUS_COUNT,
};

struct test_report;

/* Returns an empty struct test_report. */
NEVER_NULL void *test_report_start(struct arena *arena);

/* Borrows both strings. */
void test_report_add(struct test_report *report, const char *suite, const char *name,
                     enum case_status status);

void test_report_finish(struct arena *arena, void *state, cJSON *fact);
