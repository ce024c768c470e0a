#include "loader/sqlite/sqlite.h"

#include "common/stop.h"
#include "loader/sql.h"
#include "loader/sqlite/functions.h"
#include "loader/sqlite/values.h"

#include <pthread.h>

enum { BUSY_PAUSE_MS = 2, STEPS_BETWEEN_CHECKS = 100000 };

struct sqlite {
    struct db db;
    sqlite3 *connection;
    sqlite3_stmt *insert;
    const struct sql_type *types;
    GPtrArray *buffers; /* a GString for each column */
    int64_t changes_before;
};

static enum error_kind kind_of(int status)
{
    switch (status & 0xFF) {
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
        return ERROR_BUSY;
    case SQLITE_CONSTRAINT:
    case SQLITE_MISMATCH:
    case SQLITE_TOOBIG:
        return ERROR_DATA;
    default:
        return ERROR_HOLD;
    }
}

static bool check(const struct sqlite *self, int status, struct error *err)
{
    if (status == SQLITE_OK || status == SQLITE_DONE)
        return true;
    return stop_check(err) && error_set(err, kind_of(status), "SQLite: %s", sqlite3_errmsg(self->connection));
}

static int step_through(sqlite3_stmt *statement, db_row_reader *reader, void *context)
{
    int count = sqlite3_column_count(statement);
    g_autofree const char **cells = g_new0(const char *, (size_t)count + 1);
    int status = SQLITE_OK;
    while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
        for (int i = 0; i < count; i++) {
            bool is_null = sqlite3_column_type(statement, i) == SQLITE_NULL;
            if (!(cells[i] = (const char *)sqlite3_column_text(statement, i)) && !is_null)
                return SQLITE_NOMEM;
        }
        if (reader)
            reader(context, cells, (size_t)count);
    }
    return status;
}

static bool run(struct db *db, const char *sql, db_row_reader *reader, void *context, struct error *err)
{
    struct sqlite *self = (struct sqlite *)db;
    bool done = true;
    while (*sql && done) {
        sqlite3_stmt *statement = NULL;
        done = check(self, sqlite3_prepare_v2(self->connection, sql, -1, &statement, &sql), err) &&
               (!statement || check(self, step_through(statement, reader, context), err));
        sqlite3_finalize(statement);
    }
    return done;
}

static void free_buffer(void *buffer)
{
    g_string_free(buffer, TRUE);
}

static bool copy_begin(struct db *db, const char *table, const struct sql_type *types, size_t count, struct error *err)
{
    struct sqlite *self = (struct sqlite *)db;
    struct sql_list parameters = {0};
    g_ptr_array_set_size(self->buffers, 0);
    for (size_t i = 0; i < count; i++) {
        sql_add(db, &parameters, "?");
        g_ptr_array_add(self->buffers, g_string_new(NULL));
    }
    self->types = types;
    self->changes_before = sqlite3_total_changes64(self->connection);
    const char *sql = sql_format(db, "INSERT INTO %s VALUES (%s)", table, sql_join(db, &parameters, ","));
    return run(db, "SAVEPOINT copy", NULL, NULL, err) &&
           check(self, sqlite3_prepare_v2(self->connection, sql, -1, &self->insert, NULL), err);
}

static bool copy_row(struct db *db, const struct native_field *fields, struct error *err)
{
    struct sqlite *self = (struct sqlite *)db;
    int status = SQLITE_OK;
    for (size_t i = 0; i < self->buffers->len && !status; i++)
        status = sqlite_bind_field(self->insert, (int)i + 1, self->types[i], fields[i], self->buffers->pdata[i]);
    bool done = check(self, status ? status : sqlite3_step(self->insert), err);
    sqlite3_reset(self->insert);
    return done;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the seam's signature; SQLite guards nothing */
static bool copy_end(struct db *db, int64_t *rows, bool *guarded, struct error *err)
{
    (void)guarded;
    struct sqlite *self = (struct sqlite *)db;
    sqlite3_finalize(g_steal_pointer(&self->insert));
    *rows = sqlite3_total_changes64(self->connection) - self->changes_before;
    return run(db, "RELEASE copy", NULL, NULL, err);
}

static void close_connection(struct db *db)
{
    struct sqlite *self = (struct sqlite *)db;
    sqlite3_finalize(self->insert);
    sqlite3_close(self->connection);
    g_ptr_array_unref(self->buffers);
}

static int wait_while_busy(void *context, int tries)
{
    const struct db *db = context;
    g_usleep(BUSY_PAUSE_MS * G_TIME_SPAN_MILLISECOND);
    return !stop_requested() && (int64_t)tries * BUSY_PAUSE_MS < db->destination->lock_timeout_ms;
}

static int is_stopping(void *context)
{
    (void)context;
    return stop_requested();
}

static void configure_library(void)
{
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); /* its counters take a lock for each allocation */
}

struct db *sqlite_open(const struct destination *destination, const char *path, bool may_create, struct error *err)
{
    static const struct db_driver DRIVER = {run, copy_begin, copy_row, copy_end, close_connection};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, configure_library);
    struct sqlite *self = g_new0(struct sqlite, 1);
    struct db *db = &self->db;
    db_init(db, &DRIVER, destination, DIALECT_SQLITE);
    self->buffers = g_ptr_array_new_with_free_func(free_buffer);

    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    g_autofree char *file =
        may_create || g_file_test(path, G_FILE_TEST_EXISTS) ? g_canonicalize_filename(path, NULL) : NULL;
    int64_t pages = 0;
    if (check(self, sqlite3_open_v2(file ? file : ":memory:", &self->connection, flags, NULL), err) &&
        check(self, sqlite_add_functions(self->connection), err)) {
        sqlite3_busy_handler(self->connection, wait_while_busy, db);
        sqlite3_progress_handler(self->connection, STEPS_BETWEEN_CHECKS, is_stopping, NULL);
        if (db_start_session(db, NULL, err) && db_number(db, "PRAGMA page_count", &pages, err) &&
            (pages || !may_create || db_run(db, SQL(db, "start_database", NULL), err)))
            return db;
    }
    err->kind = err->kind == ERROR_HOLD ? ERROR_REFUSED : err->kind;
    error_prefix(err, "cannot open %s", path);
    db_close(db);
    return NULL;
}
