/* Reads the top of a CSV file: its separator, any title lines, and its names. */
#pragma once

#include "common/error.h"
#include "stage/chunk.h"
#include "stage/fields.h"

enum header_result { HEADER_FAILED, HEADER_READ, HEADER_NEEDS_MORE };

/* Fills in `member` from its first bytes, and sets `used` to where its records start.
 * If `is_whole` they are all that it has, and end with a line end. */
enum header_result csv_header_read(struct member *member, struct fields *fields, const char *bytes, size_t size,
                                   bool is_whole, size_t *used, struct error *err);
