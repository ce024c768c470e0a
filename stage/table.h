/* What staging needs to know of the table that a drop is for. The loader fills it in; `stage` alone has no table. */
#pragma once

#include "stage/sql_type.h"

#include <glib.h>

struct column {
    char *name;
    char *field; /* the cleaned name of the field that fills it; NULL for a system column */
    struct sql_type type;
    char *opaque_type; /* the server's name for a type that `type` only stands in for, such as xml */
    char *collation;
    int code_page;   /* of a varchar; 0 where any character fits */
    int most_digits; /* that the destination keeps of whatever looks like a number, where it converts such; else 0 */
    bool nullable;
    bool identity;
    bool generated; /* computed or rowversion: never written */
    char *default_sql;
    char *computed_sql;

    bool made;                /* by the loader, so a drop that lacks it writes NULL */
    bool evolves;             /* it may grow and split */
    struct sql_type declared; /* what a setting last made it; the server or the owner may have changed that */
    bool is_split;
    bool holds_json;
    bool removed;      /* the owner dropped it, and its split columns remain */
    char *obstacle;    /* the owner's index or constraint that keeps it from growing */
    int stored_digits; /* before the point, in its longest stored number, as far as is known */
};

struct table {
    bool exists;
    bool made;             /* by the loader */
    GPtrArray *columns;    /* struct column, in the table's order */
    char **key;            /* cleaned names; empty if there is none */
    bool key_is_generated; /* the server fills the key when a drop lacks it */
    const char *replication_key;
    bool replication_key_required;
    const char *unstored_field; /* staged for the loader's own use, and given no column */
    GHashTable *readings;       /* what earlier drops proved: see readings.h */
    int code_page;              /* that a new varchar column would have */
};

/* A table that does not exist, with no key. */
struct table *table_new(void);
void table_free(struct table *table);

struct column *table_add_column(struct table *table, const char *name, struct sql_type type);
/* The column with exactly this name, or NULL. */
struct column *table_find(const struct table *table, const char *name);
/* The field's own column, as opposed to its split ones, or NULL. */
struct column *table_find_field(const struct table *table, const char *field);

static inline struct column *table_column(const struct table *table, size_t index)
{
    return g_ptr_array_index(table->columns, index);
}
