/* Soft deletes, and every way in which a row leaves the table: an overwrite, a hard delete, a load that is replaced. */
#include "loader/scratch.h"
#include "loader/staged.h"

static bool carries_data(const struct load *load, size_t column)
{
    return !staged_is_key(load, column) && (int)column != load->deleted_at && (int)column != load->replication_key;
}

static bool fill_from(struct load *load, bool from_table, const char *other, const char *match, const char *where,
                      struct error *err)
{
    struct db *db = load->db;
    struct sql_list assignments = {0};
    for (size_t i = 0; i < load->plan->count; i++)
        if (carries_data(load, i))
            sql_add(db, &assignments,
                    sql_format(db, "%s = %s", staged_column(load, NULL, i),
                               from_table ? staged_stored(load, i) : staged_column(load, "w", i)));
    return db_run(db,
                  SQL(db, "update", "table", load->stage, "alias", "s", "assignments", sql_join(db, &assignments, ", "),
                      "other", other, "match", match, "where", where),
                  err);
}

/* A record with only a key and a deletion time is given its row's other values, so that it is like any other. */
bool deletes_fill_bare_records(struct load *load, struct error *err)
{
    struct db *db = load->db;
    if (load->deleted_at < 0 || load->mode != MODE_UPSERT || staged_removes(load))
        return true;
    struct sql_list conditions = {0};
    struct sql_list same_key = {0};
    sql_add(db, &conditions, sql_format(db, "%s IS NOT NULL", staged_column(load, "s", (size_t)load->deleted_at)));
    for (size_t i = 0; i < load->plan->count; i++) {
        if (carries_data(load, i))
            sql_add(db, &conditions, sql_format(db, "%s IS NULL", staged_column(load, "s", i)));
        if (staged_is_key(load, i))
            sql_add(db, &same_key, sql_format(db, "%s = %s", staged_column(load, "w", i), staged_column(load, "b", i)));
    }
    if (conditions.count == 1)
        return true;
    const char *bare = NULL;
    int64_t count = 0;
    if (!scratch_create_plain(db, "bare", &(struct sql_type){TYPE_BIGINT, 0, 0}, 1, &bare, err) ||
        !db_change(db,
                   SQL(db, "insert", "table", bare, "columns", "c1", "values", "s._sdc_position", "from",
                       sql_format(db, "%s AS s", load->stage), "where", sql_all(db, &conditions)),
                   &count, err))
        return false;
    if (count && load->target->has_rows &&
        !fill_from(load, true, sql_format(db, "%s AS t", load->target->sql), staged_match(load),
                   sql_format(db, "s._sdc_position IN (SELECT c1 FROM %s)", bare), err))
        return false;
    const char *whole =
        SQL(db, "last_whole_records", "stage", load->stage, "bare", bare, "same_key", sql_all(db, &same_key));
    return !count || load->keys_distinct ||
           fill_from(load, false, sql_format(db, "%s AS w", whole), "s._sdc_position = w._sdc_bare", "1 = 1", err);
}

/* Whether the row t leaves the table; NULL if none does. */
static const char *leaving(const struct load *load, const char *source)
{
    struct db *db = load->db;
    const char *removes = staged_removes(load);
    if (!load->target->has_rows)
        return NULL;
    if (load->replaced_load)
        return sql_format(db, "t._sdc_load_id = %ld", load->replaced_load);
    if (load->mode != MODE_OVERWRITE)
        return removes ? sql_format(db, "EXISTS (SELECT 1 FROM %s AS s WHERE %s AND %s)", source, staged_match(load),
                                    removes)
                       : NULL;
    if (!load->key_count)
        return "1 = 1";
    const char *differs = staged_key_differs(load);
    return sql_format(db, "NOT EXISTS (SELECT 1 FROM %s AS s WHERE %s AND NOT (%s) AND NOT (%s))", source,
                      staged_match(load), differs ? differs : "1 = 0", removes ? removes : "1 = 0");
}

/* A cascade would hide the loss, so this is asked first, whatever the constraint's action. */
static bool check_unreferenced(struct load *load, const struct reference *reference, const char *condition,
                               struct error *err)
{
    struct db *db = load->db;
    struct sql_list equal = {0};
    for (size_t i = 0; i < reference->child_columns->len; i++)
        sql_add(db, &equal,
                sql_format(db, "t.%s = c.%s", sql_name(db, reference->parent_columns->pdata[i]),
                           sql_name(db, reference->child_columns->pdata[i])));
    const char *children = reference->child;
    if (reference->outgoing) {
        if (load->mode == MODE_OVERWRITE)
            return true; /* every row that stays is one of the drop's, and was checked as such */
        children = sql_format(db, "(SELECT * FROM %s AS t WHERE NOT (%s))", reference->child, condition);
    }
    int64_t found = 0;
    const char *from = sql_format(db, "%s AS t JOIN %s AS c ON %s", load->target->sql, children, sql_all(db, &equal));
    if (!db_number(db, SQL(db, "any_row", "from", from, "where", condition), &found, err))
        return false;
    if (!found)
        return true;
    error_set(err, ERROR_DATA, "it would remove a row that %s references (FOREIGN KEY constraint %s)", reference->child,
              reference->name);
    return error_hint(err, "keep that row in the drop, or first remove the rows that reference it");
}

bool deletes_apply(struct load *load, const char *source, bool only_counts, struct error *err)
{
    struct db *db = load->db;
    const struct target *target = load->target;
    const char *condition = leaving(load, source);
    if (!condition)
        return true;
    if (load->key_count && !load->replaced_load && !staged_index_keys(load, err))
        return false;
    for (size_t i = 0; i < target->references->len; i++) {
        const struct reference *reference = target->references->pdata[i];
        if (reference->incoming && !check_unreferenced(load, reference, condition, err))
            return false;
    }
    int64_t *deleted = &load->outcome->counts.deleted;
    if (only_counts)
        return db_number(db, SQL(db, "count_rows", "from", sql_format(db, "%s AS t", target->sql), "where", condition),
                         deleted, err);
    return db_change(db, SQL(db, "delete", "table", target->sql, "where", condition), deleted, err) &&
           (!load->replaced_load ||
            db_run(db,
                   SQL(db, "forget_rejects", "name", sql_text(db, target->name), "load_id",
                       sql_number(db, load->replaced_load), "after", sql_number(db, POSITION_BEFORE_ALL)),
                   err));
}
