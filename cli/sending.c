/* `stage` and `manifest`: the commands for the sending side, which need no database. */
#include "cli/commands.h"
#include "cli/gather.h"
#include "cli/offline.h"
#include "cli/report.h"
#include "common/stop.h"
#include "loader/definition.h"
#include "stage/export.h"
#include "watcher/manifest.h"

static bool stage_to(struct task *task, const char *folder, struct error *err)
{
    const char *table = task->request.table;
    struct outcome *outcome = &task->request.outcome;
    struct export *export = *table ? export_open(folder, table, err) : NULL;
    if (!export)
        return err->kind ? false : error_set(err, ERROR_DATA, "no table name is left of the file's name: set table");
    struct offline offline = {0};
    const struct drop_part *part = drop_part(task->request.drop, 0);
    bool promised = part->promised_sha256[0] || part->promised_md5[0];
    bool done =
        (!promised || drop_verify(task->request.drop, err)) && offline_stage(&offline, task, export_sink(export), err);
    const struct staging *staging = &offline.staging;
    outcome->counts = (struct counts){.read = staging->read, .rejected = staging->rejected};
    outcome->first_reject = g_strdup(staging->first_reject);
    if (done && staging->read && staging->read == staging->rejected)
        done = error_set(err, ERROR_DATA, "every record is rejected; the first reject is %s", staging->first_reject);
    if (done && staging->read) {
        g_autofree char *sql = definition_for_staging_files(task->request.feed, staging->plan, table);
        done = stage_report(&offline.job, staging, &outcome->left_out_column, err) &&
               export_finish(export, staging->plan, sql, err);
        outcome->counts.inserted = done ? staging->read - staging->rejected : 0;
    }
    offline_release(&offline);
    export_close(export);
    return done;
}

enum exit_status command_stage(const struct invocation *invocation)
{
    struct error err = {0};
    g_autoptr(GPtrArray) tasks =
        invocation->settings->out ? gather_paths(invocation->config, invocation->operands, true, &err) : NULL;
    if (!err.kind && (!tasks || tasks->len != 1))
        error_set(&err, ERROR_USAGE, "stage needs one drop, and --out DIR");
    if (err.kind || !tasks)
        return exit_with(&err);
    struct task *task = tasks->pdata[0];
    struct outcome *outcome = &task->request.outcome;
    bool done = stage_to(task, invocation->settings->out, &outcome->error);
    outcome->status = !done ? STATUS_FAILED : outcome->counts.read ? STATUS_STAGED : STATUS_EMPTY;
    report_outcome(task, false);
    return !done ? EXIT_FAILED : outcome->counts.rejected || outcome->left_out_column ? EXIT_REJECTS : EXIT_OK;
}

/* A file that cannot be read here, an encrypted one say, is listed without a count. */
static void count_records(const struct task *task, struct promise *promises)
{
    struct error err = {0};
    struct offline offline;
    bool counted = offline_stage(&offline, task, (struct stage_sink){0}, &err);
    for (size_t i = 0; i < task->request.drop->parts->len; i++)
        promises[i].records = counted ? g_array_index(offline.staging.part_records, int64_t, i) : -1;
    if (!counted)
        log_write(LOG_NOTICE, "its records are not counted: %s", err.message);
    offline_release(&offline);
}

static bool list_drop(const struct task *task, struct manifest *manifest, struct error *err)
{
    struct drop *drop = task->request.drop;
    for (size_t i = 0; i < drop->parts->len; i++) { /* an older manifest is being replaced */
        struct drop_part *part = drop_part(drop, i);
        if (!g_utf8_validate(part->path, -1, NULL))
            return error_set(err, ERROR_DATA, "%s cannot be listed, as its name is not UTF-8: rename it", part->path);
        part->promised_sha256[0] = '\0';
        part->promised_size = part->promised_records = -1;
    }
    drop->unlisted = false;
    if (!drop_verify(drop, err))
        return false;
    size_t first = manifest->promises->len;
    for (size_t i = 0; i < drop->parts->len; i++) {
        const struct drop_part *part = drop_part(drop, i);
        struct promise promise = {g_strdup(part->path), "", part->stamp.size, -1};
        g_strlcpy(promise.sha256, part->sha256, sizeof promise.sha256);
        g_array_append_val(manifest->promises, promise);
    }
    count_records(task, &g_array_index(manifest->promises, struct promise, first));
    return stop_check(err);
}

enum exit_status command_manifest(const struct invocation *invocation)
{
    struct error err = {0};
    const char *folder = invocation->operands[0];
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
        error_set(&err, ERROR_USAGE, "%s is not a folder", folder);
    g_autoptr(GPtrArray) tasks = err.kind ? NULL : gather_paths(invocation->config, invocation->operands, false, &err);
    if (tasks && !tasks->len)
        error_set(&err, ERROR_USAGE, "%s holds no drop to list", folder);
    if (!tasks || err.kind)
        return exit_with(&err);
    struct manifest manifest;
    manifest_open(&manifest);
    manifest.sequence = invocation->settings->sequence;
    bool done = true;
    for (size_t i = 0; i < tasks->len && done; i++)
        done = list_drop(tasks->pdata[i], &manifest, &err);
    g_autofree char *path = g_build_filename(folder, MANIFEST_NAME, NULL);
    g_autofree char *text = manifest_format(&manifest);
    if ((done = done && files_replace(path, text, &err)))
        log_write(LOG_INFO, "%s lists %u files", path, manifest.promises->len);
    manifest_release(&manifest);
    return done ? EXIT_OK : exit_with(&err);
}
