/* The SQL Server destination, on FreeTDS db-lib. */
#pragma once

#include "loader/db.h"

bool mssql_check_destination(const struct destination *destination, struct error *err);
struct db *mssql_open(const struct destination *destination, struct error *err);
/* As db-lib gives it: "freetds v1.3.17". */
const char *mssql_library_version(void);
