#include "contracts/delivery.h"

#include <stdio.h>
#include <string.h>

/* The pointers whose first `depth` steps lead to one value. */
struct selection {
    const struct pointer **pointers;
    size_t count, depth;
    bool named; /* the contract itself spells each key on the way, so they tell nothing new */
};

static bool is_wildcard(const char *step)
{
    return strcmp(step, "*") == 0;
}

static bool has_step(const struct selection *selection, const char *step)
{
    for (size_t i = 0; i < selection->count; i++)
        if (strcmp(selection->pointers[i]->steps[selection->depth], step) == 0)
            return true;
    return false;
}

/* Moves the pointers that go on through `step` to the front, where the result shares them. */
static struct selection narrow(const struct selection *selection, const char *step, bool is_key)
{
    const struct pointer **pointers = selection->pointers;
    struct selection below = {.pointers = pointers,
                              .depth = selection->depth + 1,
                              .named = selection->named && (!is_key || has_step(selection, step))};

    for (size_t i = 0; i < selection->count; i++) {
        const struct pointer *pointer = pointers[i];
        const char *wanted = pointer->steps[selection->depth];
        if (!is_wildcard(wanted) && strcmp(wanted, step) != 0)
            continue;
        pointers[i] = pointers[below.count];
        pointers[below.count++] = pointer;
    }
    return below;
}

static cJSON *empty_like(struct arena *arena, const cJSON *value)
{
    return json_is_object(value)  ? json_object(arena)
           : json_is_array(value) ? json_array(arena)
                                  : json_null(arena);
}

/* The part of `value` that is selected, or NULL if none is. */
static cJSON *cut(struct arena *arena, const cJSON *value, const struct selection *selection)
{
    cJSON *kept = NULL;
    size_t index = 0;

    if (selection->count == 0)
        return NULL;
    for (size_t i = 0; i < selection->count; i++)
        if (selection->pointers[i]->count == selection->depth)
            return json_share(arena, value);
    /* Whoever was promised each item of a list gets the list, even if that leaves it empty. */
    if (json_is_array(value) && selection->named && has_step(selection, "*"))
        kept = json_array(arena);

    JSON_EACH (item, value) {
        char digits[24];
        bool is_key = json_is_object(value);
        if (!is_key)
            snprintf(digits, sizeof digits, "%zu", index++);
        struct selection below = narrow(selection, is_key ? item->string : digits, is_key);
        cJSON *part = cut(arena, item, &below);
        if (!part)
            continue;
        kept = kept ? kept : empty_like(arena, value);
        if (is_key)
            json_set(arena, kept, item->string, part);
        else
            json_append(arena, kept, part);
    }
    return kept;
}

cJSON *delivery_cut(struct arena *arena, const struct contract *contract, const cJSON *evidence)
{
    if (contract->delivers_all)
        return json_share(arena, evidence);

    struct selection all = {
        .pointers = arena_array(arena, contract->deliver_count, sizeof *all.pointers),
        .count = contract->deliver_count,
        .named = true,
    };
    for (size_t i = 0; i < all.count; i++)
        all.pointers[i] = &contract->deliver[i];
    cJSON *kept = cut(arena, evidence, &all);
    return kept ? kept : empty_like(arena, evidence);
}
