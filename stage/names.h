/* Senders' names as table and column names, and the settings that pair a name with something. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { NAME_LONGEST_TABLE = 113, NAME_LONGEST_COLUMN = 128 };

#define NAME_DELETED_AT "_sdc_deleted_at"

enum system_column {
    SYSTEM_SEQUENCE,
    SYSTEM_BATCHED_AT,
    SYSTEM_LOAD_ID,
    SYSTEM_SOURCE_FILE,
    SYSTEM_SOURCE_LINENO,
    SYSTEM_COLUMN_COUNT
};

struct system_column_definition {
    const char *name, *type;
};
extern const struct system_column_definition SYSTEM_COLUMNS[SYSTEM_COLUMN_COUNT];

/* Which system column has this cleaned name, or -1. */
int name_system_column(const char *name);

/* The cleaned form of `raw`, which is "" if nothing is left. The caller frees it. */
char *name_clean(const char *raw, size_t size);
/* A NULL-terminated list with each name cleaned; `names` may be NULL. The caller frees it. */
char **name_clean_list(char *const *names);
/* In UTF-16 code units, as SQL Server counts. */
size_t name_length(const char *name);

/* Of a list of NAME:VALUE settings, the value of the last whose name cleans to `name`; else NULL. */
const char *name_setting(char *const *pairs, const char *name);
