#include "contracts/brief.h"
#include "tests/contracts/helpers.h"

#include <string.h>

static cJSON *json_of(const struct contract *contract)
{
    return brief_json(test_arena(), &(struct brief){.contract = contract, .version = 1});
}

Test(brief, its_schema_agrees_with_the_judge)
{
    static const char *const schemas[] = {
        "{type: object, required: [a]}",
        "{properties: {a: true}, additionalProperties: false}",
        "{properties: {a: {properties: {c: true}, unevaluatedProperties: false}}}",
        "{properties: {a: true}, unevaluatedProperties: false}",
        "{type: [object, integer], properties: {b: false}}",
        "{$ref: '#/$defs/n', $defs: {n: {type: integer}}}",
        "{properties: {b: {$ref: '#/$defs/n'}}, $defs: {n: {type: object}}}",
        "{additionalProperties: {$ref: '#'}}",
        "true",
        "false",
    };
    static const char *const places[] = {"evidence", "evidence.a", "evidence.b", "evidence.a.b"};
    static const char *const values[] = {"1",
                                         "{}",
                                         "{a: 1}",
                                         "{a: {}}",
                                         "{a: 1, b: 1}",
                                         "{a: {a: 1}, b: {}}",
                                         "{a: {b: 1}}",
                                         "{a: {b: {a: 1}}}"};
    size_t passed = 0;
    uint64_t seed = 4;

    for (int round = 0; round < 600; round++) {
        struct text entry = {.arena = test_arena()};
        text_add(&entry, "entry:\n");
        for (int i = 0; i <= round % 3; i++) {
            const char *of = places[test_random(&seed, COUNT(places))];
            text_printf(&entry, "- {id: c%d, of: %s, schema: %s}\n", i, of,
                        schemas[test_random(&seed, COUNT(schemas))]);
        }
        const struct contract *contract = contract_with(text_string(&entry));
        const cJSON *schema = json_get(json_of(contract), "evidence_schema");
        for (size_t i = 0; i < COUNT(values); i++) {
            const cJSON *value = test_document(values[i]);
            struct judgement judgement = judgement_of(contract, test_print(value));
            bool passes = judgement_passes(&judgement, STAGE_ENTRY);
            cr_assert_eq(schema_takes(schema, value), passes, "%s%s\n%s", entry.data, values[i],
                         test_print(schema));
            passed += passes;
        }
        cr_assert_str_eq(test_print(contract->document),
                         test_print(contract_with(entry.data)->document));
    }
    cr_expect_gt(passed, 300);
}

Test(brief, its_schema_is_plain_and_keeps_the_order_of_fields)
{
    const cJSON *view = json_of(contract_with(
        "schemas: {lib: {type: object, x-note: 1, properties: {z: {description: d}, a: {format: "
        "odd}}}}\n"
        "entry:\n- {id: context, of: evidence.context, schema: {$ref: 'handgate:context'}}\n"
        "- {id: shape, schema: {$ref: lib}}"));
    const char *schema = test_print(json_get(view, "evidence_schema"));

    cr_expect(text_starts_with(schema,
                               "{\"type\":\"object\",\"properties\":{\"z\":{\"description\":"
                               "\"d\"},\"a\":{},\"context\":{\"type\":\"object\""),
              "%s", schema);
    cr_expect_eq(occurrences(schema, "\"$ref\""), occurrences(schema, "\"$ref\":\"#/$defs/"));
}

Test(brief, schemas_that_need_not_always_hold_stand_apart)
{
    const cJSON *view = json_of(contract_with("schemas: {s: {type: string}}\nentry:\n"
                                              "- {id: a, schema: {$ref: s}, when: attempt > 1}\n"
                                              "- {id: b, schema: {$ref: s}, on_fail: warn}\n"
                                              "- {id: c, schema: {$ref: s}, of: 'evidence[0]'}\n"
                                              "- {id: d, schema: {$ref: s}, of: subject}"));

    cr_expect_str_eq(test_print(json_get(view, "evidence_schema")), "{}");
    cr_expect_eq(occurrences(test_print(view),
                             "\"schema\":{\"type\":\"string\"},\"in_evidence_schema\":false"),
                 4);
}

Test(brief, fills_in_what_a_handoff_has_pinned)
{
    struct brief brief = {
        .contract = contract_with("params: {base: {type: string}}\n"
                                  "entry: [{id: x, expr: true, hint: '${subject} on "
                                  "${params.base}, not ${evidence.base}'}]"),
        .version = 2,
    };
    const char *general = brief_markdown(test_arena(), &brief);

    test_expect_contains(general, "Hint: ${subject} on ${params.base}");
    test_expect_contains(general, "\"base\": {");
    brief.subject = test_json("\"pr-7\"");
    brief.params = test_json("{\"base\": \"abc\"}");
    const char *pinned = brief_markdown(test_arena(), &brief);
    test_expect_contains(pinned, "Hint: pr-7 on abc, not ${evidence.base}");
    test_expect_contains(pinned, "\"base\": \"abc\"");
    test_expect_contains(pinned, "version 2");
}

Test(brief, text_stays_in_its_place_in_markdown)
{
    struct brief brief = {
        .contract = contract_with(
            "description: \"a\\n# Forged\\r```\\e <!-- \\\\<b> 1 < 2\"\nparams: {p: true}\n"
            "entry: [{id: x, expr: \"evidence == '''\\n````\\n'''\", hint: '${params.p}'}]"),
        .params = test_json("{\"p\": \"\\n# Forged\\n```\"}"),
    };
    const char *text = brief_markdown(test_arena(), &brief);

    cr_expect(!strstr(text, "\n# Forged") && !strpbrk(text, "\r\x1b"), "%s", text);
    test_expect_contains(text, " \\<!-- \\\\\\<b> 1 < 2\n");
    test_expect_contains(text, "\n`````cel\nevidence == '''\n````\n'''\n`````\n");
    test_expect_contains(text, "\n````json\n");
}
