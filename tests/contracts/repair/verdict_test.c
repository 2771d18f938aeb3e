/* The model-labelled cases of verdict.jsonl. */
#include "contracts/feedback.h"
#include "tests/contracts/repair/harness.h"

#include <string.h>

/* What the feedback must hold to convey each `cause`. */
static const struct {
    const char *cause;
    const char *parts[3];
} wordings[] = {
    {"the only JSON stands inside a sentence", {"the only JSON stands inside a sentence"}},
    {"two different values, on lines 1 and 2", {"two different values, on lines 1 and 2"}},
    {"the text ends inside /files", {"the text ends inside /files (line 1, column 42)"}},
    {"the text ends inside a reasoning block", {"the text ends inside a reasoning block"}},
    {"verdict is given twice", {"\"verdict\" is given twice"}},
    {"unescaped quote, with line and column", {"unescaped quote", "(line 1, column 34)"}},
    {"/verdict is not one of the choices", {"/verdict", "\"approve\"", "\"reject\""}},
    {"/dry_run is not a boolean", {"/dry_run", "a boolean", "\"no\""}},
    {"/verdict is null", {"/verdict", "found null"}},
    {"/dry_rn is not allowed; did you mean dry_run", {"/dry_rn", "did you mean \"dry_run\""}},
};

static void expect_cause(const struct evaluation *evaluation, const char *cause)
{
    const char *text =
        feedback_for_retry(test_arena(), &evaluation->last, &evaluation->repaired).text;

    for (size_t i = 0; i < COUNT(wordings); i++) {
        if (!text_equal(wordings[i].cause, cause))
            continue;
        for (size_t j = 0; j < COUNT(wordings[i].parts) && wordings[i].parts[j]; j++)
            test_expect_contains(text, wordings[i].parts[j]);
        return;
    }
    cr_assert_fail("no wording for %s", cause);
}

static const char *result_of(const struct evaluation *evaluation)
{
    if (evaluation->verdict != VERDICT_PASS)
        return "rejected";
    return evaluation_was_repaired(evaluation) ? "repaired" : "compatible";
}

Test(verdict, every_case_comes_out_as_written)
{
    const struct contract *contract = harness_verdict_contract();
    const struct bytes file = test_file(test_project_path("tests/contracts/repair/verdict.jsonl"));
    char *rest = arena_strdup(test_arena(), file.data), *line;
    size_t count = 0;

    while ((line = strsep(&rest, "\n")) && *line) {
        const cJSON *item = test_json(line);
        const struct evaluation evaluation =
            harness_evaluate_file(contract, json_text(json_get(item, "text")));
        cr_assert_str_eq(result_of(&evaluation), json_text(json_get(item, "want")), "%s", line);
        if (evaluation.verdict == VERDICT_PASS)
            cr_expect_str_eq(test_print(evaluation.repaired.evidence),
                             test_print(json_get(item, "delivered")), "%s", line);
        else
            expect_cause(&evaluation, json_text(json_get(item, "cause")));
        count++;
    }
    cr_expect_eq(count, 28);
}
