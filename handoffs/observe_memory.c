#include "handoffs/observe_memory.h"

struct memory memory_new(struct arena *arena, const cJSON *recorded)
{
    struct memory memory = {.arena = arena, .repairs = json_array(arena), .recorded = recorded};

    memory.shelves[SHELF_COMPUTED] = json_object(arena);
    memory.shelves[SHELF_LASTING] = json_object(arena);
    memory_forget_working(&memory);
    return memory;
}

static const cJSON *recorded_shelf(const struct memory *memory, enum shelf shelf)
{
    size_t repairs = json_count(memory->repairs);

    if (shelf != SHELF_WORKING)
        return shelf == SHELF_LASTING ? json_get(memory->recorded, "lasting") : NULL;
    return json_get(repairs ? json_at(json_get(memory->recorded, "repairs"), repairs - 1)
                            : memory->recorded,
                    "working");
}

const cJSON *memory_find(struct memory *memory, enum shelf shelf, const char *key)
{
    const cJSON *answer = json_get(memory->shelves[shelf], key);

    if (answer)
        return answer;
    answer = json_get(recorded_shelf(memory, shelf), key);
    return json_is_string(answer)
               ? json_get(json_get(memory->recorded, "facts"), answer->valuestring)
               : answer;
}

const cJSON *memory_note(struct memory *memory, enum shelf shelf, const char *key,
                         const cJSON *answer)
{
    return json_set(memory->arena, memory->shelves[shelf], key, json_share(memory->arena, answer));
}

void memory_forget_working(struct memory *memory)
{
    memory->unrepaired = memory->shelves[SHELF_WORKING] = json_object(memory->arena);
}

const cJSON *memory_find_repair(const struct memory *memory, const char *order)
{
    const cJSON *next = json_at(json_get(memory->recorded, "repairs"), json_count(memory->repairs));

    return text_equal(json_text(json_get(next, "order")), order) ? next : NULL;
}

void memory_note_repair(struct memory *memory, const char *order, const cJSON *changes,
                        const char *note)
{
    struct arena *arena = memory->arena;
    cJSON *repair = json_append(arena, memory->repairs, json_object(arena));

    json_set_string(arena, repair, "order", order);
    json_set(arena, repair, "changes", json_share(arena, changes));
    json_set_string(arena, repair, "note", note);
    cJSON *working = json_set(arena, repair, "working", json_object(arena));
    JSON_EACH (answer, json_count(changes) > 0 ? NULL : memory->shelves[SHELF_WORKING])
        json_set(arena, working, answer->string, json_share(arena, answer));
    memory->shelves[SHELF_WORKING] = working;
}

void memory_forget_repairs(struct memory *memory)
{
    memory->repairs = json_array(memory->arena);
    memory->shelves[SHELF_WORKING] = memory->unrepaired;
}

static cJSON *record_answer(struct arena *arena, const cJSON *answer, const cJSON *facts)
{
    JSON_EACH (fact, facts)
        if (fact->child == answer->child || json_equal(fact, answer))
            return json_string(arena, fact->string);
    return json_share(arena, answer);
}

static cJSON *record_shelf(struct arena *arena, const cJSON *shelf, const cJSON *facts)
{
    cJSON *answers = json_object(arena);

    JSON_EACH (answer, shelf)
        if (json_is_object(answer))
            json_set(arena, answers, answer->string, record_answer(arena, answer, facts));
    return answers;
}

cJSON *memory_record(const struct memory *memory, const cJSON *facts)
{
    struct arena *arena = memory->arena;
    cJSON *record = json_object(arena);

    json_set(arena, record, "facts", json_share(arena, facts));
    json_set(arena, record, "lasting", record_shelf(arena, memory->shelves[SHELF_LASTING], facts));
    json_set(arena, record, "working", record_shelf(arena, memory->unrepaired, facts));

    cJSON *repairs = json_set(arena, record, "repairs", json_array(arena));
    JSON_EACH (repair, memory->repairs) {
        cJSON *copy = json_append(arena, repairs, json_object(arena));
        JSON_EACH (member, repair)
            json_set(arena, copy, member->string,
                     text_equal(member->string, "working") ? record_shelf(arena, member, facts)
                                                           : json_share(arena, member));
    }
    return record;
}
