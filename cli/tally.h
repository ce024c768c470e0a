/* Reports each drop's outcome, runs its hook, and keeps the totals behind the exit status, the metrics and the receipt.
 * Safe from any thread. */
#pragma once

#include "cli/task.h"

enum exit_status { EXIT_OK, EXIT_FAILED, EXIT_USAGE, EXIT_REJECTS, EXIT_UNREACHABLE };

struct tally;

struct tally *tally_new(bool dry_run, bool keeps_receipt);
void tally_free(struct tally *tally);

void tally_add(struct tally *tally, const struct task *task);
enum exit_status tally_exit_status(struct tally *tally);
bool tally_write_receipt(struct tally *tally, const char *path, struct error *err);
bool tally_write_metrics(struct tally *tally, const char *path, size_t waiting, size_t held, struct error *err);

/* Logs an error that ends a command, and gives its exit status. */
enum exit_status exit_with(const struct error *err);
