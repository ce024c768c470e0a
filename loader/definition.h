/* Column and table definitions, for the loader and for `stage`, which has no connection. */
#pragma once

#include "loader/feed.h"
#include "loader/sql.h"
#include "stage/plan.h"

/* The COLLATE clause that the column has or is to have; `otherwise` for a text column with none of its own. */
const char *definition_collation(struct db *db, const struct feed *feed, const struct plan *plan,
                                 const struct planned_column *column, const char *otherwise);
const char *definition_of_column(struct db *db, const struct feed *feed, const struct plan *plan,
                                 const struct planned_column *column);
const char *definition_of_table(struct db *db, const struct feed *feed, const struct plan *plan, const char *name,
                                bool with_system_columns);
/* The T-SQL that makes a table for the plan's staging files. The caller frees it. */
char *definition_for_staging_files(const struct feed *feed, const struct plan *plan, const char *name);
