/* `status`: each table's state from the ledger, and what lies in the inbox. It exits 1 if anything needs a person. */
#include "cli/commands.h"
#include "common/clock.h"
#include "common/json.h"
#include "common/text.h"
#include "loader/inspect.h"
#include "stage/names.h"
#include "watcher/journal.h"
#include "watcher/settle.h"

enum { LISTED_PER_TABLE = 20 };

struct item {
    const char *status, *file, *reason;
};

struct row {
    const char *name;
    struct table_state state;
    GArray *items;
    int64_t expect_every_us;
};

struct survey {
    const struct invocation *invocation;
    GTree *rows; /* by schema and name */
    GStringChunk *texts;
    GPtrArray *strays;
    GHashTable *in_inbox, *in_failed; /* names of drops; NULL where no inbox is given */
    bool needs_attention;
};

static void free_row(void *row)
{
    g_array_unref(((struct row *)row)->items);
    g_free(row);
}

static const char *keep(struct survey *survey, const char *text)
{
    return text ? g_string_chunk_insert(survey->texts, text) : NULL;
}

static struct row *row_of(struct survey *survey, const char *schema, const char *table)
{
    g_autoptr(GPtrArray) schemas = config_schemas(survey->invocation->config);
    g_autofree char *name = schemas->len > 1 ? g_strconcat(schema, ".", table, NULL) : g_strdup(table);
    struct row *row = g_tree_lookup(survey->rows, name);
    if (!row) {
        row = g_new(struct row, 1);
        *row = (struct row){.name = keep(survey, name), .items = g_array_new(FALSE, FALSE, sizeof(struct item))};
        g_tree_insert(survey->rows, (char *)row->name, row);
    }
    return row;
}

static void add_item(struct survey *survey, struct row *row, const char *status, const char *file, const char *reason)
{
    g_array_append_val(row->items,
                       ((struct item){keep(survey, status), keep(survey, file), keep(survey, reason ? reason : "")}));
    survey->needs_attention |= strcmp(status, "waiting") != 0;
}

static void add_waiting(struct survey *survey, struct settler *settler, const struct arrival *arrival)
{
    static const char *const REASONS[] = {"it is whole, and has not been loaded yet", "it is an aborted upload",
                                          "it is still changing", "its upload has not finished",
                                          "its writer has stalled"};
    const struct settings *feed = arrival->feed;
    struct settle_rules rules = {feed->settle_ms * 1000, feed->stall_timeout_ms * 1000};
    enum readiness readiness = settler_look(settler, arrival, "", rules, true).readiness;
    g_hash_table_add(survey->in_inbox, (char *)keep(survey, arrival->drop->name));
    if (readiness != READY || feed->after_load != AFTER_LOAD_KEEP)
        add_item(survey, row_of(survey, feed->feed.schema, arrival->table), "waiting", arrival->drop->name,
                 arrival->lacks ? arrival->lacks : REASONS[readiness]);
    if (feed->after_load == AFTER_LOAD_KEEP)
        g_hash_table_add(survey->in_failed, (char *)keep(survey, arrival->drop->name));
}

static bool survey_inbox(struct survey *survey, const struct zone *zone, struct error *err)
{
    struct config *config = survey->invocation->config;
    struct scan scan;
    g_autoptr(GPtrArray) journal =
        scan_run(&scan, zone, &(struct scan_rules){config_rules_for, NULL, config, INT64_MAX}, err)
            ? journal_read(zone, err)
            : NULL;
    struct settler *settler = settler_new();
    survey->in_inbox = g_hash_table_new(g_str_hash, g_str_equal);
    survey->in_failed = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; journal && i < scan.arrivals->len; i++)
        add_waiting(survey, settler, scan.arrivals->pdata[i]);
    for (size_t i = 0; journal && i < journal->len; i++) {
        const struct journal_entry *entry = journal->pdata[i];
        struct stamp unused;
        if (entry->area == AREA_FAILED && entry->files->len &&
            files_stamp_beneath(zone->areas[AREA_FAILED],
                                g_array_index(entry->files, struct stored_file, entry->files->len - 1).path, &unused))
            g_hash_table_add(survey->in_failed, (char *)keep(survey, entry->name));
    }
    for (size_t i = 0; journal && i < scan.listing.files->len; i++) {
        const struct listed_file *file = scan.listing.files->pdata[i];
        g_autofree char *age = clock_format_span(g_get_real_time() - file->stamp.changed_ns / 1000);
        if (scan_stray_reason(file))
            g_ptr_array_add(survey->strays,
                            g_strdup_printf("%s: %s (unchanged for %s)", file->path, scan_stray_reason(file), age));
    }
    g_ptr_array_extend_and_steal(survey->strays, g_steal_pointer(&scan.listing.others));
    settler_free(settler);
    scan_release(&scan);
    return journal;
}

