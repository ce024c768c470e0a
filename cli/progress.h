/* The progress bar on a terminal. */
#pragma once

#include <stdint.h>

void progress_show(const char *name, int64_t done_bytes, int64_t total_bytes, int64_t elapsed_us);
