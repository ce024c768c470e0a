/* Splits a JSON chunk into records. */
#pragma once

#include "stage/chunk.h"
#include "stage/json_object.h"

struct json_records {
    struct json_object *object;
    const struct chunk *chunk;
    size_t at;
    bool all_valid_utf8;
};

/* Reads the next record that is not blank. It lasts until the next call. False at the end of the chunk. */
bool json_records_next(struct json_records *records, struct record *out);
