/* CSV by libcsv, the parser of record. It reads headers, and every chunk that the fast path does not take. */
#pragma once

#include "stage/chunk.h"
#include "stage/record.h"

#include <csv.h>
#include <glib.h>

struct csv_extent {
    size_t size;      /* up to the line end */
    bool stray_quote; /* text follows a closing quote, so the field has no one meaning */
};

/* Measures the record at `bytes`. False if it does not end within `size`. */
bool csv_measure_record(const struct csv_dialect *dialect, const char *bytes, size_t size, struct csv_extent *out);

struct csv_library {
    struct csv_parser parser;
    GString *standard; /* the record without its dialect's habits */
    GString *text;     /* its fields */
    GArray *cells;     /* struct cell, by position; cut off after FIELDS_MOST + 1 */
    size_t count;
    size_t filled; /* the count, less the empty fields at the end */
};

void csv_library_open(struct csv_library *library);
void csv_library_close(struct csv_library *library);
/* Measures and splits a record. The cells last until the next call. */
bool csv_library_read(struct csv_library *library, const struct csv_dialect *dialect, const char *bytes, size_t size,
                      struct csv_extent *extent);
