/* Stages a drop as if its table did not exist yet. */
#pragma once

#include "cli/task.h"
#include "stage/stage.h"

struct offline {
    struct table *table;
    struct stage_job job;
    struct staging staging;
};

/* The caller releases `offline`, even after a failure. */
bool offline_stage(struct offline *offline, const struct task *task, struct stage_sink sink, struct error *err);
void offline_release(struct offline *offline);
