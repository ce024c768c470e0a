/* `load`, `check` and `reset`. */
#include "cli/commands.h"
#include "cli/gather.h"
#include "loader/inspect.h"
#include "stage/names.h"

static void mark_last_of_each_table(const GPtrArray *tasks)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = tasks->len; i-- > 0;) {
        struct task *task = tasks->pdata[i];
        task->request.is_last = g_hash_table_add(seen, task_table_key(task));
    }
}

static enum exit_status load_paths(const struct invocation *invocation, bool dry_run)
{
    struct error err = {0};
    g_autoptr(GPtrArray) tasks = gather_paths(invocation->config, invocation->operands, true, &err);
    if (!tasks)
        return exit_with(&err);
    if (!tasks->len)
        log_write(LOG_NOTICE, "there is no drop to load");
    mark_last_of_each_table(tasks);
    return run_tasks(invocation, tasks, dry_run, NULL);
}

enum exit_status command_load(const struct invocation *invocation)
{
    return load_paths(invocation, false);
}

enum exit_status command_check(const struct invocation *invocation)
{
    return load_paths(invocation, true);
}

static const char *schema_of(const struct config *config, const char *table)
{
    for (size_t i = 0; i < config->feeds->len; i++) {
        const struct settings *feed = config->feeds->pdata[i];
        const char *name = feed->table ? feed->table : feed->name ? feed->name : "";
        g_autofree char *cleaned = name_clean(name, strlen(name));
        if (strcmp(cleaned, table) == 0)
            return feed->feed.schema;
    }
    return config->program->feed.schema;
}

enum exit_status command_reset(const struct invocation *invocation)
{
    struct error err = {0};
    g_autofree char *table = name_clean(invocation->operands[0], strlen(invocation->operands[0]));
    if (!invocation->settings->yes) {
        error_set(&err, ERROR_USAGE, "this would drop the table %s with all its rows", table);
        error_hint(&err, "add --yes to go ahead");
        return exit_with(&err);
    }
    struct loader *loader = loader_open(&invocation->settings->destination, false);
    struct db *db = loader_connection(loader, schema_of(invocation->config, table), &err);
    bool done = db && inspect_reset(db, table, &err);
    loader_close(loader);
    if (done)
        log_write(LOG_INFO, "the table %s is dropped, and its loads are forgotten", table);
    return done ? EXIT_OK : exit_with(&err);
}
