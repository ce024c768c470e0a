/* Worker threads, each with a loader of its own, that take batches from the lanes. */
#pragma once

#include "cli/lanes.h"
#include "cli/tally.h"

struct dispatch_options {
    int64_t jobs;
    bool dry_run;
    bool persistent; /* held tables are tried again, and an unreachable server does not end the work */
    /* Runs on a worker once a batch's fate is committed, and before it is reported. A failure holds the table. */
    bool (*settle)(void *context, struct task **tasks, size_t count, struct error *err);
    void (*on_batch_end)(void *context); /* may be NULL */
    void *context;
    struct tally *tally;
};

struct dispatch;

struct dispatch *dispatch_open(const struct dispatch_options *options);
/* See lanes_offer. */
bool dispatch_offer(struct dispatch *dispatch, GPtrArray *tasks);
/* Waits until nothing runs and nothing can, showing progress on a terminal. */
void dispatch_wait(struct dispatch *dispatch);
/* Counts the drops that wait and the tables that are held. */
void dispatch_count(struct dispatch *dispatch, size_t *waiting, size_t *held);
/* Stops the workers. Unless persistent, it reports as held the drops that never got their turn. */
void dispatch_close(struct dispatch *dispatch);
