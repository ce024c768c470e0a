/* The .sql files, embedded in the program. */
#pragma once

enum dialect { DIALECT_SQLITE, DIALECT_MSSQL, DIALECT_BABELFISH, DIALECTS };

/* The dialect's template of that name, else the shared one, else NULL. An empty one means "nothing to do". */
const char *template_find(enum dialect dialect, const char *name);
