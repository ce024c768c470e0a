/* Knows files that are neither CSV nor JSON by their first bytes, so that a refusal can say what they are. */
#pragma once

#include "stage/reader.h"

/* False, with the kind of file and what to do about it, if the peeked bytes begin such a file. */
bool foreign_check_is_text(const struct reader *input, struct error *err);
