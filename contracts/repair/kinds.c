#include "contracts/repair/kinds.h"

const struct repair_key repair_common_keys[] = {
    {"id", true}, {"kind", true}, {"for", true}, {"description", false}, {"at", false}, {0},
};

const struct repair_kind repair_kinds[] = {
    {.name = "parse_json",
     .keys = {{"allow", false}},
     .guide = GUIDE_SCHEMA,
     .read = parse_json_read,
     .propose = parse_json_propose},
    {.name = "coerce", .guide = GUIDE_SCHEMA, .propose = coerce_propose},
    {.name = "enum_case", .guide = GUIDE_SCHEMA, .propose = enum_case_propose},
    {.name = "drop_null", .guide = GUIDE_SCHEMA, .propose = drop_null_propose},
    {.name = "unwrap",
     .keys = {{"keys", true}},
     .guide = GUIDE_SCHEMA_IF_ANY,
     .read = unwrap_read,
     .propose = unwrap_propose},
    {.name = "rename",
     .keys = {{"from", true}, {"to", true}},
     .read = rename_read,
     .propose = rename_propose},
    {.name = "remove", .needs_at = true, .read = remove_read, .propose = remove_propose},
    {.name = "map",
     .keys = {{"values", true}},
     .needs_at = true,
     .read = map_read,
     .propose = map_propose},
    {.name = "rename_artifact"},
    {.name = "normalize_patch"},
    {.name = "rename_file"},
    {.name = "write_index"},
    {.name = "quarantine"},
    {.name = "restore_file"},
    {0},
};
