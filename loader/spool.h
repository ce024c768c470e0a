/* Native rows that wait in a nameless file until the connection is free to take them. It starts as {0}. */
#pragma once

#include "loader/db.h"

#include <stdio.h>

struct spool {
    FILE *file; /* NULL until there is a row */
    int64_t count;
};

bool spool_add(struct spool *spool, const unsigned char *row, size_t size, struct error *err);
/* Copies the first `most` rows into the scratch table `name`, and gives that as SQL. */
bool spool_copy(struct spool *spool, struct db *db, const char *name, const struct sql_type *types, size_t width,
                int64_t most, const char **table, struct error *err);
void spool_clear(struct spool *spool);
