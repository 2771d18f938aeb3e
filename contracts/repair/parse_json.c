/* The repair parse_json; its rule is in kinds.h. */
#include "base/json_print.h"
#include "base/json_read.h"
#include "base/suggest.h"
#include "contracts/places.h"
#include "contracts/repair/extract.h"
#include "contracts/repair/kinds.h"

const char *const parse_json_liberties[] = {
    "encoded", "fence",          "reasoning",   "prose", "trailing_comma",
    "comment", "python_literal", "raw_newline", NULL,
};

static const char *list_liberties(struct arena *arena, unsigned liberties)
{
    struct text out = {.arena = arena};

    for (unsigned i = 0; parse_json_liberties[i]; i++)
        if (liberties & 1U << i)
            text_printf(&out, "%s%s", out.size ? ", " : "", parse_json_liberties[i]);
    return text_string(&out);
}

static unsigned read_liberty(const struct declaration *declaration, const cJSON *node)
{
    struct arena *arena = declaration->arena;
    struct suggestion near = {.word = json_text(node)};

    for (unsigned i = 0; parse_json_liberties[i]; i++) {
        if (text_equal(parse_json_liberties[i], near.word))
            return 1U << i;
        suggest_consider(&near, parse_json_liberties[i]);
    }
    diagnostics_error(declaration->found, place_of_value(node), "`allow` takes %s, not %s%s",
                      list_liberties(arena, LIBERTY_ALL), json_quote(arena, near.word),
                      suggest_phrase(arena, &near));
    return 0;
}

const void *parse_json_read(const struct declaration *declaration)
{
    const struct strings names = declaration_strings(declaration, "allow");
    unsigned *allowed = arena_alloc(declaration->arena, sizeof *allowed);

    for (size_t i = 0; i < names.count; i++)
        *allowed |= read_liberty(declaration, names.nodes[i]);
    return names.count > 0 ? allowed : NULL;
}

static struct extraction read_text(struct arena *arena, struct finding *finding)
{
    const size_t depth = places_depth(finding->at);
    const struct extract_options options = {
        .object = finding->fault->types & SCHEMA_OBJECT,
        .array = finding->fault->types & SCHEMA_ARRAY,
        .max_depth = depth < JSON_MAX_DEPTH ? JSON_MAX_DEPTH - depth : 0,
    };

    if (!finding->extraction) {
        struct extraction *found = arena_alloc(arena, sizeof *found);
        *found = extract_json(arena, json_text(finding->fault->value), options);
        finding->extraction = found;
    }
    return *finding->extraction;
}

static void parse_text(struct plan *plan, struct finding *finding)
{
    const unsigned *allowed = plan->repair->settings;
    const struct extraction found = read_text(plan->arena, finding);

    if (found.refusal)
        plan_note(plan, finding->condition, finding->at,
                  arena_printf(plan->arena, "this text cannot be read as JSON: %s", found.refusal));
    else if (found.value && !(allowed && found.liberties & ~*allowed))
        plan_mend(plan, finding, found.value,
                  arena_printf(plan->arena, " that allows %s",
                               list_liberties(plan->arena, found.liberties)));
}

void parse_json_propose(struct plan *plan)
{
    for (size_t i = 0; i < plan->finding_count; i++) {
        struct finding *finding = plan->findings[i];
        const unsigned wanted = finding->fault->types;
        if (json_is_string(finding->fault->value) && wanted & (SCHEMA_OBJECT | SCHEMA_ARRAY) &&
            !(wanted & SCHEMA_STRING) && plan_may_mend(plan, finding))
            parse_text(plan, finding);
    }
}
