/* Finds the drops in paths that a user gives: files, folders, and - for standard input. */
#pragma once

#include "cli/task.h"

/* Gives struct task, in order; or NULL. With `verifies`, a folder's manifests must be whole and true. */
GPtrArray *gather_paths(struct config *config, char *const *paths, bool verifies, struct error *err);
