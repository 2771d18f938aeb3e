#include "contracts/subject.h"
#include "tests/contracts/helpers.h"

static bool read_as(bool has_parts, const cJSON *given, struct subject *subject, struct error *err)
{
    const struct contract *contract =
        contract_with(has_parts ? ANY_ENTRY "subject: [repo, pr]" : ANY_ENTRY);
    return subject_read(test_arena(), contract, given, subject, err);
}

Test(subject, has_one_text_however_it_is_given)
{
    static const char *const forms[] = {
        "{\"pr\": 482, \"repo\": \"c++/é&=\"}", "{\"repo\": \"c++/é&=\", \"pr\": \"482\"}",
        "\"pr=482&repo=c++/é%26=\"", "\"repo=c%2b%2B%2F%C3%A9%26%3D&pr=%3482\""};
    struct subject subject;
    struct error err;

    for (size_t i = 0; i < COUNT(forms); i++) {
        cr_assert(read_as(true, test_json(forms[i]), &subject, &err), "%s", err.message);
        cr_expect_str_eq(subject.text, "repo=c%2B%2B%2F%C3%A9%26%3D&pr=482");
        cr_expect_str_eq(test_print(subject.value), "{\"repo\":\"c++/é&=\",\"pr\":\"482\"}");
    }
    cr_assert(read_as(false, test_json("123456789012345678901"), &subject, &err));
    cr_expect_str_eq(test_print(subject.value), "\"123456789012345678901\"");
    cr_assert(read_as(false, test_json("\"a=%41\""), &subject, &err));
    cr_expect_str_eq(subject.text, "a=%41");
}

Test(subject, names_what_is_wrong)
{
    static const struct {
        bool has_parts;
        const char *given, *at, *cause;
    } cases[] = {
        {false, NULL, "/subject", "is missing"},
        {false, "\" \\u00a0\"", "/subject", "is blank"},
        {false, "\"a\\n\"", "/subject", "U+000A"},
        {false, "\"a\\u0000\"", "/subject", "U+0000"},
        {false, "1.0", "/subject", "whole number"},
        {false, "{\"a\": 1}", "/subject", "found an object"},
        {true, NULL, "/subject", "repo=…&pr=…"},
        {true, "\"app\"", "/subject", "repo=…&pr=…"},
        {true, "{\"repo\": \"a\"}", "/subject/pr", "is missing"},
        {true, "{\"repo\": \"a\", \"pr\": null}", "/subject/pr", "found null"},
        {true, "{\"rep\": \"a\", \"pr\": 1}", "/subject/rep", "did you mean \"repo\"?"},
        {true, "\"repo=a&pr=\"", "/subject/pr", "is blank"},
        {true, "\"repo=a%0D&pr=1\"", "/subject/repo", "U+000D"},
        {true, "\"repo=a&pr=1&pr=2\"", "/subject", "twice"},
        {true, "\"repo=100%&pr=1\"", "/subject", "%25"},
    };

    for (size_t i = 0; i < COUNT(cases); i++) {
        struct subject subject;
        struct error err;
        cr_assert_not(read_as(cases[i].has_parts, cases[i].given ? test_json(cases[i].given) : NULL,
                              &subject, &err));
        cr_expect_eq(err.code, ERR_INVALID_SUBJECT);
        cr_expect_str_eq(err.at, cases[i].at);
        test_expect_contains(err.message, cases[i].cause);
    }
}

Test(subject, has_a_size_limit)
{
    struct arena *arena = test_arena();
    struct subject subject;
    struct error err;

    cr_expect(read_as(false, json_string(arena, repeated("a", "", 1024)), &subject, &err));
    cr_expect_not(read_as(false, json_string(arena, repeated("a", "", 1025)), &subject, &err));
    cr_expect_not(read_as(
        true, json_string(arena, arena_printf(arena, "pr=1&repo=%s", repeated("/", "", 400))),
        &subject, &err));
    test_expect_contains(err.message, "percent-encoded");
}
