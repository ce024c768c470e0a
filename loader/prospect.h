/* The rows that the staged records would become, as a derived table under the target's own column names.
 * A constraint's definition can be tried on them before anything is written. */
#pragma once

#include "loader/staged.h"

/* The rows with `columns` and those that `sql`, which may be NULL, mentions; also `_sdc_position` and the staged key.
 * NULL if the value of one cannot be known beforehand, as for a new identity. */
const char *prospect_rows(const struct load *load, const GPtrArray *columns, const char *sql);
/* The table's rows that will stay as they are, or NULL if there are none. */
const char *prospect_staying(const struct load *load);
/* Whether such a row, n, has the key of the table's row t. */
const char *prospect_match(const struct load *load);
/* Whether a record may change a row, rather than only add one. */
bool prospect_updates_rows(const struct load *load);
