/* `replay`: loads drops from the failed folder or the archive, under their own names and in their own order. */
#include "cli/commands.h"
#include "stage/names.h"
#include "watcher/journal.h"

#include <pwd.h>
#include <unistd.h>

/* NULL if its files are gone, or no feed takes it. */
static struct arrival *arrival_of(struct config *config, const struct zone *zone, const struct journal_entry *entry,
                                  GHashTable *taken)
{
    const struct stored_file *files = &g_array_index(entry->files, struct stored_file, 0);
    struct file_rules rules =
        entry->files->len && *files->name ? config_rules_for(config, files->name) : (struct file_rules){0};
    g_autofree char *table = rules.table;
    struct arrival *arrival = arrival_new(entry->name, rules.feed, table);
    struct drop *drop = arrival->drop;
    size_t missing = 0;
    for (const struct stored_file *file = files; file < files + entry->files->len; file++) {
        struct stamp stamp;
        /* A failed drop that was replayed leaves its path free for a later one. */
        bool is_own = file->area == AREA_ARCHIVE || g_hash_table_add(taken, file->path);
        bool found = is_own && files_stamp_beneath(zone->areas[file->area], file->path, &stamp);
        missing += *file->name && !found;
        if (found && *file->name)
            drop_add_part(drop, file->name, zone->areas[file->area], file->path, stamp);
        else if (found && file->area == AREA_FAILED)
            arrival_add_companion(arrival, file->path, stamp, false);
    }
    drop->is_set = entry->is_set;
    drop->landed_us = entry->landed_us;
    arrival->from_failed = entry->area == AREA_FAILED;
    drop->newly_landed = drop->watched = drop->vouched = true;
    if (!missing && rules.feed)
        return arrival;
    /* A failed drop with no file left has been replayed, or given up. */
    if (missing && (entry->area == AREA_ARCHIVE || drop->parts->len))
        log_write(LOG_NOTICE, "%s is not replayed: files of it are gone from the %s folder", entry->name,
                  AREA_NAMES[entry->area]);
    else if (drop->parts->len)
        log_write(LOG_NOTICE, "%s is not replayed: it matches no feed", entry->name);
    arrival_free(arrival);
    return NULL;
}

static bool is_wanted(const struct settings *settings, const struct journal_entry *entry)
{
    return (settings->from == REPLAY_ALL || (settings->from == REPLAY_FAILED) == (entry->area == AREA_FAILED)) &&
           is_chosen_file(settings, entry->name);
}

/* Root may read another user's zone, but what it made there that user's watcher could not use. */
static bool check_owner(const struct zone *zone, struct error *err)
{
    struct stat status;
    if (zone->state < 0 || fstat(zone->state, &status) != 0 || status.st_uid == geteuid())
        return true;
    const struct passwd *owner = getpwuid(status.st_uid);
    error_set(err, ERROR_USAGE, "the archive of %s belongs to another user", zone->path);
    return error_hint(err, "run it as that user: runuser -u %s -- dropload replay ...",
                      owner ? owner->pw_name : "USER");
}

static GPtrArray *replay_tasks(struct config *config, struct zone *zone, struct error *err)
{
    auto_fd lock = zone_lock(zone);
    g_autoptr(GPtrArray) entries = journal_read(zone, err);
    if (!entries)
        return NULL;
    GPtrArray *tasks = g_ptr_array_new_with_free_func(task_free);
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = entries->len; i-- > 0;) {
        struct arrival *arrival =
            is_wanted(config->program, entries->pdata[i]) ? arrival_of(config, zone, entries->pdata[i], taken) : NULL;
        if (!arrival)
            continue;
        struct task *task = task_new(arrival, config, zone);
        task->request.replayed = true;
        g_ptr_array_add(tasks, task);
    }
    for (size_t i = 0; i < tasks->len / 2; i++) {
        void *first = tasks->pdata[i];
        tasks->pdata[i] = tasks->pdata[tasks->len - 1 - i];
        tasks->pdata[tasks->len - 1 - i] = first;
    }
    return tasks;
}

/* To `rejects`, --table is a filter. Someone who means that here would pour every drop into one table. */
static bool check_table_flag(const struct invocation *invocation, const GPtrArray *tasks, struct error *err)
{
    bool given = false;
    for (size_t i = 0; i < invocation->flags->len; i++)
        given |= strcmp(g_array_index(invocation->flags, struct assignment, i).setting->name, "table") == 0;
    for (size_t i = 0; given && !invocation->settings->file && i < tasks->len; i++) {
        const struct request *request = &((const struct task *)tasks->pdata[i])->request;
        g_autofree char *named = file_name_table(drop_part(request->drop, 0)->name);
        g_autofree char *table = name_clean(named, strlen(named));
        if (strcmp(table, request->table) != 0) {
            error_set(err, ERROR_USAGE, "--table would load every drop into %s, even %s", request->table,
                      request->drop->name);
            return error_hint(err, "choose the drops with --file GLOB; --file '*' takes them all");
        }
    }
    return true;
}

enum exit_status command_replay(const struct invocation *invocation)
{
    static const char *const KINDS[] = {
        [REPLAY_FAILED] = "failed", [REPLAY_ARCHIVE] = "archived", [REPLAY_ALL] = "failed or archived"};
    struct error err = {0};
    if (!invocation->inbox) {
        error_set(&err, ERROR_USAGE, "replay needs the inbox, as an operand or as the setting inbox");
        return exit_with(&err);
    }
    struct zone *zone = zone_open(invocation->inbox, invocation->settings->areas, ZONE_READ_STATE, &err);
    g_autoptr(GPtrArray) tasks = zone && check_owner(zone, &err) ? replay_tasks(invocation->config, zone, &err) : NULL;
    zone_unref(zone);
    if (!tasks || !check_table_flag(invocation, tasks, &err))
        return exit_with(&err);
    if (!tasks->len)
        log_write(LOG_NOTICE, "%s has no %s drop to replay%s", invocation->inbox, KINDS[invocation->settings->from],
                  invocation->settings->file ? " that matches --file" : "");
    return run_tasks(invocation, tasks, false, depart);
}
