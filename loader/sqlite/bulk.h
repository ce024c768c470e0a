/* Inserts native rows, many to a statement, since starting one costs more than a row does. Results are SQLite's. */
#pragma once

#include "loader/sqlite/values.h"

/* It starts as {0}. */
struct sqlite_bulk {
    sqlite3 *connection;
    char *table;
    const struct sql_type *types;
    size_t width;
    struct sqlite_value *values; /* of the rows that wait */
    size_t capacity, count;
    sqlite3_stmt *statement;
    size_t statement_values;
    int64_t inserted;
    bool has_copied;
};

void sqlite_bulk_begin(struct sqlite_bulk *bulk, sqlite3 *connection, const char *table, const struct sql_type *types,
                       size_t width);
int sqlite_bulk_add(struct sqlite_bulk *bulk, const struct native_field *fields);
int sqlite_bulk_end(struct sqlite_bulk *bulk, int64_t *inserted);
void sqlite_bulk_release(struct sqlite_bulk *bulk);
