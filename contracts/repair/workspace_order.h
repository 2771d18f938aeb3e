/* An order for one repair of a workspace: its declaration with every ${…} filled in. */
#pragma once

enum workspace_repair_kind {
    REPAIR_RENAME_FILE,  /* from, to */
    REPAIR_WRITE_INDEX,  /* glob, to */
    REPAIR_QUARANTINE,   /* glob */
    REPAIR_RESTORE_FILE, /* paths, ref */
};

struct workspace_order {
    const char *id; /* the repair's */
    enum workspace_repair_kind kind;
    const char *workspace, *dir; /* `dir` may be NULL */
    const char *from, *to, *glob, *ref;
    const char *const *paths; /* and then NULL */
};
