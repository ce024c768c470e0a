/* Brings the table to what the plan needs: makes it, adds columns, grows columns. Each change is a batch of its own,
 * since SQL Server cannot use a column in the batch that adds it. */
#include "common/log.h"
#include "common/text.h"
#include "loader/definition.h"
#include "loader/load.h"
#include "stage/names.h"

/* SQL Server takes 1,000. */
enum { ROWS_IN_AN_INSERT = 500 };

bool schema_mark(struct load *load, struct error *err)
{
    return !load->dry_run || load->marked || (load->marked = db_run(load->db, SQL(load->db, "savepoint", NULL), err));
}

bool schema_undo(struct load *load, struct error *err)
{
    g_hash_table_remove_all(load->db->scratch_shapes);
    return !load->marked || db_run(load->db, SQL(load->db, "rollback_to_savepoint", NULL), err);
}

bool schema_change(struct load *load, const char *sql, struct error *err)
{
    load->changed_schema = true;
    if (!load->outcome->statements)
        load->outcome->statements = g_ptr_array_new_with_free_func(g_free);
    if (*sql)
        g_ptr_array_add(load->outcome->statements, g_strdup(sql));
    return db_run(load->db, sql, err);
}

static bool measure_stored_digits(struct load *load, struct column *column, int room, struct error *err)
{
    struct db *db = load->db;
    const char *zeros = db_keep(db, g_strnfill((size_t)room, '0'));
    const char *condition = SQL(db, "at_least_digits", "column", sql_name(db, column->name), "zeros", zeros);
    int64_t found = 0;
    if (!db_number(db, SQL(db, "any_row", "from", load->target->sql, "where", condition), &found, err))
        return false;
    if (found)
        column->stored_digits = room + 1;
    return true;
}

bool schema_vet_growth(struct load *load, bool *replan, struct error *err)
{
    *replan = false;
    for (size_t i = 0; i < load->plan->count; i++) {
        const struct planned_column *planned = load->plan->columns[i];
        if (!plan_grows(planned) || planned->type.id != TYPE_DECIMAL || planned->type.scale <= 6 ||
            planned->existing->type.id == TYPE_INT)
            continue;
        struct column *column = table_find(load->target->table, planned->name);
        int room = planned->type.length - planned->type.scale;
        if (!measure_stored_digits(load, column, room, err))
            return false;
        *replan |= column->stored_digits > room;
    }
    return true;
}

static bool change_key(struct load *load, const char *template, struct error *err)
{
    struct db *db = load->db;
    const struct unique_index *primary = catalog_primary_key(load->target);
    struct sql_list columns = {0};
    for (size_t i = 0; i < primary->columns->len; i++)
        sql_add(db, &columns, sql_name(db, ((struct column *)primary->columns->pdata[i])->name));
    return schema_change(load,
                         SQL(db, template, "table", load->target->sql, "constraint", sql_name(db, primary->name),
                             "columns", sql_join(db, &columns, ", ")),
                         err);
}

bool schema_drop_key(struct load *load, const struct column *column, struct error *err)
{
    const struct unique_index *primary = catalog_primary_key(load->target);
    if (load->key_dropped || !primary || !g_ptr_array_find(primary->columns, column, NULL))
        return true;
    load->key_dropped = true;
    return change_key(load, "drop_key", err);
}

bool schema_restore_key(struct load *load, struct error *err)
{
    bool dropped = load->key_dropped;
    load->key_dropped = false;
    return !dropped || change_key(load, "add_key", err);
}

