/* What became of a drop. */
#pragma once

#include "common/error.h"

#include <stdint.h>

enum status {
    STATUS_PENDING, /* nothing is decided: `error` says why */
    STATUS_LOADED,
    STATUS_EMPTY,
    STATUS_DUPLICATE,
    STATUS_STALE,
    STATUS_FAILED,
    STATUS_HELD,
    STATUS_PARTIAL, /* only in the ledger: some steps of the drop are committed */
    STATUS_STAGED,  /* only from `stage`: its rows are in staging files */
};

extern const char *const STATUS_NAMES[];

/* For a loaded drop, read = inserted + updated + unchanged + superseded + rejected. */
struct counts {
    int64_t read, inserted, updated, unchanged, superseded, rejected, deleted;
};

struct outcome {
    enum status status;
    struct counts counts;
    bool left_out_column;
    struct error error; /* its message is also the reason for a duplicate or a stale drop */
    char *first_reject;
    GPtrArray *statements; /* the schema changes, as text; may be NULL */
    GPtrArray *rejects;    /* of a dry run, as text; may be NULL */
};

void outcome_release(struct outcome *outcome);
