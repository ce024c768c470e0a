/* The journal: a line for each drop that left the inbox, in order. It is how `replay` knows names, sets and order. */
#pragma once

#include "watcher/zone.h"

enum { JOURNAL_FORMAT_VERSION = 1 };
#define JOURNAL_NAME "journal"

struct stored_file {
    char *name; /* in the inbox; "" for a marker, checksum or reason file */
    char *path; /* in its area; "" if it was deleted */
    enum area area;
};

struct journal_entry {
    int64_t landed_us;
    enum area area;
    char *name;
    bool is_set;
    GArray *files; /* struct stored_file */
};

struct journal_entry *journal_entry_new(const char *name, enum area area, int64_t landed_us, bool is_set);
void journal_entry_free(void *entry);
void journal_entry_add(struct journal_entry *entry, const char *name, enum area area, const char *path);
/* Appends the entry as one line. */
void journal_format(const struct journal_entry *entry, GString *out);
/* NULL if the line is cut, or of another format. */
struct journal_entry *journal_parse(const char *line);

/* The entries, oldest first. */
GPtrArray *journal_read(const struct zone *zone, struct error *err);
/* Deletes the archived drops that landed before `before_us`. */
bool journal_expire(const struct zone *zone, int64_t before_us, struct error *err);