/* With the inbox at hand, a drop that someone has taken away is no longer a trouble. */
static void add_unsettled(struct survey *survey, struct row *row, const struct entry *entry)
{
    bool failed = strcmp(entry->status, STATUS_NAMES[STATUS_FAILED]) == 0;
    GHashTable *present = failed ? survey->in_failed : survey->in_inbox;
    bool overtaken = entry->load_id < row->state.last_load.load_id;
    if (present ? !g_hash_table_contains(present, entry->source_file) : overtaken && !failed)
        return;
    for (size_t i = row->items->len; i-- > 0;)
        if (!failed && strcmp(g_array_index(row->items, struct item, i).file, entry->source_file) == 0)
            g_array_remove_index(row->items, (guint)i);
    add_item(survey, row, entry->status, entry->source_file, entry->reason);
}

static bool survey_schema(struct survey *survey, struct db *db, struct error *err)
{
    g_autoptr(GArray) states = inspect_tables(db, err);
    for (size_t i = 0; states && i < states->len; i++) {
        const struct table_state *state = &g_array_index(states, struct table_state, i);
        struct row *row = row_of(survey, db->schema, state->name);
        const struct entry *last = &state->last_load;
        row->state.highest_replication_key = keep(survey, state->highest_replication_key);
        row->state.last_load = (struct entry){.load_id = last->load_id,
                                              .source_file = keep(survey, last->source_file),
                                              .counts = last->counts,
                                              .finished_us = last->finished_us,
                                              .mode = keep(survey, last->mode),
                                              .key_columns = keep(survey, last->key_columns)};
        for (size_t j = 0; j < state->unsettled->len; j++)
            add_unsettled(survey, row, &g_array_index(state->unsettled, struct entry, j));
    }
    return states;
}

static void note_expectations(struct survey *survey)
{
    const GPtrArray *feeds = survey->invocation->config->feeds;
    for (size_t i = 0; i < feeds->len; i++) {
        const struct settings *feed = feeds->pdata[i];
        const char *name = feed->table ? feed->table : feed->name;
        g_autofree char *table = name ? name_clean(name, strlen(name)) : NULL;
        if (table && feed->expect_every_ms)
            row_of(survey, feed->feed.schema, table)->expect_every_us = feed->expect_every_ms * 1000;
    }
}

static bool is_overdue(const struct survey *survey, const struct row *row)
{
    int64_t limit_us =
        row->expect_every_us ? row->expect_every_us : survey->invocation->settings->expect_every_ms * 1000;
    return limit_us && g_get_real_time() - row->state.last_load.finished_us > limit_us;
}

static void print_json(const struct survey *survey, const struct row *row)
{
    const struct entry *last = &row->state.last_load;
    g_autofree char *time = last->load_id ? clock_format(last->finished_us) : NULL;
    g_autoptr(json_writer) json = json_begin(false);
    json_put_text(json, "table", row->name);
    json_put_text(json, "mode", last->mode);
    json_put_text(json, "key", last->key_columns);
    json_put_text(json, "last_file", last->source_file);
    json_put_text(json, "last_loaded_at", time);
    json_put_text(json, "highest_replication_key", row->state.highest_replication_key);
    json_put_bool(json, "overdue", is_overdue(survey, row));
    json_begin_array(json, "drops");
    for (size_t i = 0; i < row->items->len; i++) {
        const struct item *item = &g_array_index(row->items, struct item, i);
        yajl_gen_map_open(json);
        json_put_text(json, "file", item->file);
        json_put_text(json, "status", item->status);
        json_put_text(json, "reason", item->reason);
        yajl_gen_map_close(json);
    }
    yajl_gen_array_close(json);
    log_output(json_end(json));
}

