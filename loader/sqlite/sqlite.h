/* The SQLite destination. */
#pragma once

#include "loader/db.h"

struct db *sqlite_open(const struct destination *destination, const char *path, bool may_create, struct error *err);
