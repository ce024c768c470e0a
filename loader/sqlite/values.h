/* How staged values are stored in SQLite. */
#pragma once

#include "stage/native.h"

#include <glib.h>
#include <sqlite3.h>

/* It starts as {0}. Its owner frees `text`. */
struct sqlite_value {
    int type;
    union {
        int64_t integer;
        double real;
        size_t size;
    };
    char *text;
    size_t capacity;
};

/* Dates and times become ISO 8601 text. A decimal is a number if a double gives its digits back, and else text. */
void sqlite_value_set(struct sqlite_value *out, struct sql_type type, struct native_field field);
/* The value must stay as it is until the statement has run. */
int sqlite_value_bind(const struct sqlite_value *value, sqlite3_stmt *statement, int parameter);
