/* One reading of a whole drop. Threads take chunks in turn, work on them side by side, and deliver them in order. */
#pragma once

#include "stage/stage.h"

struct pass_request {
    const struct stage_job *job;
    bool guesses; /* it makes its own plan from the first chunk */
    const struct verdict *verdicts;
    size_t verdict_count;
};

/* Stages under `staging->plan`, which was made from `staging->profile`, and fills in the counts.
 * `found` gets the profile of the whole drop. If `outgrown` is set, the sink was not given all the rows. */
bool pass_run(const struct pass_request *request, struct staging *staging, struct profile *found, bool *outgrown,
              struct error *err);
