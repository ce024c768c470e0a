/* Takes drops out of the inbox once their fate is committed. No file is ever replaced. */
#pragma once

#include "watcher/arrival.h"

enum after_load { AFTER_LOAD_ARCHIVE, AFTER_LOAD_DELETE, AFTER_LOAD_KEEP };

#define ARCHIVE_REASON_ENDING ".reason.txt"

struct departure {
    const struct arrival *arrival;
    enum after_load after_load; /* not KEEP */
    const char *failure;        /* the text of its reason file; NULL unless it failed */
};

/* Leaves in place any drop that has changed, or has a writer again. */
bool archive_drops(const struct zone *zone, const struct departure *departures, size_t count, struct error *err);
/* Takes out shared companions, as struct listed_file, whose drops have all left. The caller holds the zone's lock. */
bool archive_spent(const struct zone *zone, const GPtrArray *files, enum after_load after_load, struct error *err);
