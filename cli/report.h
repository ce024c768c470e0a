/* One drop's outcome, for people, for programs, and for the commands that settings hook on it. */
#pragma once

#include "cli/task.h"
#include "common/json.h"

enum { COUNT_NAMES = 7 };
extern const char *const COUNT_NAME[COUNT_NAMES];
int64_t report_count(const struct counts *counts, size_t index);

/* Adds status, reason and the counts. */
void report_put_outcome(json_writer *json, const struct outcome *outcome);
void report_outcome(const struct task *task, bool dry_run);
void report_run_hook(const struct task *task);
