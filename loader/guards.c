/* Refusals that protect a table from a drop, or hold the drop until the table is mended. */
#include "loader/load.h"
#include "stage/names.h"

enum { TOLERATED_REJECTS = 100, TOLERATED_PERCENT = 10 };

static bool hold_for_missing(const struct load *load, const char *kind, const char *column, const char *type,
                             struct error *err)
{
    error_set(err, ERROR_HOLD, "the %s column \"%s\" was removed from the table", kind, column);
    return error_hint(
        err, "restore it with ALTER TABLE %s ADD %s %s; or run `dropload reset %s --yes`, and load the table anew",
        load->target->sql, sql_name(load->db, column), type, load->target->name);
}

bool guard_table(struct load *load, struct error *err)
{
    const struct target *target = load->target;
    const struct table *table = target->table;
    if (table->exists && !table->made && load->drop->watched && !load->request->table_named) {
        error_set(err, ERROR_HOLD, "dropload did not make the table %s, and only the file's name points to it",
                  target->name);
        return error_hint(err, "to load into it, name it with the setting table");
    }
    if (target->missing_split)
        return hold_for_missing(load, "split", target->missing_split, target->missing_split_type, err);
    for (size_t i = 0; table->made && i < SYSTEM_COLUMN_COUNT; i++)
        if (!catalog_column(target, SYSTEM_COLUMNS[i].name))
            return hold_for_missing(load, "system", SYSTEM_COLUMNS[i].name, SYSTEM_COLUMNS[i].type, err);
    for (char **name = table->key; table->exists && *name; name++) {
        const struct column *column = table_find_field(table, *name);
        if (!column || column->removed)
            return hold_for_missing(load, "key", *name, "with its type and values", err);
    }
    return true;
}

static bool guard_empty(struct load *load, struct error *err)
{
    if (load->mode == MODE_OVERWRITE && (!load->feed->allow_empty || !drop_size(load->drop))) {
        error_set(err, ERROR_DATA, "the snapshot holds no record, and would empty the table");
        return error_hint(err, "if that is meant, set allow_empty, and send a file that is not zero bytes long");
    }
    if (load->mode != MODE_OVERWRITE || !load->target->table->exists)
        load->outcome->status = STATUS_EMPTY;
    return true;
}

static bool guard_header(const struct load *load, struct error *err)
{
    const struct fields *fields = load->staging.fields;
    size_t shared = 0;
    size_t lacked = 0;
    size_t new = 0;
    for (size_t i = 0; i < fields->count; i++) {
        const struct field *field = fields->items[i];
        const struct column *own = field->columns->len ? field->columns->pdata[0] : NULL;
        shared += own && field->in_header;
        lacked += own && !field->in_header && !own->generated && !own->identity;
        new += !own && field->in_header;
    }
    if (load->feed->force || lacked <= shared || new <= shared)
        return true;
    error_set(err, ERROR_DATA,
              "the header lacks %zu of the table's %zu columns and has %zu new ones: this is another "
              "table's file, or it has lost its header",
              lacked, lacked + shared, new);
    return error_hint(err, "see the settings table and header; --force loads it as it is");
}

static bool guard_key(const struct load *load, struct error *err)
{
    const struct staging *staging = &load->staging;
    const struct table *table = load->target->table;
    if (staging->rejected < staging->read || staging->rejected_for[REJECT_VALUE])
        return true;
    if (staging->rejected_for[REJECT_KEY_TYPE]) {
        error_set(err, ERROR_HOLD, "no record has a key of the table's type: %s", staging->first_reject);
        return error_hint(
            err, KEY_TYPE_MISMATCH "; declare the new type with the setting column, or run `dropload reset %s --yes`",
            load->target->name);
    }
    for (char **name = table->key; staging->rejected_for[REJECT_NULL_KEY] && *name; name++)
        if (!staging->fields->items[fields_find(staging->fields, *name)]->source_name) {
            error_set(err, ERROR_DATA, "the drop has no key column \"%s\"", *name);
            return error_hint(err, "see the settings key and rename");
        }
    return true;
}

static bool guard_required_columns(const struct load *load, struct error *err)
{
    const struct column *unfilled = plan_unfilled_column(load->plan);
    bool only_deletes = load->deleted_at >= 0 && !load->has_null[load->deleted_at] && load->mode == MODE_UPSERT;
    if (!unfilled || !load->staged_rows || only_deletes)
        return true;
    error_set(err, ERROR_HOLD, "column \"%s\" is NOT NULL and has no default, and the drop does not fill it",
              unfilled->name);
    return error_hint(err, "give the column a default, let it take NULL, or add it to the drop");
}

bool guard_drop(struct load *load, struct error *err)
{
    if (!load->staging.read)
        return guard_empty(load, err);
    return guard_header(load, err) && guard_key(load, err) && guard_reject_limits(load, err) &&
           guard_required_columns(load, err);
}

static bool exceeds(const char *limit, const struct counts *counts)
{
    char *end = NULL;
    double most = g_ascii_strtod(limit, &end);
    return (double)counts->rejected * (*end == '%' ? 100 : 1) > most * (*end == '%' ? (double)counts->read : 1);
}

bool guard_reject_limits(const struct load *load, struct error *err)
{
    const struct counts *counts = &load->outcome->counts;
    const struct feed *feed = load->feed;
    const char *why = NULL;
    if (counts->rejected && counts->rejected == counts->read)
        return error_set(err, ERROR_DATA, "every record is rejected");
    if (feed->force || !counts->rejected)
        return true;
    if (feed->max_rejects)
        why = exceeds(feed->max_rejects, counts) ? "more than max_rejects allows" : NULL;
    else if (load->mode == MODE_OVERWRITE && load->target->has_rows)
        why = "and an overwrite would lose their rows";
    else if (counts->rejected > TOLERATED_REJECTS && counts->rejected * 100 > counts->read * TOLERATED_PERCENT)
        why = "which is more than 100 and more than 10%";
    if (!why)
        return true;
    error_set(err, ERROR_DATA, "%ld of %ld records are rejected, %s", counts->rejected, counts->read, why);
    return error_hint(err, "correct them, or set max_rejects to load the rest");
}

bool guard_shrinking(struct load *load, struct error *err)
{
    const struct drop *drop = load->drop;
    if (load->mode != MODE_OVERWRITE || !load->target->has_rows || !drop->watched || drop->vouched ||
        load->staging.facts.packed || load->feed->force || (load->feed->allow_empty && !load->staging.read))
        return true;
    int64_t rows = 0;
    if (!db_number(load->db, SQL(load->db, "count_rows", "from", load->target->sql, "where", "1 = 1"), &rows, err))
        return false;
    if (2 * load->staged_rows >= rows)
        return true;
    error_set(err, ERROR_DATA,
              "the snapshot would shrink the table from %ld rows to %ld, and nothing shows that it arrived whole", rows,
              load->staged_rows);
    return error_hint(err, "if it is whole, `dropload replay --force` applies it; compressed drops and checksums prove "
                           "that by themselves");
}
