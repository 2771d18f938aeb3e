/* The repair rename; its rule is in kinds.h. */
#include "base/json_print.h"
#include "contracts/repair/kinds.h"
#include "contracts/repair/places.h"

struct rename {
    struct pointer from, to;
};

static size_t count_wild(const struct pointer *pattern, size_t first)
{
    size_t count = 0;

    for (size_t i = first; i < pattern->count; i++)
        count += places_is_wild(pattern->steps[i]);
    return count;
}

static bool read_end(const struct settings *settings, const char *key, struct pointer *pointer)
{
    cJSON *node = json_get(settings->written, key);
    return settings_string(settings, key, node) && settings_pointer(settings, key, node, pointer);
}

const void *rename_read(const struct settings *settings)
{
    struct rename *rename = arena_alloc(settings->arena, sizeof *rename);
    const struct place place = place_of_value(json_get(settings->written, "to"));
    const bool has_from = read_end(settings, "from", &rename->from);

    if (!read_end(settings, "to", &rename->to) || !has_from)
        return NULL;
    if (count_wild(&rename->from, 0) != count_wild(&rename->to, 0))
        diagnostics_error(settings->found, place,
                          "`from` and `to` must have the same number of `*` steps");
    else if (places_overlap(&rename->from, &rename->to))
        diagnostics_error(settings->found, place,
                          "`from` and `to` must name different fields, neither within the other");
    return rename;
}

/* `to`, with each `*` replaced by the step that the same `*` of `from` took to reach `path`. */
static const char **fill_in(struct arena *arena, const struct rename *rename,
                            const struct path *path)
{
    const char **steps = arena_array(arena, rename->to.count, sizeof *steps);
    size_t source = rename->from.count;

    for (size_t i = rename->to.count; i-- > 0;) {
        steps[i] = rename->to.steps[i];
        if (!places_is_wild(steps[i]))
            continue;
        while (!places_is_wild(rename->from.steps[--source]))
            path = path->parent;
        steps[i] = path->key ? path->key : arena_printf(arena, "%zu", path->index);
        path = path->parent;
    }
    return steps;
}

static const char *join(struct arena *arena, const char **steps, size_t count)
{
    const char *at = "";

    for (size_t i = 0; i < count; i++)
        at = pointer_join(arena, at, steps[i]);
    return at;
}

/* Why nothing can be put at `steps`, or NULL. `*existing` is how many of them lead to a value. */
static const char *find_obstacle(const struct plan *plan, const char **steps, size_t *existing)
{
    const struct pointer *to = &((const struct rename *)plan->repair->settings)->to;
    const cJSON *holder = plan->evidence, *next;

    for (*existing = 0; (next = pointer_step(holder, steps[*existing])); holder = next)
        if (++*existing == to->count)
            return "that field exists already";
    if (!json_is_object(holder) || (*existing + 1 < to->count && count_wild(to, *existing) > 0))
        return "there is no object to hold it";
    return NULL;
}

static bool move_match(void *context, const struct match *match)
{
    struct plan *plan = context;
    struct arena *arena = plan->arena;
    const struct rename *rename = plan->repair->settings;
    size_t existing;

    if (!json_is_object(match->parent))
        return true;
    const char **steps = fill_in(arena, rename, match->path);
    const char *from = path_pointer(arena, match->path), *to = join(arena, steps, rename->to.count);
    if (!plan_may_write(plan, from) || !plan_may_write(plan, to))
        return true;
    const char *obstacle = find_obstacle(plan, steps, &existing);
    if (obstacle) {
        plan_note(plan, plan->failing, from,
                  arena_printf(arena, "not renamed to %s: %s", json_quote(arena, to), obstacle));
    } else if (plan_has_room(plan, to, match->value)) {
        while (++existing < rename->to.count)
            plan_propose(plan, (struct change){.op = CHANGE_ADD,
                                               .path = join(arena, steps, existing),
                                               .value = json_object(arena)});
        plan_propose(plan, (struct change){
                               .op = CHANGE_MOVE, .path = to, .from = from, .value = match->value});
    }
    return plan_is_open(plan);
}

void rename_propose(struct plan *plan)
{
    const struct rename *rename = plan->repair->settings;
    places_visit(plan->evidence, &rename->from, move_match, plan);
}
