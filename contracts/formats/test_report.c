#include "contracts/formats/test_report.h"

struct test_report {
    struct arena *arena;
    int64_t counts[CASE_STATUS_COUNT];
    cJSON *cases, *suites;
    cJSON *known_suites; /* an object, as a set */
    const char *last_suite;
};

static const char *const status_names[CASE_STATUS_COUNT] = {
    [CASE_PASSED] = "passed",
    [CASE_FLAKY] = "flaky",
    [CASE_SKIPPED] = "skipped",
    [CASE_FAILED] = "failed",
};

void *test_report_start(struct arena *arena)
{
    struct test_report *report = arena_alloc(arena, sizeof *report);

    report->arena = arena;
    report->cases = json_array(arena);
    report->suites = json_array(arena);
    report->known_suites = json_object(arena);
    return report;
}

void test_report_add(struct test_report *report, const char *suite, const char *name,
                     enum case_status status)
{
    struct arena *arena = report->arena;
    cJSON *item = json_append(arena, report->cases, json_object(arena));

    json_set_string(arena, item, "suite", suite);
    json_set_string(arena, item, "name", name);
    json_set_string(arena, item, "status", status_names[status]);
    report->counts[status]++;

    if (suite != report->last_suite && *suite && !json_get(report->known_suites, suite)) {
        json_set_bool(arena, report->known_suites, suite, true);
        json_append(arena, report->suites, json_string(arena, suite));
    }
    report->last_suite = suite;
}

void test_report_finish(struct arena *arena, void *state, cJSON *fact)
{
    const struct test_report *report = state;
    const int64_t *counts = report->counts;
    int64_t passed = counts[CASE_PASSED] + counts[CASE_FLAKY];

    json_set_int(arena, fact, "tests", passed + counts[CASE_FAILED] + counts[CASE_SKIPPED]);
    json_set_int(arena, fact, "executed", passed + counts[CASE_FAILED]);
    json_set_int(arena, fact, "passed", passed);
    json_set_int(arena, fact, "failed", counts[CASE_FAILED]);
    json_set_int(arena, fact, "skipped", counts[CASE_SKIPPED]);
    json_set_int(arena, fact, "flaky", counts[CASE_FLAKY]);
    json_set(arena, fact, "suites", report->suites);
    json_set(arena, fact, "cases", report->cases);
}