bool schema_alter_column(struct load *load, const struct column *column, struct sql_type type, struct error *err)
{
    struct db *db = load->db;
    const char *table = load->target->sql;
    const char *name = sql_name(db, column->name);
    const char *spelt = db_keep(db, g_strdup(type_spell(type).text));
    const char *collation =
        column->collation && type_is_text(type) ? SQL(db, "collate", "collation", column->collation) : "";
    const char *alter = SQL(db, "alter_column", "table", table, "column", name, "type", spelt, "collation", collation,
                            "nullability", column->nullable ? "NULL" : "NOT NULL");
    bool widens_dates =
        column->type.id == TYPE_DATE && type.id != TYPE_DATE && type_staged(type, false).id == TYPE_DATETIME2;
    if (!schema_drop_key(load, column, err) || !schema_change(load, alter, err))
        return false;
    if (!*alter)
        g_ptr_array_add(load->outcome->statements, g_strdup_printf("-- column %s is now %s", name, spelt));
    return (!widens_dates || db_run(db, SQL(db, "widen_dates", "table", table, "column", name), err)) &&
           db_run(db,
                  SQL(db, "record_type", "type", sql_text(db, spelt), "name", sql_text(db, load->target->name),
                      "column", sql_text(db, column->name)),
                  err);
}

static const char *kind_of(const struct load *load, const struct planned_column *column)
{
    if (name_setting(load->feed->stage.column, column->field->name))
        return "declared";
    return column->holds_json ? "json" : "inferred";
}

static bool record_new_columns(struct load *load, struct error *err)
{
    struct db *db = load->db;
    const char *table = sql_text(db, load->target->name);
    struct sql_list rows = {0};
    struct sql_list names = {0};
    for (size_t i = 0; i < load->plan->count; i++) {
        const struct planned_column *column = load->plan->columns[i];
        if (!plan_adds(column))
            continue;
        sql_add(db, &names, sql_text(db, column->name));
        sql_add(db, &rows,
                sql_format(db, "(%s, %s, %s, %s, %s, %s)", table, names.items[names.count - 1],
                           sql_text(db, column->field->source_name), sql_text(db, type_spell(column->type).text),
                           sql_text(db, column->field->name), sql_text(db, kind_of(load, column))));
    }
    if (names.count && load->target->table->exists &&
        !db_run(db, SQL(db, "forget_columns", "name", table, "columns", sql_join(db, &names, ", ")), err))
        return false;
    for (size_t i = 0; i < rows.count; i += ROWS_IN_AN_INSERT) {
        struct sql_list some = {rows.items + i, MIN(rows.count - i, ROWS_IN_AN_INSERT)};
        if (!db_run(db, SQL(db, "record_columns", "rows", sql_join(db, &some, ",\n       ")), err))
            return false;
    }
    return true;
}

static bool alter_table(struct load *load, struct error *err)
{
    struct db *db = load->db;
    for (size_t i = 0; i < load->plan->count; i++) {
        const struct planned_column *column = load->plan->columns[i];
        if (plan_grows(column) && !schema_alter_column(load, column->existing, column->type, err))
            return false;
        if (plan_adds(column) && !schema_change(load,
                                                SQL(db, "add_column", "table", load->target->sql, "column",
                                                    definition_of_column(db, load->feed, load->plan, column)),
                                                err))
            return false;
    }
    return schema_restore_key(load, err);
}

static void announce_splits(const struct load *load)
{
    for (size_t i = 0; i < load->plan->count; i++) {
        const struct planned_column *column = load->plan->columns[i];
        if (!column->existing && !column->unstored && strcmp(column->name, column->field->name) != 0)
            log_write(LOG_NOTICE, "%s: column \"%s\" of %s is split: values of another kind go to \"%s\" (%s)",
                      load->drop->name, column->field->name, load->target->name, column->name,
                      type_spell(column->type).text);
    }
}

bool schema_apply(struct load *load, struct error *err)
{
    struct db *db = load->db;
    const struct target *target = load->target;
    if (!schema_mark(load, err))
        return false;
    if (target->forgotten) {
        load->changed_schema = true;
        if (!db_run(
                db,
                SQL(db, "forget_table", "name", sql_text(db, target->name), "loads", "status IN ('loaded', 'partial')"),
                err))
            return false;
    }
    announce_splits(load);
    return (target->table->exists
                ? alter_table(load, err)
                : schema_change(load, definition_of_table(db, load->feed, load->plan, target->name, true), err)) &&
           record_new_columns(load, err) && keys_record(load, err);
}
