/* JUnit XML has no specification. Cases are counted; headers are only held against them. */
#include "base/utf8.h"
#include "contracts/formats/readers.h"
#include "contracts/formats/scan.h"
#include "contracts/formats/test_report.h"
#include "contracts/formats/xml.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    /* Every case repeats its suite's name, so a long one would multiply the fact's size. */
    LONGEST_SUITE_NAME = 1024
};

struct mark {
    const char *word;
    enum case_status status;
};

/* Surefire writes flaky… for the failed runs of a test that then passed, rerun… if it never did. */
static const struct mark child_marks[] = {
    {"failure", CASE_FAILED},     {"error", CASE_FAILED},     {"rerunFailure", CASE_FAILED},
    {"rerunError", CASE_FAILED},  {"skipped", CASE_SKIPPED},  {"rerun", CASE_FLAKY},
    {"flakyFailure", CASE_FLAKY}, {"flakyError", CASE_FLAKY}, {NULL, CASE_PASSED},
};

/* Values of a case's `status` or `result`, as GoogleTest, CTest and others write them. */
static const struct mark attribute_marks[] = {
    {"fail", CASE_FAILED},      {"failed", CASE_FAILED},      {"failure", CASE_FAILED},
    {"error", CASE_FAILED},     {"errored", CASE_FAILED},     {"timedout", CASE_FAILED},
    {"timeout", CASE_FAILED},   {"panicked", CASE_FAILED},    {"aborted", CASE_FAILED},
    {"cancelled", CASE_FAILED}, {"interrupted", CASE_FAILED}, {"skip", CASE_SKIPPED},
    {"skipped", CASE_SKIPPED},  {"disabled", CASE_SKIPPED},   {"notrun", CASE_SKIPPED},
    {"ignored", CASE_SKIPPED},  {"suppressed", CASE_SKIPPED}, {"pending", CASE_SKIPPED},
    {"untested", CASE_SKIPPED}, {"flaky", CASE_FLAKY},        {NULL, CASE_PASSED},
};

enum role {
    ROLE_OTHER,
    ROLE_SUITE,
    ROLE_CASE,
    ROLE_LOG, /* markup in here is something that a test printed */
};

/* An element that is open. */
struct frame {
    enum role role;
    const char *suite;
    struct frame *test; /* the case that it is, or is in */
    const char *name;
    enum case_status status;
    int admits_on_line; /* of a suite whose header admits failures */
    size_t troubled_before;
};

struct junit {
    struct arena *arena;
    struct test_report *report;
    struct frame frames[XML_MAX_DEPTH];
    size_t cases, failed, troubled; /* troubled: failed or flaky */
    int claims_tests_on_line, unexplained_on_line, stray_failure_on_line;
};

static enum case_status find_mark(const struct mark *marks, const char *word)
{
    if (!word)
        return CASE_PASSED;
    while (marks->word && strcasecmp(marks->word, word) != 0)
        marks++;
    return marks->status;
}

static void mark_case(struct frame *test, enum case_status status)
{
    if (status > test->status)
        test->status = status;
}

static bool claims_some(const struct xml_element *element, const char *attribute)
{
    const char *count = xml_attribute(element, attribute);
    return count && strtod(count, NULL) > 0;
}

static void name_suite(struct junit *in, struct frame *frame, const char *name)
{
    if (name && *name)
        frame->suite =
            arena_strndup(in->arena, name, utf8_clip(name, strlen(name), LONGEST_SUITE_NAME));
}

static void open_suite(struct junit *in, struct frame *frame, const struct xml_element *element)
{
    frame->role = ROLE_SUITE;
    frame->test = NULL;
    frame->troubled_before = in->troubled;
    if (strcmp(element->name, "testsuite") == 0)
        name_suite(in, frame, xml_attribute(element, "name"));
    if (claims_some(element, "failures") || claims_some(element, "errors") ||
        claims_some(element, "failed"))
        frame->admits_on_line = xml_line(element);
    if (!in->claims_tests_on_line && claims_some(element, "tests"))
        in->claims_tests_on_line = xml_line(element);
}

static void open_case(struct junit *in, struct frame *frame, const struct xml_element *element)
{
    const char *name = xml_attribute(element, "name");

    frame->role = ROLE_CASE;
    frame->test = frame;
    frame->name = name ? arena_strdup(in->arena, name) : "";
    if (!*frame->suite)
        name_suite(in, frame, xml_attribute(element, "classname"));
    mark_case(frame, find_mark(attribute_marks, xml_attribute(element, "status")));
    mark_case(frame, find_mark(attribute_marks, xml_attribute(element, "result")));
    if (text_equal(xml_attribute(element, "flaky"), "true"))
        mark_case(frame, CASE_FLAKY);
}

static void open_other(struct junit *in, struct frame *frame, const struct xml_element *element)
{
    enum case_status status = find_mark(child_marks, element->name);

    if (status != CASE_PASSED || text_starts_with(element->name, "system-"))
        frame->role = ROLE_LOG;
    if (frame->test)
        mark_case(frame->test, status);
    else if (status == CASE_FAILED && !in->stray_failure_on_line)
        in->stray_failure_on_line = xml_line(element);
}

static bool on_open(void *context, const struct xml_element *element, struct error *err)
{
    struct junit *in = context;
    struct frame *frame = &in->frames[element->depth];
    const struct frame parent = element->depth ? frame[-1] : (struct frame){.suite = ""};

    *frame = (struct frame){.suite = parent.suite, .test = parent.test};
    if (parent.role == ROLE_LOG)
        frame->role = ROLE_LOG;
    else if (strcmp(element->name, "testsuite") == 0 || strcmp(element->name, "testsuites") == 0)
        open_suite(in, frame, element);
    else if (element->depth == 0)
        return FAIL(err, ERR_INVALID_REQUEST,
                    "this is not a JUnit report: it starts with <%s>, not <testsuites> or "
                    "<testsuite>",
                    text_clip(in->arena, element->name, 60));
    else if (strcmp(element->name, "testcase") == 0)
        open_case(in, frame, element);
    else
        open_other(in, frame, element);
    return true;
}

static void on_close(void *context, size_t depth)
{
    struct junit *in = context;
    const struct frame *frame = &in->frames[depth];

    if (frame->role == ROLE_CASE) {
        test_report_add(in->report, frame->suite, frame->name, frame->status);
        in->cases++;
        in->failed += frame->status == CASE_FAILED;
        in->troubled += frame->status == CASE_FAILED || frame->status == CASE_FLAKY;
    } else if (frame->role == ROLE_SUITE && in->troubled == frame->troubled_before &&
               !in->unexplained_on_line) {
        in->unexplained_on_line = frame->admits_on_line;
    }
}

bool junit_read(struct arena *arena, const struct format_input *input, void *state,
                struct error *err)
{
    static const struct xml_handlers handlers = {on_open, on_close, NULL};
    struct junit in = {.arena = arena, .report = state};

    if (!xml_read(arena, input->content, &handlers, &in, err))
        return false;
    if (in.failed == 0 && in.unexplained_on_line)
        return FAIL_ON_LINE(err, in.unexplained_on_line,
                            "this header admits failures or errors, but no test case under it "
                            "failed; the run may have crashed");
    if (in.failed == 0 && in.stray_failure_on_line)
        return FAIL_ON_LINE(err, in.stray_failure_on_line,
                            "the report has a failure or error outside any test case");
    if (in.cases == 0 && in.claims_tests_on_line)
        return FAIL_ON_LINE(err, in.claims_tests_on_line,
                            "this header counts tests, but the report has no test case");
    return true;
}
