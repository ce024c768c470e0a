/* A real load of every type, and a real upsert over it, in a transaction that is rolled back. */
#pragma once

#include "loader/loader.h"

/* Uses the feed's schema and form of upsert. `version` gets the server's own description of itself. */
bool trial_run(const struct destination *destination, const struct feed *feed, char **version, struct error *err);
