/* Contracts in files, for the command line and --contracts. */
#pragma once

#include "contracts/diagnostics.h"

/* Reads the document at `path` and puts the named file, found beside it, in place of each schema
 * that is written {$file: NAME}. Returns NULL after adding at least one error to `found`. */
MUST_USE cJSON *contract_file_load(struct arena *arena, const char *path,
                                   struct diagnostics *found);

/* Whether a file of this name in a folder of contracts is one: it ends in .yaml, .yml or .json,
 * is not hidden, and is no schema (*.schema.*) and no file of cases (*.test.*). */
bool contract_file_is_contract(const char *name);
