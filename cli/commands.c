#include "cli/commands.h"

#include "cli/dispatch.h"
#include "common/stop.h"

#include <fnmatch.h>

const struct command COMMANDS[] = {
    {"watch", "[DIR]", 0, 1, true, command_watch, "Loads drops as they land in a folder, and archives them.", {"once"}},
    {"load",
     "PATH...",
     1,
     SIZE_MAX,
     true,
     command_load,
     "Loads files, folders or standard input (-), and leaves them in place. Safe to run again.",
     {"receipt"}},
    {"check",
     "PATH...",
     1,
     SIZE_MAX,
     true,
     command_check,
     "Shows the schema changes, counts and rejects that a load would give, and changes nothing.",
     {"receipt"}},
    {"stage",
     "FILE --out DIR",
     1,
     1,
     false,
     command_stage,
     "Converts a drop to native bcp files and a CREATE TABLE. Needs no database.",
     {"out"}},
    {"manifest",
     "DIR",
     1,
     1,
     false,
     command_manifest,
     "Writes the manifest of a folder, on the sending side.",
     {"sequence"}},
    {"status",
     "[DIR]",
     0,
     1,
     true,
     command_status,
     "Shows each table's last load, and what is waiting, held, failed or overdue.",
     {NULL}},
    {"rejects",
     "",
     0,
     0,
     true,
     command_rejects,
     "Lists rejected records; with --out, exports them to be corrected and dropped again.",
     {"out", "reason", "file", "load_id"}},
    {"replay",
     "[DIR]",
     0,
     1,
     true,
     command_replay,
     "Loads an inbox's failed or archived drops again, in their order.",
     {"from", "file", "receipt"}},
    {"reset",
     "TABLE --yes",
     1,
     1,
     true,
     command_reset,
     "Drops a table that dropload made, and forgets its key, columns and loads.",
     {"yes"}},
    {"doctor",
     "[DIR]",
     0,
     1,
     false,
     command_doctor,
     "Checks the settings, the folders and the server, with a trial load that it rolls back.",
     {NULL}},
    {"init",
     "DIR",
     1,
     1,
     false,
     command_init,
     "Writes a config with a feed for each kind of sample file in a folder.",
     {"out"}},
    {"help",
     "[man|bash|markdown]",
     0,
     1,
     false,
     command_help,
     "Shows this text, or writes it as a man page, bash completion or Markdown.",
     {NULL}},
    {0},
};

void configure_log(const struct settings *settings, bool timestamps)
{
    log_configure(settings->verbose ? LOG_SQL
                  : settings->quiet ? LOG_NOTICE
                                    : LOG_INFO,
                  settings->log_format, timestamps);
}

bool is_chosen_file(const struct settings *settings, const char *path)
{
    return !settings->file || fnmatch(settings->file, path, 0) == 0 ||
           fnmatch(settings->file, files_base_name(path), 0) == 0;
}

enum exit_status run_tasks(const struct invocation *invocation, GPtrArray *tasks, bool dry_run,
                           bool (*settle)(void *context, struct task **tasks, size_t count, struct error *err))
{
    const struct settings *settings = invocation->settings;
    struct tally *tally = tally_new(dry_run, settings->receipt);
    struct dispatch *dispatch = dispatch_open(&(struct dispatch_options){
        .jobs = settings->jobs && !dry_run ? settings->jobs : 1, .dry_run = dry_run, .settle = settle, .tally = tally});
    dispatch_offer(dispatch, tasks);
    dispatch_wait(dispatch);
    size_t waiting = 0;
    size_t held = 0;
    dispatch_count(dispatch, &waiting, &held);
    dispatch_close(dispatch);
    struct error err = {0};
    bool finished = (!settings->receipt || tally_write_receipt(tally, settings->receipt, &err)) &&
                    (!settings->metrics_file || dry_run ||
                     tally_write_metrics(tally, settings->metrics_file, waiting, held, &err)) &&
                    (!waiting || stop_check(&err));
    enum exit_status status = finished ? tally_exit_status(tally) : exit_with(&err);
    tally_free(tally);
    return status;
}

bool depart(void *context, struct task **tasks, size_t count, struct error *err)
{
    (void)context;
    g_autofree struct departure *departures = g_new(struct departure, count);
    g_autoptr(GPtrArray) reasons = g_ptr_array_new_with_free_func(g_free);
    size_t leaving = 0;
    for (size_t i = 0; i < count; i++) {
        const struct outcome *outcome = &tasks[i]->request.outcome;
        const struct arrival *arrival = tasks[i]->arrival;
        bool failed = outcome->status == STATUS_FAILED;
        bool stays = tasks[i]->request.replayed ? failed || !arrival->from_failed
                                                : tasks[i]->settings->after_load == AFTER_LOAD_KEEP;
        if (outcome->status == STATUS_PENDING || outcome->status == STATUS_HELD || stays)
            continue;
        g_autofree char *reason = failed ? error_describe(&outcome->error) : NULL;
        g_ptr_array_add(reasons, failed ? g_strconcat(reason, "\n", NULL) : NULL);
        departures[leaving] = (struct departure){arrival, tasks[i]->settings->after_load, reasons->pdata[leaving]};
        leaving++;
    }
    return archive_drops(tasks[0]->zone, departures, leaving, err);
}
