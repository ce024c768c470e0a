/* The sdc_ functions that statements.sql calls. */
#pragma once

#include <sqlite3.h>

int sqlite_add_functions(sqlite3 *connection);
