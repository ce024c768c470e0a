/* What both fuzz targets share. An input is one byte that chooses settings, and then a file. */
#pragma once

#include "stage/chunk.h"
#include "stage/fields.h"
#include "stage/record.h"

#include <stdlib.h>

#define REQUIRE(condition) ((condition) ? (void)0 : abort())

/* NOLINTNEXTLINE(readability-identifier-naming): libFuzzer fixes the name */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef void chunk_checker(const struct chunk *chunk, struct fields *fields);

struct stage_options fuzzing_options(enum format format);
/* Gives each chunk of the file to `check`, and then stages the file as a load would. */
void fuzzing_read(const uint8_t *file, size_t size, const struct stage_options *options, chunk_checker *check);
/* Requires that two parsers gave the same cell, and that what is read from it as a number or date holds together. */
void fuzzing_compare_cells(const struct cell *fast, const struct cell *library);