static void print_text(const struct survey *survey, const struct row *row)
{
    const struct entry *last = &row->state.last_load;
    g_autofree char *age = clock_format_span(g_get_real_time() - last->finished_us);
    if (!last->load_id)
        log_output_line("%s: never loaded", row->name);
    else
        log_output_line("%s: %s, key (%s)", row->name, last->mode,
                        last->key_columns && *last->key_columns ? last->key_columns : "none");
    if (last->load_id)
        log_output_line("  last load: %s, %s ago: %ld read, %ld rejected", last->source_file, age, last->counts.read,
                        last->counts.rejected);
    if (row->state.highest_replication_key)
        log_output_line("  highest replication key: %s", row->state.highest_replication_key);
    if (is_overdue(survey, row))
        log_output_line("  overdue: no load within expect_every");
    for (size_t i = 0, waiting = 0; i < row->items->len; i++) {
        const struct item *item = &g_array_index(row->items, struct item, i);
        if (strcmp(item->status, "waiting") != 0 || ++waiting <= LISTED_PER_TABLE)
            log_output_line("  %s: %s: %s", item->status, item->file, item->reason);
        if (i + 1 == row->items->len && waiting > LISTED_PER_TABLE)
            log_output_line("  and %zu more are waiting", waiting - LISTED_PER_TABLE);
    }
}

static void print_survey(struct survey *survey)
{
    bool json = survey->invocation->settings->json;
    for (GTreeNode *node = g_tree_node_first(survey->rows); node; node = g_tree_node_next(node)) {
        survey->needs_attention |= is_overdue(survey, g_tree_node_value(node));
        (json ? print_json : print_text)(survey, g_tree_node_value(node));
    }
    for (size_t i = 0; i < survey->strays->len; i++) {
        g_autoptr(json_writer) line = json_begin(false);
        json_put_text(line, "not_a_drop", survey->strays->pdata[i]);
        if (json)
            log_output(json_end(line));
        else
            log_output_line("not a drop: %s", (char *)survey->strays->pdata[i]);
    }
    if (!json && !g_tree_nnodes(survey->rows))
        log_output_line("nothing has been loaded, and nothing waits");
}

enum exit_status command_status(const struct invocation *invocation)
{
    struct error err = {0};
    struct survey survey = {.invocation = invocation,
                            .rows = g_tree_new_full(text_compare, NULL, NULL, free_row),
                            .texts = g_string_chunk_new(4096),
                            .strays = g_ptr_array_new_with_free_func(g_free)};
    struct zone *zone =
        invocation->inbox ? zone_open(invocation->inbox, invocation->settings->areas, ZONE_READ_STATE, &err) : NULL;
    bool done = !invocation->inbox || (zone && survey_inbox(&survey, zone, &err));
    g_autoptr(GPtrArray) schemas = config_schemas(invocation->config);
    struct loader *loader = loader_open(&invocation->settings->destination, true);
    for (size_t i = 0; done && i < schemas->len; i++) {
        struct db *db = loader_connection(loader, schemas->pdata[i], &err);
        done = db && survey_schema(&survey, db, &err);
    }
    loader_close(loader);
    zone_unref(zone);
    note_expectations(&survey);
    if (done)
        print_survey(&survey);
    g_tree_unref(survey.rows);
    g_string_chunk_free(survey.texts);
    g_ptr_array_unref(survey.strays);
    g_clear_pointer(&survey.in_inbox, g_hash_table_unref);
    g_clear_pointer(&survey.in_failed, g_hash_table_unref);
    return !done ? exit_with(&err) : survey.needs_attention ? EXIT_FAILED : EXIT_OK;
}
