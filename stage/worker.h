/* One thread's share of a pass: it parses and encodes a chunk, and holds the rows and rejects until its turn. */
#pragma once

#include "stage/chunker.h"
#include "stage/csv_records.h"
#include "stage/json_records.h"
#include "stage/stage.h"

struct held_reject {
    struct reject reject; /* owns its reason */
    enum reject_cause cause;
};

struct worker {
    const struct stage_job *job;
    struct fields *fields;
    const struct verdict *verdicts; /* if set, it only finds these records */
    size_t verdict_count;

    struct chunk chunk;
    struct line_counter lines;
    struct csv_records *csv;
    struct json_records json;
    struct encoder encoder;

    unsigned char *rows;
    size_t rows_size, rows_capacity, row_count;
    GArray *rejects; /* struct held_reject */
};

enum work { WORK_FAILED, WORK_DONE, WORK_FULL };

void worker_open(struct worker *worker, const struct stage_job *job, struct fields *fields);
void worker_close(struct worker *worker);

/* Starts on its chunk, which may be one that it has been through before. */
bool worker_start(struct worker *worker, struct error *err);
/* Goes on until the chunk ends, or until its output is full and must be taken first. */
enum work worker_continue(struct worker *worker, struct error *err);
void worker_clear_output(struct worker *worker);
/* Gives back the memory that an oversized record took. */
void worker_shrink(struct worker *worker);
