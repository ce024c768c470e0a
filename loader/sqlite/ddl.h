/* What SQLite's catalog keeps only as the text of a CREATE statement. The caller frees each result. */
#pragma once

/* The CHECK constraints of a table, as a JSON array of objects with a name and a definition. */
char *sqlite_ddl_checks(const char *create_table);
/* The expression of a generated column, or NULL. */
char *sqlite_ddl_computed(const char *create_table, const char *column);
/* The name of the constraint of this kind ("UNIQUE", "FOREIGN KEY") on `columns`, or else a description of it. */
char *sqlite_ddl_constraint_name(const char *create_table, const char *kind, const char *columns);
/* The WHERE clause of an index, or NULL. */
char *sqlite_ddl_index_filter(const char *create_index);
