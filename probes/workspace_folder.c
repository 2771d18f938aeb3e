#include "probes/workspace_folder.h"

#include "base/utf8.h"

#include <string.h>

enum look workspace_look(enum confined_result result, struct error *err)
{
    if (result == CONFINED_FOUND)
        return LOOK_FOUND;
    if (result != CONFINED_FAILED)
        return LOOK_FAULTY;
    err->code = ERR_COULD_NOT_CHECK;
    return LOOK_BLIND;
}

static const struct workspace *find_workspace(const struct surroundings *surroundings,
                                              const char *name)
{
    for (size_t i = 0; i < surroundings->workspace_count; i++)
        if (text_equal(surroundings->workspaces[i].name, name))
            return &surroundings->workspaces[i];
    return NULL;
}

enum look workspace_folder_open(struct arena *arena, const struct surroundings *surroundings,
                                const char *workspace, const char *dir, struct confined **folder,
                                struct error *err)
{
    const struct workspace *found = find_workspace(surroundings, workspace);
    struct confined *top;

    if (!found) {
        error_set(err, ERR_COULD_NOT_CHECK, "there is no workspace %s: it needs --workspace %s=DIR",
                  workspace, workspace);
        return LOOK_BLIND;
    }
    if (confined_open(arena, found->path, surroundings->data_folder, &top, err) != CONFINED_FOUND) {
        error_set(err, ERR_COULD_NOT_CHECK, "workspace %s: %s", workspace, err->message);
        return LOOK_BLIND;
    }
    *folder = top;
    if (!dir)
        return LOOK_FOUND;
    enum confined_result result = confined_enter(arena, top, dir, CONFINED_FOLLOW, folder, err);
    confined_close(top);
    if (result != CONFINED_FOUND)
        error_set(err, err->code, "dir of workspace %s: %s", workspace, err->message);
    return workspace_look(result, err);
}

const char *workspace_path_text(struct arena *arena, const char *path)
{
    size_t size = strlen(path);

    return utf8_valid_prefix(path, size) == size ? path : text_printable(arena, path, true);
}

cJSON *workspace_path_list(struct arena *arena, const struct file_names *paths)
{
    cJSON *list = json_array(arena);

    for (size_t i = 0; i < paths->count; i++)
        json_append(arena, list, json_string(arena, workspace_path_text(arena, paths->items[i])));
    return list;
}
