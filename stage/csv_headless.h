/* Notices a CSV file that has no header, whose first record would otherwise be lost and name the columns. */
#pragma once

#include "stage/csv_sample.h"

/* Whether the row that the sample takes for its header reads as a record like those below it. */
bool csv_is_headless(const struct csv_sample *sample);
