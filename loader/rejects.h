/* A drop's rejects on their way to _sdc_rejected. They wait in a scratch file, so memory does not grow with them. */
#pragma once

#include "loader/spool.h"
#include "stage/stage.h"

enum { REJECTS_OF_A_FAILED_DROP = 1000 };

struct rejects {
    struct spool spool;
    GArray *verdicts; /* struct verdict: refused after staging, and not yet in the spool */
    GPtrArray *lines; /* if set, gets the first rejects as text */
    char *first;
};

void rejects_open(struct rejects *rejects);
void rejects_close(struct rejects *rejects);
/* Forgets all of them. */
void rejects_clear(struct rejects *rejects);

/* `context` is the struct rejects. */
bool rejects_add(void *context, const struct reject *reject, struct error *err);
/* Reads the drop again for the records of the first `most` verdicts. */
bool rejects_fetch(struct rejects *rejects, const struct stage_job *job, size_t most, struct error *err);
/* Stores the first `most`, less those at or before the position `after`. */
bool rejects_store(struct rejects *rejects, struct db *db, const char *table, int64_t load_id, int64_t most,
                   int64_t after, struct error *err);
