/* Finds where the last whole record in a buffer ends, so that chunks can be parsed side by side. */
#pragma once

#include "stage/chunk.h"

/* Fills the chunk's bit maps for its first `size` bytes, and returns how many of those are whole records.
 * Sets `array_closed` if they end with the closing bracket of a JSON array. */
size_t boundary_find(struct chunk *chunk, size_t size, bool *array_closed);
