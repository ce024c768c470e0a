/* Splits a CSV chunk into records. A regular chunk is split at its marks; any other goes through libcsv. */
#pragma once

#include "stage/csv_library.h"

struct csv_records;

struct csv_records *csv_records_new(const struct stage_options *options);
void csv_records_free(struct csv_records *records);

/* The chunk must be valid UTF-8. */
void csv_records_start(struct csv_records *records, const struct chunk *chunk);
/* Reads the next record that is not blank. It lasts until the next call. False at the end of the chunk. */
bool csv_records_next(struct csv_records *records, struct record *out);
