#include "cli/gather.h"

#include "cli/tally.h"
#include "common/stop.h"
#include "watcher/manifest.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

/* A drop may have to be read more than once, and a pipe cannot be. */
static bool spool_pipe(struct drop_part *part, int fd, struct error *err)
{
    char buffer[1 << 16];
    struct stat status;
    if ((part->spool = files_open_scratch(err)) < 0)
        return false;
    for (ssize_t size = 1; size > 0 && stop_check(err);)
        if (poll(&(struct pollfd){fd, POLLIN, 0}, 1, 100) > 0 &&
            ((size = read(fd, buffer, sizeof buffer)) < 0 || !files_write_all(part->spool, buffer, (size_t)size)))
            return error_from_errno(err, "cannot copy %s to %s", part->name, g_get_tmp_dir());
    if (fstat(part->spool, &status) != 0)
        return error_from_errno(err, "cannot read %s", part->name);
    part->stamp = stamp_of(&status);
    return !err->kind;
}

static bool read_checksums_beside(struct drop_part *part, struct error *err)
{
    for (const char *const *ending = (const char *const[]){".sha256", ".md5", NULL}; *ending; ending++) {
        g_autofree char *path = g_strconcat(part->path, *ending, NULL);
        g_autofree char *text = NULL;
        if (g_file_get_contents(path, &text, NULL, NULL) && !scan_read_checksum(part, path, text))
            return error_set(err, ERROR_DATA, "%s holds no hash", path);
    }
    return true;
}

/* A file that is named by itself is still held to what a list in its folder says of it. */
static bool read_list_beside(struct arrival *arrival, const char *list_name, struct error *err)
{
    struct drop_part *part = drop_part(arrival->drop, 0);
    g_autofree char *folder = g_path_get_dirname(part->path);
    g_autofree char *path = g_build_filename(folder, list_name, NULL);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return true;
    struct manifest list;
    bool is_manifest = file_name_role(list_name) == FILE_SET_MANIFEST;
    if (!is_manifest)
        manifest_parse_checksums(text, &list);
    else if (manifest_parse(text, &list, err) == MANIFEST_BROKEN)
        error_prefix(err, "%s cannot be used", path);
    for (size_t i = 0; !err->kind && i < list.promises->len; i++) {
        const struct promise *promise = &g_array_index(list.promises, struct promise, i);
        if (strcmp(promise->path, files_base_name(part->path)) != 0)
            continue;
        arrival->listed |= is_manifest;
        arrival->drop->transfer = list.sequence;
        if (!promise_bind(promise, part))
            error_set(err, ERROR_DATA, "the checksums of %s disagree with each other", part->path);
    }
    manifest_release(&list);
    return !err->kind;
}

static bool read_promises_beside(struct arrival *arrival, struct error *err)
{
    return read_checksums_beside(drop_part(arrival->drop, 0), err) && read_list_beside(arrival, "SHA256SUMS", err) &&
           read_list_beside(arrival, MANIFEST_NAME, err);
}

/* Feeds often match by folder, so a file goes by the shortest end of its path that one takes. The caller frees that. */
static char *name_in_feed(struct config *config, const char *path, struct file_rules *rules)
{
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    for (size_t at = strlen(whole); at-- > 0;)
        if (whole[at] == '/' && (*rules = config_rules_for(config, whole + at + 1)).feed)
            return g_strdup(whole + at + 1);
    return NULL;
}

static bool add_file(struct config *config, const char *path, const struct stat *status, GPtrArray *tasks,
                     struct error *err)
{
    bool is_input = strcmp(path, "-") == 0;
    bool is_pipe = is_input || !S_ISREG(status->st_mode);
    if (file_name_role(path) > FILE_TEMPORARY) {
        log_write(LOG_NOTICE, "%s is a marker, checksum or manifest, and is not loaded", path);
        return true;
    }
    struct file_rules rules = {0};
    g_autofree char *name = name_in_feed(config, is_input ? "/stdin" : path, &rules);
    g_autofree char *table = rules.table;
    if (!name)
        return error_set(err, ERROR_USAGE, "%s matches no feed", path);
    if (is_input && !((const struct settings *)rules.feed)->table)
        return error_set(err, ERROR_USAGE, "standard input has no name, so it needs --table");
    struct arrival *arrival = arrival_new(name, rules.feed, table);
    struct drop_part *part = drop_add_part(arrival->drop, name, AT_FDCWD, path, stamp_of(status));
    auto_fd pipe = is_pipe && !is_input ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    bool added = !is_pipe                ? read_promises_beside(arrival, err)
                 : is_input || pipe >= 0 ? spool_pipe(part, is_input ? STDIN_FILENO : pipe, err)
                                         : error_from_errno(err, "cannot open %s", path);
    arrival->drop->newly_landed = is_pipe;
    g_ptr_array_add(tasks, task_new(arrival, config, NULL));
    return added;
}

struct folder {
    struct config *config;
    char *name;
};

