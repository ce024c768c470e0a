/* A landing zone: the inbox, and the loader's own folders. All are held by descriptor, so a sender cannot swap one. */
#pragma once

#include "common/files.h"

enum area { AREA_ARCHIVE, AREA_FAILED, AREAS };
extern const char *const AREA_NAMES[AREAS];

#define ZONE_STATE_FOLDER ".dropload"

struct zone {
    char *path;
    int inbox;
    int state;        /* -1 where nothing is ever moved */
    int areas[AREAS]; /* likewise */
};

enum zone_use { ZONE_PLAIN_FOLDER, ZONE_READ_STATE, ZONE_WRITE_STATE };

/* `area_paths` has NULL for each area that is in its default place. The zone is counted by reference. */
struct zone *zone_open(const char *path, char *const area_paths[AREAS], enum zone_use use, struct error *err);
struct zone *zone_ref(struct zone *zone);
void zone_unref(struct zone *zone);

/* False once the inbox or its state folder has been renamed, removed or mounted over. */
bool zone_is_current(const struct zone *zone);
/* Whether the folder is one of the zone's own, which hold no drops. */
bool zone_owns(const struct zone *zone, const struct stat *folder);
/* Whether the open file is on a mount such as NFS, where inotify, leases and the clock cannot be relied on. */
bool zone_is_remote(int fd);
/* Keeps other threads and watchers from moving files until the result is closed. -1 if the zone has no state. */
int zone_lock(const struct zone *zone);

/* Notes are files in the state folder, named by a kind and the hash of a key, or by the kind if `key` is NULL. */
char *zone_note_path(const char *kind, const char *key);
char *zone_read_note(const struct zone *zone, const char *kind, const char *key);
/* Any name as one word of a note, and back. The caller frees each. */
char *zone_escape(const char *name);
char *zone_unescape(const char *word);
