/* One db-lib connection, shared by the files of this folder. */
#pragma once

#include "loader/db.h"
#include "loader/mssql/address.h"

#include <sybdb.h>

struct session {
    struct db db;
    DBPROCESS *process;
    struct error fault; /* the first that db-lib or the server reported since the last call began */
    int fault_number;
    bool fault_is_servers;
    int64_t silent_since_us; /* 0 until a wait has lasted a second */
    struct bulk *bulk;
};

/* Installs the message handlers. Until `session` has a process, this thread's messages go to it. */
void messages_listen(struct session *session);
void messages_attach(struct session *session);
/* Forgets the last fault, and restarts the wait for the server. */
void messages_reset(struct session *session);
/* Moves the fault into `err`, and returns false. */
bool messages_fail(struct session *session, struct error *err);

/* Logs in. Sets `process`. */
bool login_open(struct session *session, const struct address *address, struct error *err);

/* db-lib reports every TLS failure alike. This shakes hands itself, sending no login, and sets `err` if it finds why.
 */
bool tls_probe(const struct address *address, const struct destination *destination, struct error *err);

bool bulk_begin(struct db *db, const char *table, const struct sql_type *types, size_t count, struct error *err);
bool bulk_row(struct db *db, const struct native_field *fields, struct error *err);
bool bulk_end(struct db *db, int64_t *rows, bool *guarded, struct error *err);
void bulk_free(struct bulk *bulk);
