#include "contracts/weakening.h"
#include "tests/contracts/helpers.h"

#define X(keys) "entry: [{id: any, expr: true}, {id: x, " keys "}]\n"
#define REPAIRS(list) X("schema: {}") "repairs: [" list "]"
#define ADMISSION(keys) ANY_ENTRY "admission: {" keys "}"
#define LIMITS(keys) ANY_ENTRY "limits: {" keys "}"
#define FIRST "{id: first, kind: coerce, for: x}"
#define SECOND "{id: second, kind: drop_null, for: x}"

static const char *places(const struct contract *before, const struct contract *after)
{
    struct text out = {.arena = test_arena()};

    JSON_EACH (item, weakening_list(test_arena(), before, after)) {
        cr_expect_str_not_empty(json_text(json_get(item, "message")));
        text_printf(&out, "%s%s", out.size ? " " : "", json_text(json_get(item, "at")));
    }
    return text_string(&out);
}

Test(weakening, counts_whatever_may_admit_or_reveal_more)
{
    /* Two versions, what going to the second weakens, and what going back does. */
    static const char *const cases[][4] = {
        {X("expr: true"), ANY_ENTRY, "entry.x", ""},
        {X("expr: true"), X("expr: false"), "entry.x", "entry.x"},
        {X("expr: true"), X("schema: true"), "entry.x", "entry.x"},
        {X("expr: true"), X("expr: true, hint: h, description: d") "description: d", "", ""},
        {X("expr: true"), X("expr: true, when: false"), "entry.x", ""},
        {X("expr: true, when: true"), X("expr: true, when: false"), "entry.x", "entry.x"},
        {X("expr: true"), X("expr: true, on_fail: warn"), "entry.x", ""},
        {X("expr: true, on_fail: escalate"), X("expr: true"), "entry.x", ""},
        {X("expr: true"), ANY_ENTRY "completion: [{id: x, expr: true}]", "entry.x", "completion.x"},
        {X("schema: {}"), X("schema: {}, of: evidence, formats: true, on_fail: return"), "", ""},
        {X("schema: {}"), X("schema: {}, of: evidence.a"), "entry.x", "entry.x"},
        {X("schema: {}"), X("schema: {}, formats: false"), "entry.x", "entry.x"},
        {X("schema: {anyOf: [{title: a}]}"), X("schema: {anyOf: [{description: b}]}"), "", ""},
        {X("schema: {const: {title: a}}"), X("schema: {const: {title: b}}"), "entry.x", "entry.x"},
        {X("schema: {properties: {title: false}}"), X("schema: {properties: {}}"), "entry.x",
         "entry.x"},
        {ANY_ENTRY "schemas: {s: false}", ANY_ENTRY "schemas: {s: true}", "schemas.s", "schemas.s"},
        {ANY_ENTRY, ANY_ENTRY "params: {p: true}", "params.p", "params.p"},
        {ANY_ENTRY, ANY_ENTRY "subject: [a]", "subject", "subject"},
        {REPAIRS(FIRST), REPAIRS(SECOND "," FIRST), "repairs.second", ""},
        {REPAIRS(FIRST "," SECOND), REPAIRS(SECOND "," FIRST), "repairs.first", "repairs.second"},
        {REPAIRS(FIRST), REPAIRS("{id: first, kind: coerce, for: x, at: /a}"), "repairs.first",
         "repairs.first"},
        {REPAIRS(FIRST), REPAIRS("{id: first, kind: coerce, for: x, description: d}"), "", ""},
        {X("expr: '!has(evidence.key)', on_fail: warn") "repairs: [{id: r, kind: remove, for: x, "
                                                        "at: /key}]",
         X("expr: '!has(evidence.key)', on_fail: warn"), "repairs.r", "repairs.r"},
        {ANY_ENTRY, ADMISSION("ttl: 1d, deliver: ['']"), "", ""},
        {X("schema: {}, on_fail: warn") "repairs: [" FIRST "]",
         X("schema: {}, on_fail: warn") "repairs: [" FIRST "]\nlimits: {max_repair_changes: 1}",
         "repairs.first", "limits.max_repair_changes"},
        {X("expr: true"), X("expr: true, waivable: true, return_to: z"), "entry.x", ""},
        {ANY_ENTRY "upstream: [u]", ANY_ENTRY, "upstream.u", ""},
        {ADMISSION("resources: [r], order_by: 1"), ANY_ENTRY,
         "admission.resources admission.order_by", ""},
        {ANY_ENTRY, ADMISSION("lease: 2h, on_abandon: requeue"),
         "admission.lease admission.on_abandon", ""},
        {ADMISSION("approvals: 2, approvers: a"), ADMISSION("approvals: 1"),
         "admission.approvals admission.approvers", ""},
        {ANY_ENTRY, ADMISSION("ttl: 25h"), "admission.ttl", ""},
        {ANY_ENTRY, ADMISSION("ttl: none"), "admission.ttl", ""},
        {ADMISSION("deliver: [/a]"), ANY_ENTRY, "admission.deliver", ""},
        {ADMISSION("deliver: []"), ADMISSION("deliver: [/a]"), "admission.deliver", ""},
        {ADMISSION("deliver: [/a/0/b]"), ADMISSION("deliver: [/a/*]"), "admission.deliver", ""},
        {ADMISSION("deliver: [/a]"), ADMISSION("deliver: [/ab]"), "admission.deliver",
         "admission.deliver"},
        {ANY_ENTRY, LIMITS("max_attempts: 4, max_repair_changes: 101"),
         "limits.max_attempts limits.max_repair_changes", ""},
        {LIMITS("max_rounds: 9"), ANY_ENTRY, "limits.max_rounds", ""},
    };

    for (size_t i = 0; i < COUNT(cases); i++) {
        const struct contract *one = contract_with(cases[i][0]),
                              *other = contract_with(cases[i][1]);
        cr_expect_str_eq(places(one, other), cases[i][2], "case %zu", i);
        cr_expect_str_eq(places(other, one), cases[i][3], "case %zu, back", i);
        cr_expect_str_empty(places(other, contract_from(test_print(other->document))));
    }
}

Test(weakening, counts_other_roles)
{
    cr_expect_str_eq(
        places(contract_with(ANY_ENTRY), contract_from("name: c\nfrom: b\nto: a\n" ANY_ENTRY)),
        "from to");
}
