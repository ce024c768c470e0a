/* Loads drops into one destination, over one connection. A loader belongs to one thread at a time. */
#pragma once

#include "common/drop.h"
#include "loader/db.h"
#include "loader/feed.h"
#include "loader/outcome.h"

/* Drops up to this size are read under the table's lock, and may share a transaction. */
enum { LOADER_SMALL_DROP_BYTES = 256 << 10 };

struct request {
    struct drop *drop;
    const struct feed *feed;
    const char *table; /* cleaned */
    bool table_named;  /* by a setting, not by a sender's file name */
    bool may_wait;     /* if it seems incomplete, it stays pending rather than failing */
    bool replayed;
    bool is_last; /* nothing later in a dry run depends on its rows */
    _Atomic int64_t progress;
    struct outcome outcome;
};

struct loader;

/* A dry run does everything in one transaction, which loader_close rolls back. */
struct loader *loader_open(const struct destination *destination, bool dry_run);
void loader_close(struct loader *loader);

/* Loads drops of one table in order, and returns how many it came to: at least one. The last of those may be
 * held or pending. Several small drops share a transaction, and each still has its own ledger row and outcome. */
size_t loader_load(struct loader *loader, struct request **requests, size_t count);

/* The connection, opened if need be and turned to `schema`; or NULL. Call loader_disconnect after any failure on it. */
struct db *loader_connection(struct loader *loader, const char *schema, struct error *err);
void loader_disconnect(struct loader *loader);
