/* Finds schemas that forget `type`; declared in reading.h.
 *
 * A file of evidence that is no JSON counts as a string, and `required` and its like pass every
 * string. So without a `type`, a model's answer that was cut off would clear. */
#include "contracts/judge.h"
#include "contracts/reading.h"
#include "contracts/schema/node.h"

static bool is_on_all_evidence(const struct condition *condition)
{
    return condition->schema && text_equal(condition->evidence_path, "");
}

static bool takes_cut_off_json(struct arena *arena, const struct schema *schema)
{
    const cJSON *text = json_string(arena, "{\"summary\": \"It was cut o");
    struct budget budget = judge_budget(text);

    return schema_validate(arena, schema, text, &budget, NULL) == SCHEMA_VALID;
}

/* Whether a keyword for objects or arrays applies to the value itself. */
static bool describes_container(struct arena *arena, const struct schema *schema)
{
    const struct node **queue = arena_array(arena, schema->node_count + 1, sizeof *queue);
    bool *is_queued = arena_array(arena, schema->node_count, sizeof *is_queued);
    size_t count = 0;

    queue[count++] = schema->root;
    for (size_t next = 0; next < count; next++) {
        for (size_t i = 0; i < queue[next]->rule_count; i++) {
            const struct rule *rule = &queue[next]->rules[i];
            const struct entry *entry;
            if (!(rule_types(rule->kind) & ~(unsigned)TYPES_CONTAINER))
                return true;
            for (size_t j = 0; rule_is_in_place(rule) && (entry = rule_entry(rule, j)); j++) {
                if (!entry->node || is_queued[entry->node->number])
                    continue;
                is_queued[entry->node->number] = true;
                queue[count++] = entry->node;
            }
        }
    }
    return false;
}

void reading_doubt_untyped(struct reading *in)
{
    const struct condition *conditions = in->contract->conditions;
    const size_t count = in->contract->condition_count;

    for (size_t i = 0; i < count; i++)
        if (is_on_all_evidence(&conditions[i]) && !conditions[i].when &&
            conditions[i].stage != STAGE_READY && conditions[i].on_fail != ON_FAIL_WARN &&
            !takes_cut_off_json(in->arena, conditions[i].schema))
            return;
    for (size_t i = 0; i < count; i++) {
        const struct schema *schema = conditions[i].schema;
        if (is_on_all_evidence(&conditions[i]) && schema->root->outline.open == TYPES_ALL &&
            describes_container(in->arena, schema) && takes_cut_off_json(in->arena, schema))
            diagnostics_warn(in->found, place_of_key(json_get(conditions[i].written, "schema")),
                             "this schema accepts any string, and evidence that is cut off or is "
                             "no JSON counts as a string; add \"type: object\" or \"type: array\"");
    }
}
