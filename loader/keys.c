/* A table's key has three witnesses: its constraint, _sdc_primary_keys, and the feed. They must agree. */
#include "common/text.h"
#include "loader/load.h"
#include "stage/names.h"

static bool is_within(char *const *part, char *const *whole)
{
    while (*part && text_listed(whole, *part))
        part++;
    return !*part;
}

static bool is_same(char *const *first, char *const *second)
{
    return is_within(first, second) && is_within(second, first);
}

static char **fields_of(const struct unique_index *index)
{
    char **fields = g_new0(char *, (index ? index->columns->len : 0) + 1);
    for (size_t i = 0; index && i < index->columns->len; i++) {
        const struct column *column = index->columns->pdata[i];
        fields[i] = g_strdup(column->field ? column->field : column->name);
    }
    return fields;
}

static bool is_generated(const struct unique_index *index)
{
    for (size_t i = 0; index && i < index->columns->len; i++) {
        const struct column *column = index->columns->pdata[i];
        if (!column->identity && !column->default_sql)
            return false;
    }
    return index;
}

static bool is_unique_key(const struct target *target, char **key)
{
    for (size_t i = 0; i < target->uniques->len; i++) {
        const struct unique_index *index = target->uniques->pdata[i];
        g_auto(GStrv) fields = fields_of(index);
        if (!index->filter && is_same(fields, key))
            return true;
    }
    return false;
}

static bool mismatch(const struct load *load, char **table_key, char **other, const char *whose, struct error *err)
{
    g_autofree char *first = g_strjoinv(", ", table_key);
    g_autofree char *second = g_strjoinv(", ", other);
    error_set(err, ERROR_HOLD,
              "Primary Keys for table do not match Primary Keys of incoming data: the table has (%s), and %s has (%s)",
              *first ? first : "no key", whose, *second ? second : "no key");
    if (load->target->table->made)
        return error_hint(err, "restore the key; or run `dropload reset %s --yes`, and load the table anew",
                          load->target->name);
    return error_hint(err, "restore the key, or change the table's; `reset` drops only tables that dropload made");
}

static bool choose_key(const struct load *load, char **feed, char **constraint, char **last, char ***key,
                       struct error *err)
{
    const struct target *target = load->target;
    char **recorded = (char **)target->recorded_key->pdata;
    *key = feed;
    if (!target->table->exists)
        return true;
    /* An owner's table often has a generated primary key, and a natural one that feeds go by. */
    if (!target->table->made && is_generated(catalog_primary_key(target))) {
        *key = *feed ? feed : recorded;
        if (**key && is_unique_key(target, *key))
            return true;
    }
    if (*constraint) {
        *key = constraint;
        if (!is_within(recorded, constraint))
            return mismatch(load, constraint, recorded, "_sdc_primary_keys", err);
    } else {
        *key = *recorded || target->table->made || *last ? recorded : feed;
        if (!is_same(recorded, last) && target->last_load.load_id && (*last || *recorded))
            return mismatch(load, last, recorded, "_sdc_primary_keys", err);
    }
    return !*feed || is_same(feed, *key) || mismatch(load, *key, feed, "the feed", err);
}

static bool choose_mode(struct load *load, struct error *err)
{
    struct table *table = load->target->table;
    load->mode = load->feed->mode ? load->feed->mode : *table->key ? MODE_UPSERT : MODE_APPEND;
    bool orders = load->feed->replication_key && load->mode != MODE_OVERWRITE;
    const char *name = load->feed->replication_key;
    table->replication_key = orders ? db_keep(load->db, name_clean(name, strlen(name))) : NULL;
    table->replication_key_required = load->target->has_rows;
    bool removes = load->feed->deletes == DELETES_HARD && *table->key && load->mode != MODE_APPEND;
    table->unstored_field = removes ? NAME_DELETED_AT : NULL;
    if (load->mode != MODE_UPSERT || *table->key)
        return true;
    error_set(err, ERROR_HOLD, "an upsert needs a key, and neither the feed nor the table has one");
    return error_hint(err, "set key, or another mode");
}

bool keys_resolve(struct load *load, struct error *err)
{
    struct target *target = load->target;
    const struct unique_index *primary = catalog_primary_key(target);
    g_auto(GStrv) feed = name_clean_list(load->feed->key);
    g_auto(GStrv) constraint = fields_of(primary);
    g_auto(GStrv) last = g_strsplit(target->last_load.key_columns ? target->last_load.key_columns : "", ",", -1);
    char **key = NULL;
    if (!choose_key(load, feed, constraint, last, &key, err))
        return false;
    g_strfreev(target->table->key);
    target->table->key = g_strdupv(key);
    target->table->key_is_generated =
        is_same(key, constraint) && !*feed && load->feed->mode != MODE_UPSERT && is_generated(primary);
    load->key_needs_recording = *key && !is_same(key, (char **)target->recorded_key->pdata);
    return choose_mode(load, err);
}

void keys_locate(struct load *load)
{
    const struct table *table = load->target->table;
    load->key_count = 0;
    for (char **name = table->key; *name; name++)
        if ((load->keys[load->key_count] = plan_find_field(load->plan, *name)) >= 0)
            load->key_count++;
    if (load->key_count < text_count(table->key)) {
        load->key_count = 0;
        if (table->key_is_generated && load->mode == MODE_UPSERT)
            load->mode = MODE_APPEND;
    }
    load->replication_key = plan_find_field(load->plan, table->replication_key);
    load->deleted_at = load->plan->context.has_deletions ? plan_find_field(load->plan, NAME_DELETED_AT) : -1;
}

bool keys_record(struct load *load, struct error *err)
{
    struct db *db = load->db;
    if (!load->key_needs_recording)
        return true;
    struct sql_list rows = {0};
    const char *table = sql_text(db, load->target->name);
    for (char **name = load->target->table->key; *name; name++)
        sql_add(db, &rows, sql_format(db, "(%s, %s, %zu)", table, sql_text(db, *name), rows.count));
    load->changed_schema = true;
    return db_run(db, SQL(db, "record_key", "name", table, "rows", sql_join(db, &rows, ", ")), err);
}
