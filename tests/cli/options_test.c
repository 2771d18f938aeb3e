#include "cli/frame/options.h"
#include "tests/support/support.h"

#include <string.h>

static const struct option options[] = {
    {.name = "subject", .value = "SUBJECT"},
    {.name = "param", .value = "NAME=VALUE", .repeats = true},
    {.name = "key-file", .value = "FILE", .is_path = true},
    OPTION_JSON,
    {0},
};

static struct arguments arguments;
static struct error err;

static bool parse(const char *operands, const char *line)
{
    char *words[16], *rest = arena_strdup(test_arena(), line);
    int count = 0;

    while (rest && *line)
        words[count++] = strsep(&rest, " ");
    return options_read(test_arena(), &(struct syntax){.operands = operands, .options = options},
                        count, words, &arguments, &err);
}

Test(options, come_in_any_order_and_both_spellings)
{
    cr_assert(parse("A [B]", "--param a=1 one --json --param=b=2 - --subject -5 --key-file \xe9"));
    cr_expect_str_eq(test_print(options_values(&arguments, "param")), "[\"a=1\",\"b=2\"]");
    cr_expect_str_eq(options_value(&arguments, "subject"), "-5");
    cr_expect(options_has(&arguments, "json"));
    cr_expect_str_eq(options_operand(&arguments, 1), "-");
    cr_expect_null(options_operand(&arguments, 2));
}

Test(options, end_at_two_dashes)
{
    cr_assert(parse("FILE...", "a -- --json --"));
    cr_expect_eq(arguments.operand_count, 3);
    cr_expect_not(options_has(&arguments, "json"));
}

Test(options, errors_name_the_cause_and_quote_no_value)
{
    static const char *const cases[][2] = {
        {"", "A is missing"},
        {"a b secret", "too many arguments: expected A [B], found 3"},
        {"a --subjet=secret", "unknown option --subjet; did you mean \"--subject\"?"},
        {"a --key secret", "HANDGATE_KEY"},
        {"a --key=secret", "HANDGATE_KEY"},
        {"a --subject", "--subject needs a value"},
        {"a --subject=", "--subject needs a value"},
        {"a --subject --json", "--subject needs a value"},
        {"a --subject x --subject secret", "--subject is given twice"},
        {"a --subject \xe9", "--subject is not UTF-8"},
        {"a --json=secret", "--json takes no value"},
        {"a ", "an argument is empty"},
    };

    for (size_t i = 0; i < COUNT(cases); i++) {
        cr_assert_not(parse("A [B]", cases[i][0]), "%s", cases[i][0]);
        test_expect_contains(err.message, cases[i][1]);
        cr_expect_null(strstr(err.message, "secret"));
    }
}
