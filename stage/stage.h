/* Bytes to typed rows.
 *
 *   source ─▶ chunker ─▶ csv_records / json_records ─▶ encoder ─▶ sink
 *   one thread at a time └──────── every core ────────────────┘   in order
 *
 * The plan is guessed from the first chunk. If the whole drop turns out to need another, it is staged again under
 * that one, so the result never depends on a sample. */
#pragma once

#include "stage/encoder.h"
#include "stage/native.h"
#include "stage/source.h"

struct reject {
    const char *file;
    int64_t line, position;
    const char *record; /* as it came; not terminated */
    size_t size;
    const char *reason;
    const char *heading; /* the CSV header that the record stands under, or NULL */
};

/* Calls come one at a time, in the order of the drop, from any thread. Any callback may be NULL. */
struct stage_sink {
    /* Starts the drop under `plan`. If it is called again, everything given so far is void. */
    bool (*begin)(void *context, const struct plan *plan, struct error *err);
    bool (*rows)(void *context, struct segment segment, struct error *err);
    bool (*reject)(void *context, const struct reject *reject, struct error *err);
    void *context;
};

/* A record that is rejected after staging. */
struct verdict {
    int64_t position;
    const char *reason;
};

struct stage_job {
    struct source_request source;
    const struct table *table;
    struct stage_sink sink;
    bool numbers_rows;   /* each row ends with two more BIGINTs: its position and its line */
    const char *refusal; /* if set, every record is rejected for this reason */
};

struct staging {
    struct fields *fields;
    struct profile profile;
    struct plan *plan;
    GPtrArray *members;   /* struct member */
    GArray *part_records; /* int64_t: the records read from each part */
    struct source_facts facts;
    int64_t read, rejected;
    int64_t rejected_for[REJECT_CAUSES];
    char *first_reject; /* its place and reason */
};

/* Fills in `staging`, which the caller releases even after a failure. */
bool stage_run(const struct stage_job *job, struct staging *staging, struct error *err);
/* Reads the drop again, and gives the sink the rejects that `verdicts` name, which are in order. */
bool stage_fetch(const struct stage_job *job, const struct verdict *verdicts, size_t count, struct error *err);
void staging_release(struct staging *staging);

/* Logs what a user should know of a finished staging, and gives the sink a reject for each column left out.
 * Sets `left_out` if there was one. */
bool stage_report(const struct stage_job *job, const struct staging *staging, bool *left_out, struct error *err);