/* Parts that lie loose in the given folder are for the table of that folder's name. */
static struct file_rules rules_in_folder(void *context, const char *path)
{
    const struct folder *folder = context;
    struct file_rules rules = config_rules_for(folder->config, path);
    if (!rules.feed || strchr(path, '/') || !g_str_has_prefix(path, "part") || !file_name_is_part(path))
        return rules;
    g_autofree char *inside = g_strconcat(folder->name, "/", path, NULL);
    g_free(rules.table);
    return config_rules_for(folder->config, inside);
}

static void report_passed_over(const struct listing *listing)
{
    for (size_t i = 0; i < listing->others->len; i++)
        log_write(LOG_NOTICE, "not loaded: %s", (char *)listing->others->pdata[i]);
    for (size_t i = 0; i < listing->files->len; i++) {
        const struct listed_file *file = listing->files->pdata[i];
        if (file->role == FILE_DATA && !file->claimed)
            log_write(LOG_NOTICE, "not loaded: %s: %s", file->path, scan_stray_reason(file));
    }
}

static bool is_unlisted(const struct scan *scan, const struct arrival *arrival)
{
    for (size_t i = 0; !arrival->listed && i < scan->manifested->len; i++)
        if (g_str_has_prefix(drop_part(arrival->drop, 0)->path, scan->manifested->pdata[i]))
            return true;
    return false;
}

/* The receipt may well be written to the media that is loaded. */
static bool is_receipt(const struct settings *settings, const struct drop *drop)
{
    struct stat status;
    return settings->receipt && stat(settings->receipt, &status) == 0 &&
           stamp_equal(stamp_of(&status), drop_part(drop, 0)->stamp);
}

/* Sets `fault` if a manifest in the folder is broken, or lists what is not there. */
static bool add_folder(struct config *config, const char *path, GPtrArray *tasks, struct error *fault,
                       struct error *err)
{
    struct zone *zone = zone_open(path, config->program->areas, ZONE_PLAIN_FOLDER, err);
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    struct scan_rules rules = {.rules_for = rules_in_folder,
                               .context = &(struct folder){config, (char *)files_base_name(whole)}};
    struct scan scan = {0};
    bool done = zone && scan_run(&scan, zone, &rules, err);
    if (done && scan.faults->len)
        error_set(fault, ERROR_DATA, "%s", (char *)scan.faults->pdata[0]);
    if (done)
        report_passed_over(&scan.listing);
    for (size_t i = 0; done && i < scan.arrivals->len; i++) {
        struct arrival *arrival = scan.arrivals->pdata[i];
        if (is_receipt(config->program, arrival->drop))
            continue;
        struct task *task = task_new(g_steal_pointer(&scan.arrivals->pdata[i]), config, zone);
        arrival->drop->unlisted = !task->settings->feed.force && is_unlisted(&scan, arrival);
        g_ptr_array_add(tasks, task);
    }
    scan_release(&scan);
    zone_unref(zone);
    return done;
}

static bool verify_tasks(const GPtrArray *tasks, struct error *fault)
{
    for (size_t i = 0; !fault->kind && i < tasks->len; i++) {
        const struct arrival *arrival = ((struct task *)tasks->pdata[i])->arrival;
        if (arrival->lacks)
            error_set(fault, ERROR_DATA, "%s is not whole: %s", arrival->drop->name, arrival->lacks);
        else if (arrival->listed)
            drop_verify(arrival->drop, fault);
    }
    return !fault->kind || error_prefix(fault, "nothing is loaded");
}

/* The sender has only the receipt to learn from, and must not be handed an earlier one. */
static void write_refusal(const char *receipt, const GPtrArray *tasks, const struct error *fault)
{
    struct tally *tally = tally_new(false, true);
    for (size_t i = 0; i < tasks->len; i++) {
        struct task *task = tasks->pdata[i];
        task->request.outcome = (struct outcome){.status = STATUS_FAILED, .error = *fault};
        tally_add(tally, task);
    }
    struct error err = {0};
    if (!tally_write_receipt(tally, receipt, &err))
        log_error(&err);
    tally_free(tally);
}

GPtrArray *gather_paths(struct config *config, char *const *paths, bool verifies, struct error *err)
{
    g_autoptr(GPtrArray) tasks = g_ptr_array_new_with_free_func(task_free);
    struct error fault = {0};
    for (int64_t given = 0; *paths; paths++, given++) {
        struct stat status = {0};
        if (strcmp(*paths, "-") != 0 && stat(*paths, &status) != 0) {
            error_set(err, ERROR_USAGE, "%s: %s", *paths, g_strerror(errno));
            return NULL;
        }
        size_t first = tasks->len;
        if (!(S_ISDIR(status.st_mode) ? add_folder(config, *paths, tasks, &fault, err)
                                      : add_file(config, *paths, &status, tasks, err)))
            return NULL;
        /* Files that are named one by one arrive in that order. */
        if (!S_ISDIR(status.st_mode) && tasks->len > first)
            ((struct task *)tasks->pdata[first])->arrived_ns = given;
    }
    g_ptr_array_sort(tasks, task_compare);
    if (!verifies || verify_tasks(tasks, &fault))
        return g_steal_pointer(&tasks);
    if (config->program->receipt)
        write_refusal(config->program->receipt, tasks, &fault);
    *err = fault;
    return NULL;
}
