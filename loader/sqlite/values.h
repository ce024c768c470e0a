/* How staged values are stored in SQLite. */
#pragma once

#include "stage/native.h"

#include <glib.h>
#include <sqlite3.h>

/* Dates and times become ISO 8601 text. A decimal is a number if a double gives its digits back, and else text.
 * `buffer` is the parameter's own, and must last until the statement has run. */
int sqlite_bind_field(sqlite3_stmt *statement, int parameter, struct sql_type type, struct native_field field,
                      GString *buffer);
