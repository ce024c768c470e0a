/* Writes a drop as staging files: NAME.dat, NAME.fmt, NAME.sql and, if there are any, NAME.rejects.jsonl.
 * Until export_finish succeeds they have temporary names. */
#pragma once

#include "stage/stage.h"

struct export;

struct export *export_open(const char *folder, const char *name, struct error *err);
struct stage_sink export_sink(struct export *export);
bool export_finish(struct export *export, const struct plan *plan, const char *create_table, struct error *err);
/* Removes whatever is unfinished. */
void export_close(struct export *export);
