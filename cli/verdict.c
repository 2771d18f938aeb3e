#include "cli/verdict.h"

static const struct {
    const char *state;
    enum status status;
} statuses[] = {
    {"cleared", STATUS_PASSED},
    {"rejected", STATUS_REFUSED},
    {"escalated", STATUS_WAITING},
};

enum status verdict_status(const cJSON *handoff)
{
    for (size_t i = 0; i < COUNT(statuses); i++)
        if (text_equal(json_text(json_get(handoff, "state")), statuses[i].state))
            return statuses[i].status;
    return STATUS_COULD_NOT_CHECK;
}

static const char *phrase(struct arena *arena, const char *before, const cJSON *object,
                          const char *key)
{
    const char *text = output_field(arena, object, key);

    return *text ? arena_printf(arena, "%s%s", before, text) : "";
}

void verdict_print_failures(struct arena *arena, FILE *stream, const char *indent,
                            const cJSON *failures)
{
    JSON_EACH (failure, failures) {
        const char *hint = output_field(arena, failure, "hint");
        output_line(arena, stream, "%s%s%s%s: %s", indent,
                    json_is_true(json_get(failure, "warning")) ? "warning" : "failed",
                    phrase(arena, " ", failure, "condition"), phrase(arena, " at ", failure, "at"),
                    output_field(arena, failure, "message"));
        /* Each of a condition's failures carries its hint; once is enough. */
        if (*hint && !text_equal(hint, output_field(arena, failure->next, "hint")))
            output_line(arena, stream, "%s  hint: %s", indent, hint);
    }
}

static void print_changes(struct arena *arena, FILE *stream, const cJSON *changes)
{
    JSON_EACH (change, changes) {
        const char *path = output_field(arena, change, "path");
        output_line(arena, stream, "  repair %s: %s%s%s %s", output_field(arena, change, "repair"),
                    output_field(arena, change, "op"), phrase(arena, " ", change, "from"),
                    json_get(change, "from") ? " to" : "", *path ? path : "the whole evidence");
    }
}

void verdict_print(struct arena *arena, FILE *stream, const cJSON *handoff)
{
    const char *id = output_field(arena, handoff, "id"), *subject = output_subject(arena, handoff);

    output_line(arena, stream, "%s: %s%s%s", output_field(arena, handoff, "state"),
                output_field(arena, handoff, "contract"), *subject ? " for " : "", subject);
    if (*id)
        output_line(arena, stream, "  handoff %s, version %s, round %s, attempt %s", id,
                    output_field(arena, json_get(handoff, "successor_entry_conditions"), "version"),
                    output_field(arena, handoff, "round"), output_field(arena, handoff, "attempt"));
    print_changes(arena, stream, json_get(json_get(handoff, "repair_receipt"), "changes"));
    verdict_print_failures(arena, stream, "  ", json_get(json_get(handoff, "next"), "failures"));
}
