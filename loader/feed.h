/* How a feed's drops are loaded. Strings and lists are borrowed; NULL means "not set". */
#pragma once

#include "stage/options.h"

enum mode { MODE_AUTO, MODE_UPSERT, MODE_APPEND, MODE_OVERWRITE };
enum order { ORDER_ARRIVAL, ORDER_NAME };
enum deletes { DELETES_SOFT, DELETES_HARD };
enum upsert { UPSERT_MERGE, UPSERT_UPDATE_INSERT };
enum key_match { KEY_MATCH_EXACT, KEY_MATCH_COLLATION };

/* As settings and the ledger spell them, each ending with NULL. */
extern const char *const MODE_NAMES[], *const ORDER_NAMES[];

struct feed {
    struct stage_options stage;
    char *schema;
    char **key;
    enum mode mode;
    char *replication_key;
    enum order order;
    enum deletes deletes;
    enum upsert upsert;
    bool enforce_key;
    char *key_collation;
    enum key_match key_match;
    bool allow_empty;
    char *max_rejects; /* a count, or a percentage such as 2.5% */
    bool force;
    char *after_sql;
    int64_t streams;
    int64_t commit_rows;
};
