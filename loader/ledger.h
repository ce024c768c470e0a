/* _sdc_loads: a row for each attempt that came to something. A drop's row commits with its data. */
#pragma once

#include "loader/db.h"
#include "loader/outcome.h"

/* Of all four system tables. */
enum { LEDGER_FORMAT_VERSION = 1 };

/* Its text is kept by the connection. */
struct entry {
    int64_t load_id; /* 0: there is no such row */
    const char *source_file, *sha256, *status, *reason;
    struct counts counts;
    int64_t landed_us, started_us, finished_us;

    /* What tells this drop from others. */
    const char *attempt, *path_sha256, *content_sha256, *parts, *file_stamp;
    int64_t content_bytes;
    int64_t resume_position;
    int64_t transfer;

    /* The table's state, which each loaded row carries forward. */
    const char *mode, *key_columns, *replication_key, *order_by, *readings;
    int64_t newest_date, newest_sequence, own_table;
    int64_t format_version;
};

/* Makes the schema and the system tables that are missing, in the open transaction or in one of its own. */
bool ledger_prepare(struct db *db, struct error *err);
bool ledger_exists(struct db *db, bool *exists, struct error *err);

/* The table's latest row with this status and this value in `column`; either may be NULL for any. */
bool ledger_find(struct db *db, const char *table, const char *status, const char *column, const char *value,
                 struct entry *entry, struct error *err);
/* Inserts the row and sets its `load_id` or, if it has one, updates it. */
bool ledger_write(struct db *db, const char *table, struct entry *entry, struct error *err);

/* Adds to `entries` each path's latest row, where that is failed, held or partial. */
bool ledger_list_unsettled(struct db *db, const char *table, GArray *entries, struct error *err);
